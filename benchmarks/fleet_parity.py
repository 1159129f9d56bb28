"""Imports the support chats into an embedded store and a fleet, and compares every customer's
history, facts and keyword results. Run: python -m benchmarks.fleet_parity DATA_FOLDER
"""

import argparse
import asyncio
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from afterlog import Memory
from afterlog.api.ids import RESERVED_PREFIX
from afterlog.api.messages import Import
from afterlog.services.app.connect import open_backend
from afterlog.services.core.settings import load_settings
from benchmarks.datasets import Json, support_lines
from deploy.local.stack import Stack
from deploy.local.worker import Worker

_BATCH = 1000


class Answers(NamedTuple):
    history: list[Json]
    facts: list[Json]
    hits: list[Json]


def load(settings: Json, lines: list[Json]) -> None:
    async def run() -> None:
        backend = await open_backend(load_settings(**settings))
        try:
            for start in range(0, len(lines), _BATCH):
                assert not (
                    await backend.call(Import(lines=lines[start : start + _BATCH]))
                ).rejected
        finally:
            await backend.close()

    asyncio.run(run())


def answers(memory: Memory, lines: list[Json]) -> dict[str, Answers]:
    """Each customer is searched with their own last message, as of its time."""
    last_lines = {line["user"]: line for line in lines}
    return {user: _answers(memory, line) for user, line in last_lines.items()}


def _answers(memory: Memory, line: Json) -> Answers:
    whose = {"user": line["user"], "record": False}
    results = (
        memory.history(**whose),
        memory.facts(**whose, now=line["at"], history=True),
        memory.search(line["content"], **whose, now=line["at"]),
    )
    assert not any(result.stale for result in results)
    return Answers(*([_comparable(item.model_dump()) for item in result] for result in results))


def _comparable(value: Any) -> Any:
    """Without what is each store's own: times of recording, and ids made from its secret."""
    if isinstance(value, str) and value.startswith(RESERVED_PREFIX):
        return RESERVED_PREFIX
    if isinstance(value, dict):
        return {name: _comparable(each) for name, each in value.items() if name != "recorded_at"}
    return [_comparable(each) for each in value] if isinstance(value, list) else value


def _import_and_read(settings: Json, lines: list[Json]) -> dict[str, Answers]:
    load(settings, lines)
    with Memory(**settings) as memory:
        memory.sync()
        return answers(memory, lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    lines = list(support_lines(parser.parse_args().data))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        embedded = _import_and_read({"data": folder / "embedded", "embedder": "none"}, lines)
        with Stack(folder / "servers") as stack:
            settings = stack.settings() | {"embedder": "none", "patience_seconds": 60}
            with Worker(folder / "first", settings), Worker(folder / "second", settings):
                fleet = _import_and_read(settings, lines)
    print(f"{len(lines):,} messages of {len(embedded):,} customers\n")
    print("| Compared | Items | Customers who differ |\n|---|---|---|")
    for n, name in enumerate(Answers._fields):
        different = sum(fleet[user][n] != each[n] for user, each in embedded.items())
        print(f"| {name} | {sum(len(each[n]) for each in embedded.values()):,} | {different} |")
    sys.exit(fleet != embedded)


if __name__ == "__main__":
    main()
