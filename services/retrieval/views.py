"""Gives the current view of a subject: cached, topped up by position, and checked on each read.

A view is made of ClickHouse's rows up to the flushed offset, and working memory's tail from there
on. It is given out only if the two meet. A store that has lost data never passes for an empty one.
"""

import asyncio
import time
from typing import NamedTuple

from cachetools import LRUCache

from afterlog.projections.clickhouse.checkpoints import LostDataError
from afterlog.projections.generation import Generation
from afterlog.projections.rows import Rows
from afterlog.projections.working.port import Tail
from afterlog.services.progress import reach
from afterlog.services.retrieval.view import View
from afterlog.services.runtime import Runtime
from afterlog.streams.errors import UnavailableError

_RETRY_SECONDS = 0.05
_LONGEST_RETRY = 2.0


class Current(NamedTuple):
    view: View
    generation: Generation
    stale: bool


class Views:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        capacity = runtime.settings.cache_megabytes * 2**20
        self._cache: LRUCache[tuple[int, str], View] = LRUCache(
            capacity, lambda view: min(view.nbytes, capacity)
        )

    async def current(self, subject_hash: str) -> Current:
        """Holds every write that was acknowledged before the call, or is marked stale."""
        runtime = self._runtime
        partition = runtime.journal.partition_of(subject_hash)
        fresh = await reach(runtime, partition, await runtime.stores.events.end(partition))
        view, generation = await self._load_patiently(subject_hash, partition)
        if not fresh and not (view.episodes or view.statements):
            raise runtime.faults.get("projection") or UnavailableError(
                "The projections are behind the log, so this memory may only seem empty. "
                "Try again shortly, and see `afterlog status`."
            )
        return Current(view, generation, stale=not fresh)

    def keep(self, current: Current) -> None:
        """Weighs the view again, after a read has indexed it."""
        self._cache[current.generation.number, current.view.subject_hash] = current.view

    async def _load_patiently(self, subject_hash: str, partition: int) -> tuple[View, Generation]:
        """A generation may be dropped under a read, and a store may be halfway refilled."""
        deadline = time.monotonic() + min(self._runtime.stores.patience, _LONGEST_RETRY)
        while True:
            generation = self._runtime.live
            try:
                return await self._load(generation, subject_hash, partition), generation
            except UnavailableError:
                if time.monotonic() >= deadline:
                    raise
            await asyncio.sleep(_RETRY_SECONDS)

    async def _load(self, generation: Generation, subject_hash: str, partition: int) -> View:
        key = generation.number, subject_hash
        view = self._cache.get(key) or View(subject_hash)
        snapshot = await generation.working.read(partition, {subject_hash: view.head.seq})
        tail = snapshot.tails.get(subject_hash) if snapshot else None
        if tail is None or not _meets(view, tail):
            await _read_tables(view, generation, partition, snapshot.flushed if snapshot else 0)
        if tail:
            if not _meets(view, tail):
                raise LostDataError("The projections have a gap, and are being refilled.")
            view.extend(Rows.of(tail.entries), tail.head)
        self._cache[key] = view
        return view


def _meets(view: View, tail: Tail) -> bool:
    return tail.head.seq - len(tail.entries) <= view.head.seq


async def _read_tables(view: View, generation: Generation, partition: int, flushed: int) -> None:
    tables, subject_hash = generation.tables, view.subject_hash
    checkpoint = await tables.checkpoints.read(partition)
    checkpoint.require(checkpoint._replace(offset=flushed))
    if not checkpoint.offset:
        return
    head, rows = await asyncio.gather(
        tables.head(subject_hash, checkpoint.offset),
        tables.rows([subject_hash], checkpoint.offset, after_seq=view.head.seq),
    )
    (await tables.checkpoints.read(partition)).require(checkpoint)
    view.extend(rows, head)
