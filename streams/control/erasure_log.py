"""The log of what grows with customers: erasures, opt-outs, and legal holds on one subject.

    key    the subject's hash, 16 bytes. Or a partition's number in 4, for an event that all get
    value  the event's type and version, as "type/version" | a line break | JSON | tag (16 bytes)

Every process follows the ends of all its partitions, so that caches let go at once. It keeps only
the records from the oldest unfinished erasure on. What lies before that is in an archive, where a
subject's history is looked up. The archive is a projection, and any process refills it.

A request names the offset up to which its writer had looked for holds. A hold between there and the
request makes it void. Any reader can tell that from the log alone, and a void one goes no further.
"""

import asyncio
import logging
from collections import deque
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import NamedTuple, Protocol
from weakref import WeakValueDictionary

from cachetools import LRUCache, TTLCache

from afterlog.api.times import to_micros
from afterlog.errors import ConfigurationError, CorruptDataError, UnavailableError
from afterlog.streams.concurrency import Batcher
from afterlog.streams.control.events import (
    ControlEvent,
    ErasureCompleted,
    ErasureRequested,
    HoldPlaced,
    OptOutSet,
)
from afterlog.streams.control.history import ErasureJob, History, stands_in_the_way
from afterlog.streams.crypto.ciphers import StoreSecret
from afterlog.streams.events import decode
from afterlog.streams.events.governance import Erased
from afterlog.streams.log.port import Log, Position, Record, Stored, partition_of, scan

logger = logging.getLogger("afterlog")

FIRST = 1
"""Each partition begins with a record that only shows that it is there."""
ARCHIVED_FROM = 100
"""So many finished records of a partition are archived together. A small store needs no look-up."""
_HELD_AT_A_START = 10_000
_CACHED = 50_000
"""In empty histories."""
_WEIGHT_OF_A_REQUEST = 20
_SUBJECTS_AT_ONCE = 2000
_REFILLS = 3
_LATELY_SECONDS = 120
"""A server that comes back hears of erasures at once, and of its waiting calls soon after."""
_FILTER_BITS = 24
_HOLD_PLACED = f"{HoldPlaced.type}/".encode()


class Logged(NamedTuple):
    subject_hash: str
    offset: int
    event: ControlEvent

    @property
    def id(self) -> str:
        event = self.event
        return event.erased.id if isinstance(event, ErasureRequested) else getattr(event, "id", "")

    @property
    def tenant(self) -> str:
        return getattr(self.event, "tenant", "")

    @property
    def generation(self) -> int:
        return self.event.recheck_up_to if isinstance(self.event, ErasureCompleted) else 0

    @property
    def rank(self) -> str:
        """Sorts by time."""
        return f"{to_micros(self.event.at):020d}{self.id}"


class Search(NamedTuple):
    """For events of one type, newest first. Each other field narrows it, if it is given."""

    type: str
    id: str | None = None
    tenant: str | None = None
    generation: int | None = None
    """The least."""
    rank: str | None = None
    """The highest."""
    limit: int | None = None

    def matches(self, logged: Logged) -> bool:
        return (
            logged.event.type == self.type
            and self.id in (None, logged.id)
            and self.tenant in (None, logged.tenant)
            and logged.generation >= (self.generation or 0)
            and (self.rank is None or logged.rank <= self.rank)
        )


Checkpoints = dict[int, int]
"""By partition, the offset before which the archive has every record."""


class Archive(Protocol):
    """An outage raises UnavailableError."""

    async def of(self, subjects: Collection[str]) -> tuple[list[Logged], Checkpoints]: ...

    async def opted_out(self) -> tuple[list[str], Checkpoints]:
        """Each subject that has ever opted out."""

    async def search(self, search: Search) -> list[Logged]: ...

    async def insert(self, logged: Sequence[Logged], partition: int, span: range) -> None:
        """Takes the records at these offsets, unless earlier ones were lost."""


@dataclass(slots=True)
class _Holds:
    """Those that were placed in one partition, from an offset up to where it has been read."""

    since: int
    placed: dict[int, HoldPlaced] = field(default_factory=dict)

    def note(self, logged: Iterable[Logged]) -> None:
        self.placed |= {e.offset: e.event for e in logged if isinstance(e.event, HoldPlaced)}

    def void(self, logged: Logged) -> bool:
        request = logged.event
        if not isinstance(request, ErasureRequested) or request.checked is None:
            return False
        between = (h for at, h in self.placed.items() if request.checked <= at < logged.offset)
        return any(stands_in_the_way(hold, request) for hold in between)


@dataclass(slots=True)
class _Partition:
    start: int
    """The records from here on are held, and those before it are looked up."""
    offset: int
    holds: _Holds
    held: deque[Logged] = field(default_factory=deque)


class _BloomFilter:
    """Of subjects' hashes, in a fixed 2 MiB. With a million in it, one in 80 others seems to be."""

    def __init__(self) -> None:
        self._bits = bytearray()

    def add(self, subject_hash: str) -> None:
        self._bits = self._bits or bytearray(2**_FILTER_BITS // 8)
        for place in self._places(subject_hash):
            self._bits[place >> 3] |= 1 << (place & 7)

    def __contains__(self, subject_hash: str) -> bool:
        bits = self._bits
        return bool(bits) and all(bits[p >> 3] >> (p & 7) & 1 for p in self._places(subject_hash))

    @staticmethod
    def _places(subject_hash: str) -> tuple[int, int]:
        return divmod(int(subject_hash[-_FILTER_BITS // 2 :], 16), 1 << _FILTER_BITS)


class ErasureLog:
    """`ControlLog.refresh` keeps it current, with every history that anybody still holds."""

    def __init__(self, log: Log, archive: Archive, secret: StoreSecret) -> None:
        self.log = log
        self.unfinished: dict[str, Logged] = {}
        """The requests, by job id."""
        self.listeners: list[Callable[[Erased], None]] = []
        """Caches, which must let go of what is erased."""
        self.heard = 0
        """How often they have been told."""
        self.lately_erased: TTLCache[str, bool] = TTLCache(_CACHED, _LATELY_SECONDS)
        """The subjects of the last that this process has heard of."""
        self.has_finished_any = False
        """It may also be true of a store that has only had many opt-outs or holds."""
        self._archive = archive
        self._secret = secret
        self._partitions = [_Partition(FIRST, FIRST, _Holds(FIRST)) for _ in range(log.partitions)]
        self._held: dict[str, deque[Logged]] = {}
        self._histories: WeakValueDictionary[str, History] = WeakValueDictionary()
        self._cache: LRUCache[str, History] = LRUCache(
            _CACHED, lambda each: min(1 + _WEIGHT_OF_A_REQUEST * len(each.requests), _CACHED)
        )
        self._opted_out = _BloomFilter()
        self._look_ups: Batcher[list[str], dict[str, History]] = Batcher(self._look_up)
        self._filling = asyncio.Lock()

    # Following the log

    async def start(self) -> None:
        """From the archive's checkpoints."""
        ends = await self.log.ends()
        if not all(ends):
            raise ConfigurationError(
                "The log of erasures is empty in some partition, so it was lost or has been given "
                "more partitions. Erased data could come back. Restore the store from a backup."
            )
        if max(ends) >= FIRST + ARCHIVED_FROM:
            opted_out, reached = await self._archive.opted_out()
            ends = await self.log.ends()
            for subject_hash in opted_out:
                self._opted_out.add(subject_hash)
            for number, end in enumerate(ends):
                if (at := reached.get(number, FIRST)) > end:
                    raise ConfigurationError(
                        "The projections are ahead of the log of erasures, so they are another "
                        "store's, or the log is an older copy. Put the whole log back, or drop the "
                        "ClickHouse tables (embedded: delete the projections folder)."
                    )
                self._partitions[number] = _Partition(at, at, _Holds(at))
            self.has_finished_any = bool(reached)
        while self.is_behind(ends):  # Far behind only if the archive was lost.
            await self.catch_up(list(map(min, ends, (o + _HELD_AT_A_START for o in self.offsets))))
            if self.is_behind(ends):
                await self.archive_finished()
        self.lately_erased.clear()

    @property
    def offsets(self) -> list[int]:
        """In each partition, every record before it has been applied."""
        return [partition.offset for partition in self._partitions]

    def is_behind(self, ends: Sequence[int]) -> bool:
        return any(each.offset < end for each, end in zip(self._partitions, ends, strict=True))

    async def catch_up(
        self, ends: Sequence[int], on_batch: Callable[[], None] = lambda: None
    ) -> None:
        """For one task at a time."""
        for number, (partition, end) in enumerate(zip(self._partitions, ends, strict=True)):
            span = range(partition.offset, end)
            async for logged, reached in self._read(number, span, partition.holds):
                for each in logged:
                    self._apply(partition, each)
                partition.offset = reached
                on_batch()
            partition.offset = max(partition.offset, end)

    async def archive_finished(self) -> None:
        """Lets go of what lies before the oldest unfinished erasure, once the archive has it."""
        ends = self.offsets
        for request in self.unfinished.values():
            number = self.partition_of(request.subject_hash)
            ends[number] = min(ends[number], request.offset)
        starts = (partition.start for partition in self._partitions)
        due = {n: ends[n] for n, start in enumerate(starts) if ends[n] - start >= ARCHIVED_FROM}
        await self._fill(due)
        for number, end in due.items():
            partition = self._partitions[number]
            partition.start = max(partition.start, end)
            while partition.held and partition.held[0].offset < end:
                own = self._held[subject_hash := partition.held.popleft().subject_hash]
                own.popleft()
                if not own:
                    del self._held[subject_hash]

    @contextmanager
    def watching(self) -> Iterator[list[Erased]]:
        """Gathers the erasures that this process hears of meanwhile."""
        heard: list[Erased] = []
        self.listeners.append(listener := heard.append)
        try:
            yield heard
        finally:
            self.listeners.remove(listener)

    # Looking things up

    async def of(self, subjects: Iterable[str]) -> dict[str, History]:
        found, archived = {}, []
        for subject_hash in dict.fromkeys(subjects):
            if history := self._cache.get(subject_hash) or self._histories.get(subject_hash):
                found[subject_hash] = history
            elif self._partitions[self.partition_of(subject_hash)].start == FIRST:
                found[subject_hash] = self._history(subject_hash, ())
            else:
                archived.append(subject_hash)
        if archived:
            everyones = await self._look_ups.submit(archived)
            found |= {subject_hash: everyones[subject_hash] for subject_hash in archived}
        return found

    async def history(self, subject_hash: str) -> History:
        return self._cache.get(subject_hash) or (await self.of([subject_hash]))[subject_hash]

    async def opted_out(self, subject_hash: str) -> bool:
        """Every write asks, so it looks up only those who may have."""
        return subject_hash in self._opted_out and (await self.history(subject_hash)).opted_out

    async def jobs(self, logged: Iterable[Logged]) -> list[ErasureJob]:
        """Those that these events are of, each once."""
        named = dict.fromkeys((each.subject_hash, each.id) for each in logged)
        histories = await self.of(subject_hash for subject_hash, _ in named)
        return [job for whose, job_id in named if (job := histories[whose].jobs.get(job_id))]

    async def job(self, job_id: str) -> ErasureJob | None:
        request = self.unfinished.get(job_id)
        found = [request] if request else await self.search(Search(ErasureRequested.type, job_id))
        return next(iter(await self.jobs(found)), None)

    async def search(self, search: Search) -> list[Logged]:
        starts = {n: each.start for n, each in enumerate(self._partitions) if each.start > FIRST}
        found = [e for partition in self._partitions for e in partition.held if search.matches(e)]
        if starts:
            await self._fill(starts)
            found += await self._archive.search(search)
            if _lacks((await self._archive.of(()))[1], starts):
                raise _refilling()
        ranked = {each.rank: each for each in found}
        return [ranked[rank] for rank in sorted(ranked, reverse=True)[: search.limit]]

    async def scan(self, partition: int, end: int) -> AsyncIterator[list[Logged]]:
        """All of a partition that counts, from the log itself."""
        async for logged, _ in self._read(partition, range(FIRST, end), _Holds(FIRST)):
            yield logged

    def partition_of(self, subject_hash: str) -> int:
        return partition_of(bytes.fromhex(subject_hash), self.log.partitions)

    # Writing

    async def write(self, events: Iterable[tuple[str, ControlEvent]]) -> None:
        """Each with its subject's hash."""
        await self.log.append([self.record(*each) for each in events])

    async def write_to_all(self, event: ControlEvent) -> None:
        keys = (number.to_bytes(4).hex() for number in range(self.log.partitions))
        await self.write((key, event) for key in keys)

    def record(self, subject_hash: str, event: ControlEvent) -> Record:
        key, name = bytes.fromhex(subject_hash), f"{event.type}/{event.version}\n".encode()
        return Record(key, self._secret.sign(key, name + event.encode()))

    def is_ours(self, stored: Stored) -> bool:
        with suppress(CorruptDataError):
            return bool(self._secret.verify(stored.key, stored.value))
        return False

    def _apply(self, partition: _Partition, logged: Logged) -> None:
        subject_hash, offset, event = logged
        partition.held.append(logged)
        self._held.setdefault(subject_hash, deque()).append(logged)
        if history := self._histories.get(subject_hash):
            history.apply(event, offset)
            if subject_hash in self._cache:
                self._cache[subject_hash] = history  # To weigh it again.
        if isinstance(event, OptOutSet):
            self._opted_out.add(subject_hash)
        elif isinstance(event, ErasureCompleted):
            self.unfinished.pop(event.id, None)
            self.has_finished_any = True
        elif isinstance(event, ErasureRequested):
            self.unfinished.setdefault(logged.id, logged)
            self.heard += 1
            self.lately_erased[subject_hash] = True
            for listener in self.listeners:
                listener(event.erased)

    async def _read(
        self, partition: int, span: range, holds: _Holds
    ) -> AsyncIterator[tuple[list[Logged], int]]:
        """The subjects' events that are not void, a batch at a time, with the offset after it."""
        async for records in scan(self.log, partition, span.start, span.stop):
            logged, reached = self._decoded(partition, records), records[-1].offset + 1
            requests = (each.event for each in logged if isinstance(each.event, ErasureRequested))
            since = min((r.checked for r in requests if r.checked is not None), default=reached)
            async for earlier in scan(self.log, partition, since, holds.since):
                placed = (each for each in earlier if each.value.startswith(_HOLD_PLACED))
                holds.note(self._decoded(partition, placed))
            holds.note(logged)
            holds.since, holds.placed = since, {o: h for o, h in holds.placed.items() if o >= since}
            yield [e for e in logged if len(e.subject_hash) == 32 and not holds.void(e)], reached

    def _decoded(self, partition: int, records: Iterable[Stored]) -> list[Logged]:
        logged = []
        for stored in records:
            try:
                name, _, data = self._secret.verify(stored.key, stored.value).partition(b"\n")
            except CorruptDataError as error:
                place = Position(partition, stored.offset)
                logger.error("Ignoring record %s of the log of erasures: %s", place, error)
                continue
            kind, version = name.decode().split("/")
            event = decode(ControlEvent, kind, int(version), data)
            logged.append(Logged(stored.key.hex(), stored.offset, event))
        return logged

    async def _look_up(self, asked: list[list[str]]) -> dict[str, History]:
        subjects, found = iter(dict.fromkeys(chain(*asked))), dict[str, History]()
        while some := list(islice(subjects, _SUBJECTS_AT_ONCE)):
            found |= await self._archived(some)
        return found

    async def _archived(self, subjects: list[str]) -> dict[str, History]:
        numbers = set(map(self.partition_of, subjects))
        for _ in range(_REFILLS):
            logged, reached = await self._archive.of(subjects)
            starts = {number: self._partitions[number].start for number in numbers}
            if not _lacks(reached, starts):
                own: dict[str, dict[int, Logged]] = {each: {} for each in subjects}
                for each in logged:
                    if each.offset < starts[self.partition_of(each.subject_hash)]:
                        own[each.subject_hash][each.offset] = each
                return {s: self._history(s, map(its.get, sorted(its))) for s, its in own.items()}
            await self._fill(starts)
        raise _refilling()

    def _history(self, subject_hash: str, archived: Iterable[Logged | None]) -> History:
        if not (history := self._histories.get(subject_hash)):
            history = self._histories[subject_hash] = History(subject_hash)
            for logged in filter(None, chain(archived, self._held.get(subject_hash, ()))):
                history.apply(logged.event, logged.offset)
        self._cache[subject_hash] = history
        return history

    async def _fill(self, ends: Checkpoints) -> None:
        """Brings the archive up to these offsets."""
        if not ends:
            return
        async with self._filling:
            _, reached = await self._archive.of(())
            for number, end in ends.items():
                start = reached.get(number, FIRST)
                async for logged, stop in self._read(number, range(start, end), _Holds(start)):
                    await self._archive.insert(logged, number, range(start, stop))
                    start = stop


def _lacks(reached: Checkpoints, starts: Checkpoints) -> bool:
    return any(reached.get(number, FIRST) < start for number, start in starts.items())


def _refilling() -> UnavailableError:
    return UnavailableError("ClickHouse has lost its table of erasures, which is being refilled.")
