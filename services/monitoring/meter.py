"""Counts and times the reads and writes that this process answers, for a few minutes back."""

import random
import time
from collections.abc import Awaitable, MutableMapping
from dataclasses import dataclass, field
from typing import Any

from cachetools import LRUCache

from afterlog.services.api.base import Access, Call, R
from afterlog.services.api.messages import Added, Imported
from afterlog.services.api.monitor import Beat
from afterlog.services.api.operations import Sync
from afterlog.streams.times import Clock, from_micros

SECONDS = 5
BEATS = 60

_BEAT_US = SECONDS * 10**6
_MOST_TIMINGS = 200
_MOST_TENANTS = 1000


@dataclass(slots=True)
class _Tally:
    reads: int = 0
    writes: int = 0
    messages: int = 0
    failures: int = 0
    timings: list[float] = field(default_factory=list)
    """A fair sample, in milliseconds."""

    def time(self, milliseconds: float) -> None:
        if len(self.timings) < _MOST_TIMINGS:
            self.timings.append(milliseconds)
        elif (place := random.randrange(self.reads + self.writes)) < _MOST_TIMINGS:
            self.timings[place] = milliseconds


class Meter:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._tenants: MutableMapping[str, dict[int, _Tally]] = LRUCache(_MOST_TENANTS)

    async def measure(self, call: Call[R], tenant: str, answer: Awaitable[R]) -> R:
        # Audits and jobs take as long as they take, and would hide what agents wait for.
        if call.access not in (Access.READ, Access.WRITE) or isinstance(call, Sync):
            return await answer
        started, result = time.perf_counter(), None
        try:
            result = await answer
            return result
        finally:
            self._count(call, tenant, result, (time.perf_counter() - started) * 1000)

    def beats(self, tenant: str) -> list[Beat]:
        now, tallies = self._clock.micros() // _BEAT_US, self._tenants.get(tenant, {})
        return [_beat(number, tallies.get(number, _Tally())) for number in range(now - BEATS, now)]

    def _count(self, call: Call[Any], tenant: str, result: object, milliseconds: float) -> None:
        tally = self._tally(tenant)
        tally.reads += call.access is Access.READ
        tally.writes += call.access is Access.WRITE
        tally.messages += _messages_added(result)
        tally.failures += result is None
        tally.time(milliseconds)

    def _tally(self, tenant: str) -> _Tally:
        now, tallies = self._clock.micros() // _BEAT_US, self._tenants.get(tenant, {})
        if now not in tallies:
            recent = {number: tally for number, tally in tallies.items() if number >= now - BEATS}
            tallies = self._tenants[tenant] = recent | {now: _Tally()}
        return tallies[now]


def _messages_added(result: object) -> int:
    match result:
        case Added(opted_out=False):
            return len(result.ids) - len(result.duplicates)
        case Imported():
            return result.added
    return 0


def _beat(number: int, tally: _Tally) -> Beat:
    timings = sorted(tally.timings)

    def quantile(share: float) -> float | None:
        return round(timings[int(share * len(timings))], 2) if timings else None

    return Beat(
        at=from_micros(number * _BEAT_US),
        reads=tally.reads,
        writes=tally.writes,
        messages=tally.messages,
        failures=tally.failures,
        median_ms=quantile(0.5),
        p95_ms=quantile(0.95),
    )
