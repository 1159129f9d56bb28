"""An `afterlog worker` process, for tests and benchmarks."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any, Self

from deploy.local.stack import write_settings

_STOP_SECONDS = 90


class Worker:
    def __init__(
        self, folder: Path, settings: dict[str, Any], *arguments: str, source: Path | None = None
    ) -> None:
        """`source` is a folder with another version's code."""
        self._source = source
        folder.mkdir(parents=True, exist_ok=True)
        config = write_settings(folder / "afterlog.toml", settings)
        self.log = folder / "worker.log"
        self._command = [sys.executable, "-m", "afterlog", "worker", "--config", config, *arguments]
        # A worker that is killed leaves its temporary folder behind.
        self._environment = os.environ | {"TMPDIR": str(folder), "AFTERLOG_LOG_LEVEL": "info"}
        self.start()

    def start(self) -> None:
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                self._command, stderr=log, env=self._environment, cwd=self._source
            )

    @property
    def partitions(self) -> list[int]:
        """Those that it last said it folds."""
        lines = self.log.read_text().splitlines(keepends=True)
        shares = [line for line in lines if '"partitions": [' in line and line.endswith("\n")]
        return json.loads(shares[-1])["partitions"] if shares else []

    def stop(self) -> int:
        """Gives its exit code."""
        self.process.send_signal(signal.SIGCONT)
        self.process.terminate()
        try:
            return self.process.wait(_STOP_SECONDS)
        finally:
            self.kill()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()
