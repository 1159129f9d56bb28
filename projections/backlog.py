"""Folds, in the process that reads a subject, those of its records that working memory lacks.

The fold is pure and a subject's chain depends on no other, so the entries are those that a worker
will make. Nothing is written. Whatever working memory says is true of the log up to its `applied`,
however old that is, and the log has the rest. So a Redis that has rolled back needs no detecting,
and one that is gone is replaced by ClickHouse's checkpoint.
"""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from cachetools import LRUCache

from afterlog.errors import AfterlogError
from afterlog.projections.batches import BatchFolder
from afterlog.projections.erased_rows import redact
from afterlog.projections.projector import Generation
from afterlog.projections.rows import Entry, Head
from afterlog.projections.stores.working_memory.port import Snapshot, Tail, snapshot_of
from afterlog.streams.events.governance import Erased
from afterlog.streams.journal import Journal
from afterlog.streams.log.port import Stored
from afterlog.streams.log.tail import LONGEST_TAIL

_CACHE_BYTES = 32 * 2**20
_KEPT_BYTES = 256 * 1024
"""A subject's entries are let go beyond this, once working memory has them."""
_BYTES_A_SUBJECT, _BYTES_AN_ID = 2000, 100
CHEAP_BYTES = 64 * 1024
_CHEAP_CHAIN = 5000
"""More is left to the workers at first: records to fold, or records whose state to load."""
_MOST_BYTES = 2 * 2**20
"""Of one subject's records, for one read. The rules take some seconds over so much."""


class _Subject:
    """A subject's tail, kept in this process, with the fold's state at its head."""

    def __init__(self, journal: Journal, generation: Generation, subject_hash: str) -> None:
        self._journal = journal
        self._generation = generation
        self._hash = subject_hash
        self._entries: list[Entry] = []
        self.head = Head()
        self.reached = -1
        """It has every record before this offset. Negative while it is not to be relied on."""
        self.size = 0
        self.folding = asyncio.Lock()

    async def start(self) -> None:
        """From ClickHouse's checkpoint, and then as far as working memory goes."""
        generation, partition = self._generation, self._journal.partition_of(self._hash)
        self.reached, self._entries, self.size = -1, [], 0
        self._history = await self._journal.erasures.history(self._hash)
        snapshot = await snapshot_of(generation.working, partition, {self._hash: 0})
        tail = snapshot.tails.get(self._hash) if snapshot else None
        known = snapshot.flushed if snapshot else 0
        self._flushed = await generation.tables.checkpoints.reaching(partition, known)
        if tail and len(tail.entries) == tail.head.seq:
            self._flushed = self._flushed._replace(offset=0)  # ClickHouse has nothing to add.
        self._folder = BatchFolder(self._journal, generation.fold, generation.tables, partition)
        self.head = await self._folder.resume(self._hash, self._flushed)
        if tail and tail.head.seq >= self.head.seq:
            self._keep([entry for entry in tail.entries if entry.record.seq <= self.head.seq])
        self.reached = self._flushed.offset
        if snapshot:
            self.adopt(snapshot)

    def adopt(self, snapshot: Snapshot) -> bool:
        """Takes what the workers have folded. False if that would leave a gap."""
        if self.reached < 0:
            return False
        if snapshot.applied <= self.reached:
            return True
        if not snapshot.follows(self._hash, self.head.seq, self.reached):
            return False
        if tail := snapshot.tails.get(self._hash):
            new = [entry for entry in tail.entries if entry.record.seq > self.head.seq]
            self._folder.adopt(self._keep(new))
        self.reached = snapshot.applied
        return True

    async def fold(self, records: Sequence[Stored], end: int) -> None:
        reached, self.reached = self.reached, -1  # An error may leave the state half advanced.
        if records:
            self._keep((await self._folder.fold(records, self._flushed)).entries)
        self.reached = max(reached, end)

    def snapshot(self, after: int) -> Snapshot:
        entries = self._entries[max(len(self._entries) - self.head.seq + after, 0) :]
        return Snapshot(self.reached, self._flushed.offset, {self._hash: Tail(self.head, entries)})

    def _keep(self, entries: Sequence[Entry]) -> list[Entry]:
        kept = [redact(entry, self._history) for entry in entries]
        if kept:
            self._entries += kept
            self.head = kept[-1].record.head
            self.size += sum(entry.size for entry in kept)
        return kept


class Wanted(NamedTuple):
    generation: Generation
    subject_hash: str
    after: int
    """The seq up to which the reader has the subject's entries already."""

    @property
    def key(self) -> tuple[str, int]:
        return self.subject_hash, self.generation.number


class Backlog:
    """One for a process, so that its reads share the work."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._subjects: LRUCache[tuple[str, int], _Subject] = LRUCache(_CACHE_BYTES, _weight)
        self._generations: set[int] = set()
        self._tasks: set[asyncio.Task[Snapshot | None]] = set()
        journal.erasures.listeners.append(self._let_go)

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def look(self, wanted: Wanted) -> Snapshot | None:
        """What working memory has, which keeps the state here current too."""
        generation, subject_hash, after = wanted
        if subject := self._subjects.get(wanted.key):
            after = min(after, subject.head.seq)
        partition = self._journal.partition_of(subject_hash)
        snapshot = await snapshot_of(generation.working, partition, {subject_hash: after})
        if snapshot and subject and not subject.folding.locked():
            is_spare = subject.size > _KEPT_BYTES and snapshot.applied >= subject.reached
            self._keep(wanted, subject, if_so=not is_spare and subject.adopt(snapshot))
        return snapshot

    def catch_up(
        self, wanted: Wanted, snapshot: Snapshot | None, end: int, if_cheap: bool
    ) -> asyncio.Task[Snapshot | None]:
        """Takes the outcome of `look` on to `end`, or gives None.

        It goes on when nobody waits for it any more, for the next read's sake.
        """

        async def attempt() -> Snapshot | None:
            with suppress(AfterlogError):  # The workers may yet get there, or the read says so.
                return await self._catch_up(wanted, snapshot, end, if_cheap and bool(snapshot))
            return None

        task = asyncio.create_task(attempt())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _catch_up(
        self, wanted: Wanted, snapshot: Snapshot | None, end: int, if_cheap: bool
    ) -> Snapshot | None:
        generation, subject_hash, _ = wanted
        log, partition = self._journal.tail, self._journal.partition_of(subject_hash)
        if not snapshot or end - snapshot.applied > LONGEST_TAIL:
            subject = self._subjects.get(wanted.key)
            goes_on = subject and log.has_reached(partition, range(subject.reached, end))
            if subject and goes_on and subject.size <= _KEPT_BYTES:
                return await self._fold(wanted, subject, Snapshot(0, 0, {}), end)
            flushed = (await generation.tables.checkpoints.read(partition)).offset
            snapshot = Snapshot(flushed, flushed, {})
        places = await log.places_of(subject_hash, partition, range(snapshot.applied, end))
        if not places:
            return snapshot._replace(applied=max(snapshot.applied, end))
        subject, tail = self._subjects.get(wanted.key), snapshot.tails.get(subject_hash)
        size = sum(each.size for each in places if not subject or each.offset >= subject.reached)
        is_long = not subject and tail and tail.head.seq > _CHEAP_CHAIN
        if if_cheap and (size > CHEAP_BYTES or is_long):
            return None
        if not subject:
            subject = _Subject(self._journal, generation, subject_hash)
            self._subjects[wanted.key] = subject
            self._generations.add(generation.number)
        return await self._fold(wanted, subject, snapshot, end)

    async def _fold(
        self, wanted: Wanted, subject: _Subject, snapshot: Snapshot, end: int
    ) -> Snapshot | None:
        log, partition = self._journal.tail, self._journal.partition_of(wanted.subject_hash)
        async with subject.folding:
            if not subject.adopt(snapshot):
                await subject.start()
            span = range(subject.reached, end)
            places = await log.places_of(wanted.subject_hash, partition, span)
            if sum(place.size for place in places) > _MOST_BYTES:
                self._keep(wanted, subject, if_so=False)  # ClickHouse may have them by now.
                return None
            await subject.fold(await log.records_at(partition, places), end)
            self._keep(wanted, subject)
            return subject.snapshot(wanted.after)

    def _keep(self, wanted: Wanted, subject: _Subject, if_so: bool = True) -> None:
        """Weighs it again. One that an erasure has taken meanwhile stays out."""
        if self._subjects.get(wanted.key) is subject:
            del self._subjects[wanted.key]
            if if_so:
                self._subjects[wanted.key] = subject

    def _let_go(self, erased: Erased) -> None:
        for number in self._generations:
            self._subjects.pop((erased.subject_hash, number), None)


def _weight(subject: _Subject) -> int:
    return min(_BYTES_A_SUBJECT + subject.size + subject.head.seq * _BYTES_AN_ID, _CACHE_BYTES)
