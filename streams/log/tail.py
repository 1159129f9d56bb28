"""Finds one subject's records among the last of a partition, reading each record only once."""

import asyncio
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple

from cachetools import LRUCache

from afterlog.errors import UnavailableError
from afterlog.streams.log.port import Log, Position, Record, Stored, scan

LONGEST_TAIL = 50_000
"""Records. The index of so many takes about 10 MB."""

_HELD_BYTES = 16 * 2**20
_BYTES_AROUND_A_RECORD = 300


class Place(NamedTuple):
    offset: int
    size: int


@dataclass(slots=True)
class _Index:
    """Of one unbroken stretch of a partition."""

    start: int = 0
    end: int = 0
    places: dict[bytes, list[Place]] = field(default_factory=dict)
    reading: asyncio.Lock = field(default_factory=asyncio.Lock)

    def serves(self, span: range) -> bool:
        return self.start <= span.start <= self.end and span.stop - self.start <= 2 * LONGEST_TAIL

    def add(self, record: Stored) -> None:
        self.places.setdefault(record.key, []).append(Place(record.offset, len(record.value)))
        self.end = record.offset + 1


class LogTail:
    """It holds only sealed records, so an erasure leaves it nothing to let go of."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._indexes: dict[int, _Index] = defaultdict(_Index)
        self._held: LRUCache[tuple[int, int], Stored] = LRUCache(
            _HELD_BYTES, lambda record: len(record.value) + _BYTES_AROUND_A_RECORD
        )

    def remember(self, records: Sequence[Record], positions: Sequence[Position]) -> None:
        """What this process has appended, it need not fetch."""
        for record, position in zip(records, positions, strict=True):
            self._held[position] = Stored(position.offset, *record)

    def has_reached(self, partition: int, span: range) -> bool:
        """Whether looking through the span would only go on from an earlier look."""
        return len(span) <= LONGEST_TAIL and self._indexes[partition].serves(span)

    async def places_of(self, subject_hash: str, partition: int, span: range) -> list[Place]:
        """Where in the span the subject has records."""
        if not span:
            return []
        if len(span) > LONGEST_TAIL:
            raise UnavailableError("The projections are too far behind the log.")
        index = self._indexes[partition]
        async with index.reading:
            if not index.serves(span):
                index.start, index.end, index.places = span.start, span.start, {}
            while index.end < span.stop and (held := self._held.get((partition, index.end))):
                index.add(held)
            async for records in scan(self._log, partition, index.end, span.stop):
                for record in records:
                    self._held[partition, record.offset] = record
                    index.add(record)
            if index.end < span.stop:  # A new leader may not yet have caught up.
                raise UnavailableError("The log ends before a record that it has acknowledged.")
            places = index.places.get(bytes.fromhex(subject_hash), [])
        first, last = (
            bisect_left(places, offset, key=attrgetter("offset"))
            for offset in (span.start, span.stop)
        )
        return places[first:last]

    async def records_at(self, partition: int, places: Iterable[Place]) -> list[Stored]:
        records = []
        for offset, _ in places:
            record = self._held.get((partition, offset))
            found = [record] if record else await self._log.read(partition, offset, 1)
            if not found or found[0].offset != offset:
                raise UnavailableError("The log lacks a record that it has acknowledged.")
            records += found
        return records
