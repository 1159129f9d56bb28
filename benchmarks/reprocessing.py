"""What a reprocess's comparison costs, beside a rebuild of the same embedded store.

    python -m benchmarks.reprocessing DATA_FOLDER [--records 10000]

Support chats are played turn by turn, with a context for each of the customer's. The new rules
change nearly every customer's facts, which is the most that a comparison has to do.
"""

import argparse
import asyncio
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from afterlog import AsyncMemory, Memory
from benchmarks.speed.data import Chat, english_chats

_AT_ONCE = 8
_RULES = {"entities": {"keyword": {"pattern": r"\b(?:[Hh]i|[Hh]ello|order|account|want|need)\b"}}}


def enough(chats: list[Chat], records: int) -> Iterator[Chat]:
    for chat in chats:
        if records <= 0:
            return
        records -= len(chat) + sum(line["role"] == "user" for line in chat)
        yield chat


async def fill(store: Path, chats: Iterator[Chat]) -> None:
    async def play(memory: AsyncMemory) -> None:
        for line in (line for chat in chats for line in chat):
            place = {"user": line["user"], "session": line["session"]}
            await memory.add({"role": line["role"], "content": line["content"]}, **place)
            if line["role"] == "user":
                await memory.context(line["content"], **place, budget=1000)

    async with AsyncMemory(store) as memory:
        await asyncio.gather(*(play(memory) for _ in range(_AT_ONCE)))
        await memory.sync()


def measure(store: Path) -> None:
    with Memory(store) as memory:
        rebuilt = memory.rebuild()
        number = memory.reprocess(_RULES, promote=False).generation
        started, used = time.perf_counter(), time.process_time()
        report = memory.generations.compare(number)
        seconds, cpu = time.perf_counter() - started, time.process_time() - used
        memory.generations.drop(number)
    print(f"A rebuild of {rebuilt.records:,} records: {rebuilt.seconds:.1f} s")
    print(
        f"The comparison of {report.subjects:,} changed customers and {report.queries_run} reads: "
        f"{seconds:.1f} s, and {cpu:.1f} s of CPU"
    )
    print(f"The comparison against the rebuild: {seconds / rebuilt.seconds:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure a reprocess's comparison.")
    parser.add_argument("folder", type=Path, help="the folder of the public data sets")
    parser.add_argument("--records", type=int, default=10_000, help="turns and receipts")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(fill(Path(scratch), enough(english_chats(arguments.folder), arguments.records)))
        measure(Path(scratch))


if __name__ == "__main__":
    main()
