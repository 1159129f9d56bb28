"""What HTTP adds to a call.

Run: python -m benchmarks.serving DATA_FOLDER (on Linux)
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import orjson

from afterlog import Memory
from benchmarks.datasets import support_lines

SECONDS = 6
HISTORY = 200
Calls = dict[str, Callable[[int], object]]


@contextmanager
def server(
    *options: str | Path, source: Path | None = None, settings: dict[str, str] | None = None
) -> Iterator[tuple[str, int]]:
    """Its URL and its process id. `source` is a folder with another version's code."""
    command = [sys.executable, "-m", "afterlog", "serve", *options, "--port=0", "--json"]
    environment = os.environ | {"AFTERLOG_LOG_LEVEL": "warning"} | (settings or {})
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment, cwd=source) as process:
        try:
            yield orjson.loads(process.stdout.readline())["url"], process.pid
        finally:
            process.terminate()


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def prepared_calls(memory: Memory, texts: list[str]) -> Calls:
    memory.add(texts[:HISTORY], user="reader", session="past")
    memory.context("warm up", user="reader")
    memory.sync()
    return {
        "`whoami`, which does nothing": lambda n: memory.admin.whoami(),
        "`search`": lambda n: memory.search(texts[n], user="reader"),
        "`context`": lambda n: memory.context(texts[n], user="reader", session="now"),
        "`add` of one message": lambda n: memory.add(texts[n], user=f"w{n // 20}", session="s"),
    }


def milliseconds(call: Callable[[int], object]) -> list[float]:
    taken, deadline = [], time.monotonic() + SECONDS
    while time.monotonic() < deadline or len(taken) < 2:
        started = time.perf_counter()
        call(len(taken))
        taken.append((time.perf_counter() - started) * 1000)
    return taken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    lines = support_lines(parser.parse_args().data)
    texts = [line["content"] for line in lines if line["content"].isascii()]
    with tempfile.TemporaryDirectory() as folder, Memory(folder) as memory:
        calls = prepared_calls(memory, texts)
        embedded = {name: statistics.median(milliseconds(call)) for name, call in calls.items()}
    print("| Call | Embedded p50, ms | HTTP p50, ms | Server CPU, ms |\n|---|---|---|---|")
    with (
        tempfile.TemporaryDirectory() as folder,
        server("--data", folder) as (url, pid),
        Memory(url) as memory,
    ):
        calls = prepared_calls(memory, texts)
        for name, call in calls.items():
            before = cpu_seconds(pid)
            taken = milliseconds(call)
            remote, cpu = statistics.median(taken), (cpu_seconds(pid) - before) * 1000 / len(taken)
            print(f"| {name} | {embedded[name]:.1f} | {remote:.1f} | {cpu:.1f} |")


if __name__ == "__main__":
    main()
