"""Working memory in this process, for an embedded store."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from cachetools import LRUCache

from afterlog.projections.rows import Entry, Head
from afterlog.projections.stores.working_memory.port import WINDOW_BYTES, Snapshot, Tail
from afterlog.streams.concurrency import Signal

_SETTLED_BYTES = 32 * 1024 * 1024


@dataclass(slots=True)
class _Subject:
    head: Head = field(default_factory=Head)
    entries: deque[Entry] = field(default_factory=deque)
    size: int = 0

    def add(self, entry: Entry) -> None:
        self.head = entry.record.head
        self.entries.append(entry)
        self.size += entry.size

    def trim(self, flushed: int) -> None:
        erasures = (e.record.offset for e in self.entries if e.record.erases)
        erased = max((offset for offset in erasures if offset < flushed), default=-1)
        while self.entries and (offset := self.entries[0].record.offset) < flushed:
            if offset > erased and self.size <= WINDOW_BYTES:
                break
            self.size -= self.entries.popleft().size

    def tail(self, after: int) -> Tail:
        newest = takewhile(lambda entry: entry.record.seq > after, reversed(self.entries))
        return Tail(self.head, list(newest)[::-1])


class _Partition:
    def __init__(self, offset: int) -> None:
        self.applied = self.flushed = offset
        self.unflushed: dict[str, _Subject] = {}
        self.settled: LRUCache[str, _Subject] = LRUCache(_SETTLED_BYTES, lambda s: 1000 + s.size)

    def add(self, entry: Entry) -> None:
        subject_hash = entry.record.subject_hash
        if subject_hash not in self.unflushed:
            self.unflushed[subject_hash] = self.settled.pop(subject_hash, _Subject())
        self.unflushed[subject_hash].add(entry)

    def settle(self, flushed: int) -> None:
        self.flushed = flushed
        for subject_hash, subject in list(self.unflushed.items()):
            done = subject.entries[-1].record.offset < flushed
            subject.trim(flushed)
            if done:
                self.settled[subject_hash] = self.unflushed.pop(subject_hash)


class LocalWorkingMemory:
    def __init__(self) -> None:
        self._partitions: dict[int, _Partition] = {}
        self._advanced = Signal()

    async def read(self, partition: int, after: Mapping[str, int]) -> Snapshot | None:
        held = self._partitions.get(partition)
        if held is None:
            return None
        tails = {
            subject_hash: subject.tail(seq)
            for subject_hash, seq in after.items()
            if (subject := held.unflushed.get(subject_hash) or held.settled.get(subject_hash))
        }
        return Snapshot(held.applied, held.flushed, tails)

    async def publish(self, partition: int, start: int, end: int, entries: Sequence[Entry]) -> bool:
        if not self._reached(partition, start):
            return False
        held = self._partitions[partition]
        for entry in entries:
            if entry.record.offset >= held.applied:
                held.add(entry)
        held.applied = max(held.applied, end)
        self._advanced.notify()
        return True

    async def settle(self, partition: int, flushed: int) -> None:
        if not self._reached(partition, flushed):
            self._partitions[partition] = _Partition(flushed)
            self._advanced.notify()
        elif flushed > self._partitions[partition].flushed:
            self._partitions[partition].settle(flushed)

    async def wait(self, partition: int, offset: int, timeout: float) -> bool:
        return await self._advanced.until(lambda: self._reached(partition, offset), timeout)

    async def drop(self) -> None:
        self._partitions.clear()

    def _reached(self, partition: int, offset: int) -> bool:
        return partition in self._partitions and self._partitions[partition].applied >= offset
