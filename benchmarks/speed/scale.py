"""How cost grows with the store, and with one subject. The vectors are synthetic."""

import asyncio
import gc
import os
import random
import sys
import time
import tracemalloc
import zlib
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

import numpy as np
import orjson

from afterlog.api.base import Backend
from afterlog.api.operations import Sync
from afterlog.api.recall import Search
from afterlog.projections.embedding.loading import load_embedder
from benchmarks.datasets import Json
from benchmarks.speed.data import WARM_UP_CHATS, Chat, endless, english_chats, messages_in
from benchmarks.speed.ingest import import_until_searchable, seconds_of, warm_store
from benchmarks.speed.peers.system import DIMENSIONS
from benchmarks.speed.processes import apart, peak_megabytes
from benchmarks.speed.results import Row, Section

_STORE, _SUBJECT, _TIMES = 300_000, 6_000, 10
_READS = 300


class Stage(NamedTuple):
    rate: float
    p95_ms: float
    megabytes: float


class Subject(NamedTuple):
    search_ms: float
    dot_ms: float
    megabytes: float


def of_the_store(folder: Path, size: float) -> Section:
    step = round(_STORE * size)
    first, large = apart(_run_store, english_chats(folder), step, _TIMES)
    (after,) = apart(_run_store, english_chats(folder), step, 1)
    small = Stage(*map(fmean, zip(first, after, strict=True)))
    at, before = f"at {_TIMES * step:,} messages", f"At {step:,}"
    method = (
        f"One store grows by {step:,} support messages at a time, with synthetic vectors and no "
        "learned reader. Its last step is held against the mean of its first and of a new store's, "
        f"taken afterwards. Reads are first searches of {_READS} subjects, straight after the "
        "import."
    )
    rows = [
        Row(f"Search {at}, p95", "ms", large.p95_ms, before, small.p95_ms, "at most", 1.25),
        Row(f"Import {at}", "a second", large.rate, before, small.rate, "at least", 1 / 1.25),
        Row(f"Peak memory {at}", "MB", large.megabytes, before, small.megabytes, "at most", 1.25),
        Row(f"Peak memory {at}", "MB", large.megabytes, "1 GB", 1024, "under"),
    ]
    return Section("A large store", method, rows)


def of_a_subject(folder: Path, size: float) -> Section:
    few = round(_SUBJECT * size)
    small, large = apart(_run_subjects, english_chats(folder), few)
    of, before = f"a subject of {_TIMES * few:,} messages", f"Of {few:,}"
    growth = large.search_ms / small.search_ms, "A bare dot product", large.dot_ms / small.dot_ms
    method = (
        "Two subjects hold support chats, with synthetic vectors. Memory is what a first search "
        "leaves allocated. The dot product is a query's with one vector for each message."
    )
    rows = [
        Row(f"Memory for {of}", "MB", large.megabytes, before, small.megabytes, "at most", _TIMES),
        Row(f"Warm search of {of}, p50", "ms", large.search_ms, before, small.search_ms),
        Row("Growth of that time", "times", *growth, "at most"),
    ]
    return Section("A large subject", method, rows)


def _run_store(chats: list[Chat], step: int, steps: int) -> list[Stage]:
    async def run() -> list[Stage]:
        messages, stages = chain.from_iterable(endless(chats)), []
        async with warm_store(messages_in(chats[:WARM_UP_CHATS])) as backend:
            for number in range(1, steps + 1):
                rate = step / await _import(backend, islice(messages, step))
                print(f"{number * step:,}: {rate:,.0f} a second", file=sys.stderr)
                if number in (1, steps):
                    p95_ms = await _first_searches(backend, chats, number * step)
                    stages.append(Stage(rate, p95_ms, peak_megabytes()))
        return stages

    os.environ["AFTERLOG_READER"] = "none"  # It would take two hours more.
    _use_synthetic_vectors()
    return asyncio.run(run())


async def _first_searches(backend: Backend, chats: list[Chat], messages: int) -> float:
    subjects = messages * len(chats) // sum(map(len, chats))
    chosen = random.Random(messages).sample(range(subjects), min(_READS, subjects))
    calls = (Search(user=f"customer-{n}", query=_query(chats, n)) for n in chosen)
    return 1000 * float(np.percentile([await seconds_of(backend.call(c)) for c in calls], 95))


def _run_subjects(chats: list[Chat], few: int) -> list[Subject]:
    async def run() -> list[Subject]:
        sizes = {"small": few, "large": _TIMES * few}
        async with warm_store(messages_in(chats[:WARM_UP_CHATS])) as backend:
            await backend.call(Search(user="warm-up", query=_query(chats, 0)))
            return [await _subject(backend, chats, user, count) for user, count in sizes.items()]

    _use_synthetic_vectors()
    return asyncio.run(run())


async def _subject(backend: Backend, chats: list[Chat], user: str, count: int) -> Subject:
    messages = islice(chain.from_iterable(endless(chats, user)), count)
    await _import(backend, messages)
    calls = [Search(user=user, query=_query(chats, n)) for n in range(_READS // 3)]
    tracemalloc.start()
    await backend.call(calls[0])
    gc.collect()
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    matrix, searches, dots = np.ones((count, DIMENSIONS), np.float32), [], []
    for call in calls:
        searches.append(await seconds_of(backend.call(call)))
        started = time.perf_counter()
        matrix @ matrix[0]
        dots.append(time.perf_counter() - started)
    return Subject(1000 * median(searches), 1000 * median(dots), held / 2**20)


async def _import(backend: Backend, messages: Iterator[Json]) -> float:
    """It ends on another subject, since the import is checked by reading the last one."""
    last = {"user": f"last-{time.monotonic_ns()}", "role": "user", "content": "Thank you"}
    seconds = await import_until_searchable(backend, map(orjson.dumps, chain(messages, [last])))
    return seconds + await seconds_of(backend.call(Sync()))


def _query(chats: list[Chat], n: int) -> str:
    return max((message["content"] for message in chats[n % len(chats)]), key=len)[:100]


def _use_synthetic_vectors() -> None:
    """For messages, in the process's one instance of the model. Queries are really embedded."""

    def vector(text: str) -> np.ndarray:
        dice = random.Random(zlib.crc32(text.encode()))
        return np.frombuffer(dice.randbytes(DIMENSIONS), np.int8).reshape(1, -1)

    load_embedder().embed_all = lambda texts: list(map(vector, texts))
