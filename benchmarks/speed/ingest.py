"""Afterlog's import and rebuild, and the bare loops that they are held against."""

import asyncio
import os
import sqlite3
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Iterable
from contextlib import asynccontextmanager, closing
from datetime import datetime
from statistics import fmean, median
from typing import Literal, NamedTuple

import orjson
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from pydantic import BaseModel

from afterlog.api.base import Backend
from afterlog.api.messages import Import
from afterlog.api.operations import Rebuild, Status, Sync
from afterlog.api.recall import Search
from afterlog.projections.embedding.embedder import recent_passes
from afterlog.projections.embedding.loading import load_embedder
from afterlog.services.app.connect import open_backend
from afterlog.services.cli.options import collect_less_often
from afterlog.services.core.settings import load_settings
from afterlog.services.ingest.importing.entries import ImportOptions, Remarks
from afterlog.services.ingest.importing.importer import BATCH_LINES, import_pieces
from afterlog.services.ingest.importing.reading import read_source
from afterlog.services.ingest.importing.unpacking import open_source
from benchmarks.datasets import Json
from benchmarks.speed.processes import peak_megabytes

TRIALS = 5
"""Of the import without vectors, which is over in a few seconds."""
_EMBEDDER_SAMPLE = 2000


class Rates(NamedTuple):
    """Messages a second."""

    keywords: float
    vectors: float
    rebuild: float
    bare_loop: float
    bare_embedder: float
    """Afterlog's embedder, which also embeds each sentence of a short turn."""
    bare_model: float
    """One vector a message, as the peers have."""
    megabytes: float


def measure(messages: list[Json], warm_up: list[Json]) -> Rates:
    """The baselines are taken before and after, so that a machine that drifts favours neither."""
    before = _embedder_rates(messages)
    vectors, rebuild = asyncio.run(_with_vectors_and_rebuilt(messages, warm_up))
    embedders = map(fmean, zip(before, _embedder_rates(messages), strict=True))
    megabytes = peak_megabytes()
    trials = [asyncio.run(_beside_the_bare_loop(messages, warm_up)) for _ in range(TRIALS)]
    keywords, bare_loop = map(median, zip(*trials, strict=True))
    return Rates(keywords, vectors, rebuild, bare_loop, *embedders, megabytes)


@asynccontextmanager
async def warm_store(messages: list[Json]) -> AsyncIterator[Backend]:
    """The models are loaded, and the rules compiled, when first needed."""
    collect_less_often()  # As `afterlog import` does.
    with tempfile.TemporaryDirectory() as folder:
        backend = await open_backend(load_settings(data=folder))
        try:
            await backend.call(Import(lines=[each | {"user": "warm-up"} for each in messages]))
            await backend.call(Sync())
            yield backend
        finally:
            await backend.close()


async def import_until_searchable(backend: Backend, lines: Iterable[bytes]) -> float:
    """From a file, as `afterlog import` does it. Gives the seconds."""
    with tempfile.NamedTemporaryFile() as file:
        for line in lines:
            file.write(line.rstrip() + b"\n")
        file.flush()
        started, last = time.perf_counter(), orjson.loads(line)
        with open_source(file.name) as source:
            pieces = read_source(source, ImportOptions(), Remarks())
            async for outcome in import_pieces(backend.call, source, pieces):
                assert not (outcome.bad_lines or outcome.imported.duplicates), outcome.bad_lines
    query = Search(user=last["user"], query=last["content"], limit=100, record=False)
    assert not (found := await backend.call(query)).stale
    assert found.items
    return time.perf_counter() - started


async def seconds_of(work: Awaitable[object]) -> float:
    started = time.perf_counter()
    await work
    return time.perf_counter() - started


async def _beside_the_bare_loop(messages: list[Json], warm_up: list[Json]) -> tuple[float, float]:
    async with warm_store(warm_up) as backend:
        before = _bare_loop(messages)
        seconds = await import_until_searchable(backend, map(orjson.dumps, messages))
    return len(messages) / seconds, fmean([before, _bare_loop(messages)])


async def _with_vectors_and_rebuilt(
    messages: list[Json], warm_up: list[Json]
) -> tuple[float, float]:
    async with warm_store(warm_up) as backend:
        seconds = await import_until_searchable(backend, map(orjson.dumps, messages))
        seconds += await seconds_of(backend.call(Sync()))
        held = (await backend.call(Status())).messages
        return len(messages) / seconds, held / await seconds_of(backend.call(Rebuild()))


def _embedder_rates(messages: list[Json]) -> list[float]:
    embedder, texts = load_embedder(), [message["content"] for message in messages]
    sample, rates = texts[:: max(len(texts) // _EMBEDDER_SAMPLE, 1)], []
    for embed in (embedder.embed, embedder.embed_query):
        recent_passes.forget()
        started = time.perf_counter()
        for text in sample:
            embed(text)
        rates.append(len(sample) / (time.perf_counter() - started))
    recent_passes.forget()  # Or the import would find these texts encoded.
    return rates


class _Line(BaseModel):
    user: str
    session: str
    id: str
    role: Literal["user", "assistant", "system"]
    content: str
    at: datetime


def _bare_loop(messages: list[Json]) -> float:
    """Validates each line, seals it, and appends it, with one durable commit for each batch."""
    lines, cipher = list(map(orjson.dumps, messages)), AESGCM(os.urandom(32))

    def record(line: bytes) -> tuple[str, bytes]:
        nonce = os.urandom(12)
        return _Line.model_validate_json(line).user, nonce + cipher.encrypt(nonce, line, None)

    with tempfile.TemporaryDirectory() as folder, closing(sqlite3.connect(f"{folder}/log")) as log:
        log.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE log (k, v)"
        )
        started = time.perf_counter()
        for start in range(0, len(lines), BATCH_LINES):
            with log:
                records = map(record, lines[start : start + BATCH_LINES])
                log.executemany("INSERT INTO log VALUES (?, ?)", records)
        return len(lines) / (time.perf_counter() - started)
