"""Drives the projector of one partition with what Faust delivers.

ClickHouse's checkpoint is the truth about where a partition stands, and Kafka's committed offset
only says where Faust resumes. So whatever Faust repeats is dropped, whatever it leaves out is read
from the log, and a worker that has lost the partition without knowing writes the same rows as its
successor.
"""

import time
from collections import deque
from collections.abc import Iterable

from afterlog.projections.projector import FLUSH_SECONDS, Projector
from afterlog.services.processors import LiveProjection
from afterlog.services.runtime import Runtime
from afterlog.streams.kafka.faust_shell import Delivery
from afterlog.streams.log import Stored
from afterlog.streams.signals import Signal

_INBOX_BYTES = 1024 * 1024
_TICK_SECONDS = FLUSH_SECONDS / 4
_QUIET_SECONDS = 1.0


class HeldPartition(LiveProjection):
    def __init__(self, runtime: Runtime, partition: int) -> None:
        super().__init__(runtime, partition)
        self._inbox: list[Delivery] = []
        self._inbox_bytes = 0
        self._unacknowledged: deque[Delivery] = deque()
        self._delivered = 0
        self._active_at = time.monotonic()
        self._changed = Signal()
        self._closing = False
        self._drained = False

    async def deliver(self, delivery: Delivery) -> None:
        if self._inbox_bytes >= _INBOX_BYTES:
            await self._changed.until(lambda: not self._inbox or self._closing, None)
        if not self._closing:
            self._inbox.append(delivery)
            self._inbox_bytes += len(delivery.record.value)
            self._changed.notify()

    async def drain(self, timeout: float) -> None:
        """Flushes and acknowledges what it has, if it can. Nothing is lost if it cannot."""
        self._closing = True
        self._changed.notify()
        await self._changed.until(lambda: self._drained, timeout)

    @property
    def _is_draining(self) -> bool:
        return self._closing and not self._drained

    async def _advance(self, projector: Projector) -> None:
        await projector.catch_up(self._delivered)  # What an earlier projector took with it.
        await self._changed.until(lambda: bool(self._inbox) or self._is_draining, _TICK_SECONDS)
        for run in _consecutive_runs(self._take()):
            await projector.apply(run)
        if time.monotonic() - self._active_at >= _QUIET_SECONDS:
            await self._look_around(projector)
        closing = self._closing and not self._inbox
        await (projector.flush() if closing else projector.tick())
        self._acknowledge(projector.flushed)
        if closing:
            self._drained = True
            self._changed.notify()

    def _take(self) -> list[Stored]:
        taken, self._inbox, self._inbox_bytes = self._inbox, [], 0
        if taken:
            self._unacknowledged += taken
            self._delivered = taken[-1].record.offset + 1
            self._active_at = time.monotonic()
            self._changed.notify()
        return [delivery.record for delivery in taken]

    async def _look_around(self, projector: Projector) -> None:
        """With nothing delivered, nothing would show a store that lost data or has to be filled."""
        await projector.check()
        await projector.catch_up(await self._runtime.stores.events.end(self._partition))
        self._active_at = time.monotonic()

    def _acknowledge(self, flushed: int) -> None:
        while self._unacknowledged and self._unacknowledged[0].record.offset < flushed:
            self._unacknowledged.popleft().acknowledge()


def _consecutive_runs(records: Iterable[Stored]) -> list[list[Stored]]:
    runs: list[list[Stored]] = []
    for record in records:
        if runs and record.offset == runs[-1][-1].offset + 1:
            runs[-1].append(record)
        else:
            runs.append([record])
    return runs
