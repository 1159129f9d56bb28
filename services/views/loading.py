"""Gives the current view of a subject: cached, topped up by position, and checked on each read.

A view is made of ClickHouse's rows up to the flushed offset, and working memory's tail from there
on. It is given out only if the two meet. A store that has lost data never passes for an empty one.
"""

import asyncio
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from cachetools import LRUCache

from afterlog.api.times import from_micros
from afterlog.errors import UnavailableError
from afterlog.projections.erased_rows import visible
from afterlog.projections.projector import Generation
from afterlog.projections.rows import Head, Rows
from afterlog.projections.stores.clickhouse.checkpoints import LostDataError
from afterlog.projections.stores.working_memory.port import Snapshot, Tail
from afterlog.services.core.progress import ask_for_a_flush, reach
from afterlog.services.core.runtime import ASKING_SECONDS, Runtime
from afterlog.services.views.view import View
from afterlog.streams.events.governance import Erased
from afterlog.streams.log.port import Log, scan

_RETRY_SECONDS = 0.05
_LONGEST_RETRY = 2.0
_USUAL_LAG_SECONDS = 0.02
_LONGEST_BACKLOG = 5000
"""Records. Workers that are further behind than this are waited for, whoever's they are."""


class Current(NamedTuple):
    view: View
    generation: Generation
    stale: bool = False
    warnings: tuple[str, ...] = ()


@dataclass(slots=True)
class _Backlog:
    """Whose records lie in the part of one partition that working memory has yet to take in."""

    start: int = 0
    end: int = 0
    ends: dict[bytes, int] = field(default_factory=dict)
    """By subject, the offset after its last record."""
    reading: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def end_of(self, subject_hash: str, log: Log, partition: int, span: range) -> int:
        """An offset from which the subject has no record in the span. Each record is read once."""
        async with self.reading:
            if not self.start <= span.start <= min(self.end, self.start + _LONGEST_BACKLOG):
                self.start, self.end, self.ends = span.start, span.start, {}
            async for records in scan(log, partition, self.end, span.stop):
                self.ends |= {record.key: record.offset + 1 for record in records}
                self.end = records[-1].offset + 1
            if self.end < span.stop:
                return span.stop
            return min(max(self.ends.get(bytes.fromhex(subject_hash), 0), span.start), span.stop)


class Views:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._erasures = runtime.control.erasures
        self._erasures.listeners.append(self._let_go)
        self._backlogs: dict[int, _Backlog] = defaultdict(_Backlog)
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
        end = await self._refresh(self._runtime.journal.partition_of(subject_hash))
        if known_at_us is None:
            return await self._live(subject_hash, end)
        state = self._runtime.control.state
        then = state.live_at(from_micros(known_at_us))
        current = await self._live(subject_hash, end)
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
        view = View(subject_hash)
        await self._read_tables(view, generation, flushed=0)
        return Current(view, generation)

    def keep(self, current: Current) -> None:
        """Weighs the view again, after a read has indexed it."""
        key = current.generation.number, current.view.subject_hash
        if self._cache.get(key) is current.view:
            self._cache[key] = current.view

    async def _refresh(self, partition: int) -> int:
        """Takes in the control log, and gives the partition's end as it was after those events."""
        control, log = self._runtime.control, self._runtime.stores.events
        if self._runtime.stores.mode == "embedded":
            await control.refresh()
            return await log.end(partition)
        known = control.offset
        _, end = await asyncio.gather(control.refresh(), log.end(partition))  # In one request.
        return end if control.offset == known else await log.end(partition)

    async def _live(self, subject_hash: str, end: int) -> Current:
        runtime = self._runtime
        partition = runtime.journal.partition_of(subject_hash)
        if runtime.stores.mode != "embedded":
            generation = runtime.live
            key = generation.number, subject_hash
            view = self._cache.get(key)
            after = {subject_hash: view.head.seq} if view else {}
            if snapshot := await generation.working.read(partition, after):
                is_warm = view and self._cache.get(key) is view and _reaches(view, snapshot)
                if view and is_warm and snapshot.applied >= end:
                    if tail := snapshot.tails.get(subject_hash):
                        self._extend(view, Rows.of(tail.entries), tail.head)
                    self._cache[key] = view
                    return Current(view, generation)
                end = await self._own_end(subject_hash, partition, range(snapshot.applied, end))
        deadline = time.monotonic() + runtime.stores.patience
        while True:
            reached = await reach(runtime, partition, end)
            view, generation, applied = await self._load_patiently(subject_hash)
            # Since the wait, working memory may have been lost, or another generation gone live.
            fresh = applied >= end
            if fresh or not reached or time.monotonic() >= deadline:
                break
        if not fresh and not (view.episodes or view.statements):
            raise runtime.faults.get("projection") or UnavailableError(
                "The projections are behind the log, so this memory may only seem empty. "
                "Try again shortly, and see `afterlog status`."
            )
        return Current(view, generation, stale=not fresh)

    async def _own_end(self, subject_hash: str, partition: int, behind: range) -> int:
        """How far working memory has to come. No read waits long for another subject's records."""
        runtime = self._runtime
        if not 0 < len(behind) <= _LONGEST_BACKLOG or await runtime.live.working.wait(
            partition, behind.stop, _USUAL_LAG_SECONDS
        ):
            return behind.stop
        backlog = self._backlogs[partition]
        return await backlog.end_of(subject_hash, runtime.stores.events, partition, behind)

    async def _load_patiently(self, subject_hash: str) -> tuple[View, Generation, int]:
        """A generation may be dropped under a read, and a store may be halfway refilled."""
        deadline = time.monotonic() + min(self._runtime.stores.patience, _LONGEST_RETRY)
        while True:
            generation, erasures = self._runtime.live, self._erasure_count(subject_hash)
            try:
                view, applied = await self._load(generation, subject_hash)
            except UnavailableError:
                if time.monotonic() >= deadline:
                    raise
                if time.monotonic() >= self._runtime.asked_at + ASKING_SECONDS:
                    await ask_for_a_flush(self._runtime)  # It shows a worker what has been lost.
                await asyncio.sleep(_RETRY_SECONDS)
                continue
            if erasures == self._erasure_count(subject_hash):
                self._cache[generation.number, subject_hash] = view
                return view, generation, applied

    async def _load(self, generation: Generation, subject_hash: str) -> tuple[View, int]:
        """With the offset up to which the view is known to be whole."""
        view = self._cache.get((generation.number, subject_hash)) or View(subject_hash)
        partition = self._runtime.journal.partition_of(subject_hash)
        snapshot = await generation.working.read(partition, {subject_hash: view.head.seq})
        tail = snapshot.tails.get(subject_hash) if snapshot else None
        if not (snapshot and _reaches(view, snapshot)):
            await self._read_tables(view, generation, snapshot.flushed if snapshot else 0)
        if tail:
            if not _meets(view, tail):
                raise LostDataError("The projections have a gap, and are being refilled.")
            self._extend(view, Rows.of(tail.entries), tail.head)
        return view, snapshot.applied if snapshot else 0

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
        view.extend(visible(rows, self._erasures), head)

    def _erasure_count(self, subject_hash: str) -> int:
        return len(self._erasures.requests.get(subject_hash, ()))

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


def _reaches(view: View, snapshot: Snapshot) -> bool:
    """With no tail, the subject has nothing from the flushed offset on."""
    tail = snapshot.tails.get(view.subject_hash)
    return _meets(view, tail) if tail else view.read_to >= snapshot.flushed


def _meets(view: View, tail: Tail) -> bool:
    return tail.head.seq - len(tail.entries) <= view.head.seq
