"""The steps of the stream processors, for a process that reads the log itself."""

import asyncio
from contextlib import suppress

from afterlog.projections.projector import FLUSH_SECONDS, Projector
from afterlog.projections.vector_projector import VectorProjector
from afterlog.services.runtime import Runtime
from afterlog.streams.errors import AfterlogError

_RECORDS_PER_STEP = 5000
_IDLE_SECONDS = 0.05


class LiveProjection:
    """Follows one partition into whichever generation is live."""

    def __init__(self, runtime: Runtime, partition: int) -> None:
        self._runtime = runtime
        self._partition = partition
        self._projector: Projector | None = None

    async def projector(self) -> Projector:
        live = self._runtime.live
        if self._projector is None or self._projector.generation is not live:
            self.discard()
            self._projector = await Projector.open(self._runtime.journal, live, self._partition)
        return self._projector

    def discard(self) -> None:
        """The next projector starts again from ClickHouse's checkpoint."""
        if self._projector:
            self._projector.abandon()
        self._projector = None

    async def step(self) -> None:
        try:
            await self._advance(await self.projector())
        except BaseException:
            self.discard()
            raise

    async def _advance(self, projector: Projector) -> None:
        log, flushed = self._runtime.stores.events, projector.flushed
        if await log.wait(self._partition, projector.applied, _IDLE_SECONDS):
            end = await log.end(self._partition)
            await projector.catch_up(min(end, projector.applied + _RECORDS_PER_STEP))
        await (projector.flush() if self._runtime.syncing else projector.tick())
        if projector.flushed != flushed:
            self._runtime.progressed.notify()

    async def flush(self, timeout: float) -> None:
        """Saves the next start some folding, if it can. Nothing is lost if it cannot."""
        runtime = self._runtime
        runtime.syncing += 1
        try:
            with suppress(AfterlogError):
                end = await runtime.stores.events.end(self._partition)
                await runtime.progressed.until(
                    lambda: bool(runtime.faults) or self._flushed() >= end, timeout
                )
        finally:
            runtime.syncing -= 1

    def _flushed(self) -> int:
        return self._projector.flushed if self._projector else 0


class LiveVectors:
    """Embeds what the live generation has flushed."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._caught_up: dict[int, tuple[int, int]] = {}

    async def step(self) -> None:
        partitions = range(self._runtime.stores.events.partitions)
        if not any([await self.step_partition(partition) for partition in partitions]):
            await asyncio.sleep(_IDLE_SECONDS if self._runtime.syncing else FLUSH_SECONDS / 4)

    async def step_partition(self, partition: int) -> bool:
        """False if there was nothing to do."""
        runtime, live = self._runtime, self._runtime.live
        snapshot = await live.working.read(partition, {})
        if not snapshot or self._caught_up.get(partition, (0, 0)) == (
            live.number,
            snapshot.flushed,
        ):
            return False
        embedder = await runtime.vectorizer.embedder() if snapshot.flushed else None
        stores = runtime.stores
        if embedder and await VectorProjector(
            stores.events, stores.clickhouse, runtime.vectorizer, embedder
        ).step(live, partition):
            runtime.progressed.notify()
            return True
        self._caught_up[partition] = live.number, snapshot.flushed
        return False
