"""One system in a process of its own. It answers JSON lines, and does the timing itself."""

import json
import os
import sys
import time
from collections.abc import Hashable
from importlib import import_module
from pathlib import Path
from typing import Any

from benchmarks.speed.peers.system import Message, Setup, System

_LOOPBACK = ("127.0.0.1", "::1", "localhost", None)


class Timed:
    def __init__(self, system: System) -> None:
        self._system = system
        self._ids: dict[tuple[str, Hashable], str] = {}

    def version(self) -> str:
        return self._system.version

    def add(self, users: dict[str, list[Message]]) -> float:
        started = time.perf_counter()
        keys = {user: self._system.add(user, messages) for user, messages in users.items()}
        seconds = time.perf_counter() - started
        for user, messages in users.items():
            self._ids |= {(user, k): m["id"] for k, m in zip(keys[user], messages, strict=True)}
        return seconds

    def read(self, how: str, user: str, queries: list[str], now: str) -> list[tuple[float, Any]]:
        """For each query, its seconds, and the id of each message found."""
        answers = []
        for query in queries:
            started = time.perf_counter()
            keys = self._system.reads[how](user, query, now)
            seconds = time.perf_counter() - started
            answers.append((seconds, [self._ids.get((user, key)) for key in keys]))
        return answers


def stay_on_loopback(event: str, arguments: tuple[Any, ...]) -> None:
    """Telemetry is switched off by settings. This is for whatever those miss."""
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host not in _LOOPBACK:
        raise PermissionError(f"The benchmark keeps to loopback, and {host!r} was asked for.")


def main(module: str, folder: str, model: str, tokenizer: str, database_url: str) -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Whatever a library prints goes to the log.
    sys.addaudithook(stay_on_loopback)
    setup = Setup(Path(folder), Path(model), Path(tokenizer), database_url)
    system: System = import_module(f"benchmarks.speed.peers.{module}").Peer(setup)
    timed = Timed(system)
    for line in sys.stdin:
        name, arguments = json.loads(line)
        print(json.dumps(getattr(timed, name)(*arguments)), file=answers, flush=True)
    system.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
