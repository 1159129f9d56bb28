"""Gives the current view of a subject: cached, topped up by position, and checked on each read.

A view is made of ClickHouse's rows up to the flushed offset, and the subject's tail from there on.
It is given out only if the two meet. A store that has lost data never passes for an empty one.
"""

import asyncio
import math
import time
from contextlib import suppress
from itertools import chain
from typing import NamedTuple
from weakref import WeakKeyDictionary

from cachetools import LRUCache

from afterlog.api.times import from_micros
from afterlog.errors import UnavailableError
from afterlog.projections.erased_rows import visible
from afterlog.projections.projector import Generation
from afterlog.projections.rows import Head, Rows
from afterlog.projections.stores.clickhouse.checkpoints import LostDataError
from afterlog.projections.stores.working_memory.port import Snapshot
from afterlog.services.core.progress import ask_for_a_flush, recent
from afterlog.services.core.runtime import ASKING_SECONDS, Runtime
from afterlog.services.views.view import View
from afterlog.streams.control.history import History
from afterlog.streams.events.governance import Erased

_RETRY_SECONDS = 0.05
_LONGEST_RETRY = 2.0


class Current(NamedTuple):
    view: View
    generation: Generation
    stale: bool = False
    warnings: tuple[str, ...] = ()


class Views:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._erasures = runtime.control.erasures
        self._erasures.listeners.append(self._let_go)
        self._histories: WeakKeyDictionary[View, History] = WeakKeyDictionary()
        """Each stays for as long as its view, so that a warm read looks nothing up."""
        capacity = runtime.settings.cache_megabytes * 2**20
        self._cache: LRUCache[tuple[int, str], View] = LRUCache(
            capacity, lambda view: min(view.nbytes, capacity)
        )

    def close(self) -> None:
        """For views that do not last as long as the store."""
        self._erasures.listeners.remove(self._let_go)
        self._cache.clear()

    async def current(self, subject_hash: str, known_at_us: int | None = None) -> Current:
        """Holds every write and erasure acknowledged before the call, or is marked stale.

        With a time, it comes from the generation that was live then, if that has been kept.
        """
        current = await self._live(subject_hash)
        if known_at_us is None:
            return current
        state = self._runtime.control.state
        then = state.live_at(from_micros(known_at_us))
        witness = state.witness_of(then)
        if witness.status == "kept":
            # Nothing refills a kept generation, so if ClickHouse has lost it, it is as if dropped.
            with suppress(UnavailableError):
                generation = self._runtime.generation(witness.number)
                kept = await self.of_generation(generation, subject_hash)
                if kept.view.head.seq and _has_all(kept.view, current.view, known_at_us):
                    return kept._replace(stale=current.stale)
        if then.rules == state.live.rules or not current.view.head.seq:
            return current
        warning = (
            f"Generation {then.number} was live then, and cannot say. This answer applies "
            f"the rules of generation {state.live.number} to what had been said by then, so its "
            "facts may differ from those that were known."
        )
        return current._replace(warnings=(warning,))

    async def of_generation(self, generation: Generation, subject_hash: str) -> Current:
        """Of a generation that is not live, as far as it has been built."""
        view = await self._new(subject_hash)
        await self._read_tables(view, generation, flushed=0)
        return Current(view, generation)

    def keep(self, current: Current) -> None:
        """Weighs the view again, after a read has indexed it."""
        key = current.generation.number, current.view.subject_hash
        if self._cache.get(key) is current.view:
            self._cache[key] = current.view

    async def _live(self, subject_hash: str) -> Current:
        """A generation may be dropped under a read, and a store may be halfway refilled."""
        runtime, deadline = self._runtime, math.inf
        while True:
            generation = runtime.live
            key = generation.number, subject_hash
            view = self._cache.get(key) or await self._new(subject_hash)
            erasures = len(self._histories[view].requests)
            found, snapshot, stale = await recent(runtime, subject_hash, view.head.seq)
            if found is not generation:
                continue
            try:
                await self._top_up(view, generation, snapshot)
            except UnavailableError:
                now = time.monotonic()
                deadline = min(deadline, now + min(runtime.stores.patience, _LONGEST_RETRY))
                if now >= deadline:
                    raise
                if now >= runtime.asked_at + ASKING_SECONDS:
                    await ask_for_a_flush(runtime)  # It shows a worker what has been lost.
                await asyncio.sleep(_RETRY_SECONDS)
                continue
            if erasures == len(self._histories[view].requests):
                break
        self._cache[key] = view
        if stale and not (view.episodes or view.statements):
            raise runtime.faults.get("projection") or UnavailableError(
                "The projections are behind the log, so this memory may only seem empty. "
                "Try again shortly, and see `afterlog status`."
            )
        return Current(view, generation, stale)

    async def _top_up(self, view: View, generation: Generation, snapshot: Snapshot | None) -> None:
        subject_hash = view.subject_hash
        if not (snapshot and snapshot.follows(subject_hash, view.head.seq, view.read_to)):
            await self._read_tables(view, generation, snapshot.flushed if snapshot else 0)
        if not snapshot:
            return
        if tail := snapshot.tails.get(subject_hash):
            if not snapshot.follows(subject_hash, view.head.seq, view.read_to):
                raise LostDataError("The projections have a gap, and are being refilled.")
            self._extend(view, Rows.of(tail.entries), tail.head)
        view.read_to = max(view.read_to, snapshot.applied)

    async def _read_tables(self, view: View, generation: Generation, flushed: int) -> None:
        tables, subject_hash = generation.tables, view.subject_hash
        partition = self._runtime.journal.partition_of(subject_hash)
        checkpoint = await tables.checkpoints.reaching(partition, flushed)
        checkpoint.require(checkpoint._replace(offset=flushed))
        if not checkpoint.offset:
            return
        rows, head = await tables.history(subject_hash, checkpoint.offset, view.head.seq)
        (await tables.checkpoints.read(partition)).require(checkpoint)
        self._extend(view, rows, head)
        view.read_to = checkpoint.offset

    def _extend(self, view: View, rows: Rows, head: Head) -> None:
        """An erasure hides its rows here, from the moment it is logged until they are purged."""
        view.extend(visible(rows, {view.subject_hash: self._histories[view]}), head)

    async def _new(self, subject_hash: str) -> View:
        view = View(subject_hash)
        self._histories[view] = await self._erasures.history(subject_hash)
        return view

    def _let_go(self, erased: Erased) -> None:
        for number in self._runtime.control.state.generations:
            self._cache.pop((number, erased.subject_hash), None)


class PinnedViews(Views):
    """Reads one generation's tables, whichever is live, and caches nothing."""

    def __init__(self, views: Views, generation: Generation) -> None:
        self._views = views
        self._generation = generation

    async def current(self, subject_hash: str, known_at_us: int | None = None) -> Current:
        covered = self._generation.covers(subject_hash)
        if not covered:  # An included subject that is outside a trial's sample.
            return await self._views.current(subject_hash)
        return await self._views.of_generation(self._generation, subject_hash)

    def keep(self, current: Current) -> None:
        pass


def _has_all(kept: View, live: View, known_at_us: int) -> bool:
    """A generation's last second is filled in after the switch, which a crash may prevent."""
    rows = chain(live.episodes, live.statements, live.notes)
    return not any(row.seq > kept.head.seq and row.recorded_us <= known_at_us for row in rows)
