"""Live figures, and how well memory is serving."""

import random
import time
from collections.abc import Awaitable, MutableMapping
from dataclasses import dataclass, field
from typing import Any

from cachetools import LRUCache

from afterlog.api.base import Access, Call, R
from afterlog.api.messages import Added, Imported
from afterlog.api.operations import Beat, CheckHealth, Health, Pulse, Sync, TakePulse
from afterlog.api.recall import BuildContext
from afterlog.api.times import Clock, from_micros
from afterlog.projections.erased_rows import unerased
from afterlog.projections.stores.clickhouse.queries import statistics
from afterlog.services.admin.operations import Operations
from afterlog.services.core.dispatch import Caller
from afterlog.services.core.progress import until_flushed
from afterlog.services.core.runtime import Runtime
from afterlog.services.retrieval.context.brief import NOTHING_ELSE, NOTHING_REMEMBERED, NOTICE
from afterlog.services.retrieval.context.packer import OVER_BUDGET
from afterlog.streams.events.receipts import ReadServed
from afterlog.streams.log.port import Position

_BYTES_A_TOKEN = 4
"""Near enough for English and for Chinese, and it spares loading every history."""

SECONDS = 5
BEATS = 60

_BEAT_US = SECONDS * 10**6
_MOST_TIMINGS = 200
_MOST_TENANTS = 1000


async def check_health(runtime: Runtime, call: CheckHealth, caller: Caller) -> Health:
    await runtime.control.refresh()
    await until_flushed(runtime)
    tables, journal = runtime.live.tables, runtime.journal
    latest = await statistics.latest_reads(tables, caller.tenant, BuildContext.name, call.sample)
    rows = await unerased(latest, runtime.control.erasures)
    contexts = []
    for row in rows:
        _, event = await journal.read(Position(journal.partition_of(row.subject_hash), row.offset))
        if isinstance(event, ReadServed):
            contexts.append((row, event))
    served = [event for _, event in contexts]
    history = await statistics.history_bytes(tables, [row for row, _ in contexts])
    return Health(
        contexts=len(served),
        since=from_micros(contexts[-1][0].recorded_us) if contexts else None,
        truncated=sum(any(o.reason == OVER_BUDGET for o in event.omitted) for event in served),
        empty=sum(map(_found_nothing, served)),
        tokens_served=sum(sum(event.tokens.values()) for event in served),
        tokens_of_history=history // _BYTES_A_TOKEN,
    )


def _found_nothing(event: ReadServed) -> bool:
    """The notice that something is withheld stands in the same section."""
    pieces = (piece for item in event.items if item.section == NOTICE for piece in item.pieces)
    return any(piece in (NOTHING_REMEMBERED, NOTHING_ELSE) for piece in pieces)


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


async def take_pulse(
    runtime: Runtime, meter: Meter, operations: Operations, call: TakePulse, caller: Caller
) -> Pulse:
    ends = await runtime.ends()
    return Pulse(
        at=runtime.clock.now(),
        records=sum(ends) if caller.role == "operator" else None,
        lag=await operations.lag(ends, caller),
        seconds=SECONDS,
        beats=meter.beats(caller.tenant),
    )
