"""Import and rebuild, beside the bare embedder. Run: python -m benchmarks.ingest DATA_FOLDER"""

import argparse
import asyncio
import gzip
import resource
import tempfile
import time
from pathlib import Path

import orjson

from afterlog.projections.embedding.loading import load_embedder
from afterlog.services.api.base import Backend
from afterlog.services.api.messages import Import
from afterlog.services.api.operations import Rebuild, Sync
from afterlog.services.api.recall import Search
from afterlog.services.cli.collector import collect_less_often
from afterlog.services.connect import open_backend
from afterlog.services.importing.batches import BATCH_LINES
from afterlog.services.settings import load_settings


def bare_embedder_rate(lines: list[bytes]) -> float:
    """Of the texts that the model reads. It skips Chinese at no cost, which would flatter it."""
    embedder = load_embedder()
    assert embedder is not None
    texts = [orjson.loads(line)["content"] for line in lines[:: len(lines) // 3000]]
    readable = [text for text in texts if len(embedder.embed(text))]
    started = time.perf_counter()
    for text in readable:
        embedder.embed(text)
    return len(readable) / (time.perf_counter() - started)


async def import_until_searchable(backend: Backend, lines: list[bytes]) -> None:
    for start in range(0, len(lines), BATCH_LINES):
        batch = [orjson.loads(line) for line in lines[start : start + BATCH_LINES]]
        assert (await backend.call(Import(lines=batch))).added == len(batch)
    last = orjson.loads(lines[-1])
    hits = await backend.call(Search(user=last["user"], query=last["content"]))
    assert last["id"] in [hit.id for hit in hits.items]


async def measure(lines: list[bytes], folder: str) -> dict[str, float]:
    backend = await open_backend(load_settings(data=folder))
    try:
        warm_up = {"user": "warm-up", "role": "user", "content": "My order is ORD-1001"}
        await backend.call(Import(lines=[warm_up]))
        await backend.call(Sync())
        started = time.perf_counter()
        await import_until_searchable(backend, lines)
        searchable = time.perf_counter() - started
        await backend.call(Sync())
        with_vectors = time.perf_counter() - started
        started = time.perf_counter()
        await backend.call(Rebuild())
        rebuilt = time.perf_counter() - started
        await backend.call(Sync())
        return {
            "Import, until searchable by keyword": searchable,
            "Import, until all vectors are stored": with_vectors,
            "Rebuild": rebuilt,
            "Rebuild, until vectors have caught up": time.perf_counter() - started,
        }
    finally:
        await backend.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    with gzip.open(parser.parse_args().data / "support-chats.jsonl.gz") as file:
        lines = file.readlines()
    collect_less_often()  # As `afterlog import` does.
    bare = bare_embedder_rate(lines)
    with tempfile.TemporaryDirectory() as folder:
        seconds = asyncio.run(measure(lines, folder))
    print(f"{len(lines):,} messages\n")
    print("| Measure | Messages a second | Times the bare embedder |\n|---|---|---|")
    print(f"| Bare embedder, one text a call | {bare:,.0f} | 1 |")
    for name, taken in seconds.items():
        print(f"| {name} | {len(lines) / taken:,.0f} | {len(lines) / taken / bare:.1f} |")
    print(f"\nPeak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB")


if __name__ == "__main__":
    main()
