"""The CPU that a warm context and a customer's first read take, as ratios from one run.

    python -m benchmarks.read_cost DATA_FOLDER

Each customer has the same 600 turns of LoCoMo. No query is asked twice.
"""

import argparse
import sqlite3
import tempfile
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from statistics import median

from afterlog import Memory
from afterlog.projections.embedding.loading import load_embedder
from benchmarks.datasets import locomo

TURNS, CUSTOMERS, QUERIES = 600, 3, 40


def cpu_ms(call: Callable[..., object], *arguments: object) -> float:
    """Of all threads."""
    started = time.process_time()
    call(*arguments)
    return (time.process_time() - started) * 1000


def fill(store: Path, folder: Path) -> list[str]:
    """Gives queries."""
    histories = list(locomo(folder))
    with Memory(store) as memory:
        for customer in range(CUSTOMERS + 1):
            memory.add(histories[2].messages[:TURNS], user=f"c{customer}")
        memory.sync()
    return list(dict.fromkeys(q.text for each in histories[2:4] for q in each.questions))


def measure(store: Path, queries: list[str]) -> dict[str, float]:
    embedder, unasked = load_embedder(), iter(queries)
    log = sqlite3.connect(store / "floor.sqlite", isolation_level=None)
    log.executescript("pragma journal_mode=wal; pragma synchronous=full; create table t (body)")

    def floor(query: str) -> None:
        embedder.embed_query(query)
        log.execute("insert into t values (?)", (bytes(2000),))

    with Memory(store) as memory:
        calls = {
            "floor": floor,
            "search": lambda query, user="c0": memory.search(query, user=user),
            "context": lambda query, user="c0": memory.context(query, user=user, session="new"),
        }
        for query in islice(unasked, 10):
            calls["context"](query)
        rounds = [{n: cpu_ms(f, next(unasked)) for n, f in calls.items()} for _ in range(QUERIES)]
        first = [cpu_ms(calls["search"], next(unasked), f"c{n + 1}") for n in range(CUSTOMERS)]
    return {name: median(each[name] for each in rounds) for name in calls} | {
        "first": median(first)
    }


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the CPU of reads.")
    parser.add_argument("folder", type=Path, help="the folder of the public data sets")
    with tempfile.TemporaryDirectory() as scratch:
        ms = measure(Path(scratch), fill(Path(scratch), parser.parse_args().folder))
    print({name: round(value, 1) for name, value in ms.items()})
    print(f"A warm context against one embedding and one commit: {ms['context'] / ms['floor']:.1f}")
    print(f"A first search against a warm one: {ms['first'] / ms['search']:.1f}")


if __name__ == "__main__":
    main()
