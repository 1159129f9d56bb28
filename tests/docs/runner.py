"""Runs a page's blocks in a process of their own, forked from one that has imported Afterlog."""

import multiprocessing
import os
import subprocess
import sys
from pathlib import Path

from afterlog.services.cli.options import collect_less_often

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["afterlog.memory", "afterlog.services.app.wiring"])


def run(blocks, folder):
    """Gives the exit code, and all that was printed."""
    (cwd := folder / "cwd").mkdir()
    process = _FORKS.Process(target=_run, args=(blocks, cwd, folder / "output"))
    process.start()
    try:
        process.join()
    finally:
        process.kill()
    return process.exitcode, (folder / "output").read_text()


def _run(blocks, cwd, output):
    with output.open("w") as file:
        for stream in (1, 2):
            os.dup2(file.fileno(), stream)
    os.chdir(cwd)
    collect_less_often()
    for name in [name for name in os.environ if name.startswith("AFTERLOG_")]:
        del os.environ[name]
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    names = {"__name__": "__main__"}  # A Python block may go on from the one before it.
    for language, code in blocks:
        if language == "python":
            exec(code, names)
        else:
            subprocess.run(["bash", "-euo", "pipefail", "-c", code], check=True)
