"""A fleet's worker: it folds its share of the partitions, embeds its share, or both."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from afterlog.errors import ConfigurationError
from afterlog.projections.embedding.hub import NO_MODEL
from afterlog.projections.projector import FLUSH_SECONDS, Projector
from afterlog.projections.stores.key_store import ProjectedKeyStore
from afterlog.services.app.scheduled_jobs import start_scheduled_jobs
from afterlog.services.app.wiring import despite_a_rebuild, open_runtime
from afterlog.services.core.background import Job
from afterlog.services.core.fleet_settings import KafkaSettings
from afterlog.services.core.fleet_stores import kafka_access, kafka_layout
from afterlog.services.core.runtime import Runtime
from afterlog.services.core.settings import Settings
from afterlog.services.processors import LiveProjection, LiveReadings, LiveVectors
from afterlog.streams.concurrency import Signal
from afterlog.streams.log.kafka.consumer_group import Delivery, Group, Membership, consume
from afterlog.streams.log.port import Stored

logger = logging.getLogger("afterlog")

_INBOX_BYTES = 1024 * 1024
_DRAIN_SECONDS = 10
_BEAT_SECONDS = FLUSH_SECONDS
"""A worker's partitions all wake when the clock passes a multiple of it, and so share requests."""
_BEATS_PER_TABLE_CHECK = 3


class HeldPartition(LiveProjection):
    """Drives the projector of one partition with what Faust delivers.

    ClickHouse's checkpoint is the truth about where a partition stands, and Kafka's committed
    offset only says where Faust resumes. So whatever Faust repeats is dropped, whatever it leaves
    out is read from the log, and a worker that has lost the partition without knowing writes the
    same rows as its successor.
    """

    def __init__(self, runtime: Runtime, partition: int) -> None:
        super().__init__(runtime, partition)
        self._inbox: list[Delivery] = []
        self._inbox_bytes = 0
        self._unacknowledged: deque[Delivery] = deque()
        self._delivered = 0
        self._active_beat = _beat()
        self._wanted = 0
        """Some call waits for ClickHouse to have all before this offset."""
        self._is_asked = self._has_flushed = False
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

    def hurry(self) -> None:
        """Has it flush all that the log holds now."""
        self._is_asked = True
        self._changed.notify()

    async def drain(self, timeout: float) -> None:
        """Flushes and acknowledges what it has, if it can. Nothing is lost if it cannot."""
        self._closing = True
        self._changed.notify()
        await self._changed.until(lambda: self._drained, timeout)

    def _on_flush(self) -> None:
        super()._on_flush()
        self._has_flushed = True
        self._changed.notify()

    def _has_work(self) -> bool:
        is_draining = self._closing and not self._drained
        return bool(self._inbox) or self._is_asked or self._has_flushed or is_draining

    async def _advance(self, projector: Projector) -> None:
        await projector.catch_up(self._delivered)  # What an earlier projector took with it.
        next_beat = (_beat() + 1.001) * _BEAT_SECONDS
        await self._changed.until(self._has_work, next_beat - time.monotonic())
        is_asked, self._is_asked, self._has_flushed = self._is_asked, False, False
        for run in _consecutive_runs(self._take()):
            await projector.apply(run)
            self._runtime.folded_at = time.monotonic()
        if is_asked or _beat() > self._active_beat + 1:
            await self._look_around(projector, is_asked)
        closing = self._closing and not self._inbox
        if closing:
            await projector.flush()
        elif projector.flushed < self._wanted:
            await projector.tick(0)
        else:
            await projector.tick(FLUSH_SECONDS if self._is_lull else None)
        self._acknowledge(projector.flushed)
        if closing:
            self._drained = True
            self._changed.notify()

    def _take(self) -> list[Stored]:
        taken, self._inbox, self._inbox_bytes = self._inbox, [], 0
        if taken:
            self._unacknowledged += taken
            self._delivered = taken[-1].record.offset + 1
            self._active_beat = _beat()
            self._changed.notify()
        return [delivery.record for delivery in taken]

    async def _look_around(self, projector: Projector, is_asked: bool) -> None:
        """With nothing delivered, nothing would show a store that lost data or has to be filled."""
        beat, end = _beat(), await self._runtime.stores.events.end(self._partition)
        if end <= projector.flushed and (is_asked or not beat % _BEATS_PER_TABLE_CHECK):
            await projector.check_tables()
        await projector.check_working_memory()
        await projector.catch_up(end)
        self._active_beat = max(self._active_beat, beat - 1)
        if is_asked:
            self._wanted = projector.applied

    def _acknowledge(self, flushed: int) -> None:
        while self._unacknowledged and self._unacknowledged[0].record.offset < flushed:
            self._unacknowledged.popleft().acknowledge()


def _beat() -> int:
    return int(time.monotonic() // _BEAT_SECONDS)


def _consecutive_runs(records: Iterable[Stored]) -> list[list[Stored]]:
    runs: list[list[Stored]] = []
    for record in records:
        if runs and record.offset == runs[-1][-1].offset + 1:
            runs[-1].append(record)
        else:
            runs.append([record])
    return runs


class Share:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._held: dict[int, tuple[HeldPartition, Job]] = {}
        self._releasing: set[asyncio.Task[None]] = set()
        self._closed = False

    def __contains__(self, partition: int) -> bool:
        return partition in self._held

    def __iter__(self) -> Iterator[int]:
        return iter(self._held)

    async def assign(self, partitions: set[int]) -> None:
        """A partition that stays keeps its projector, and so the states of its subjects."""
        if self._closed:
            return
        # Partitions that were added to the topic under a running fleet hold no subject's records.
        partitions = partitions.intersection(range(self._runtime.stores.events.partitions))
        for number in partitions - self._held.keys():
            partition = HeldPartition(self._runtime, number)
            job = Job(self._runtime, f"projection {number}", partition.step)
            self._held[number] = partition, job
        self._release(self._held.keys() - partitions)
        logger.info("Folding its share.", extra={"fields": {"partitions": sorted(partitions)}})

    async def deliver(self, partition: int, delivery: Delivery) -> None:
        if held := self._held.get(partition):
            await held[0].deliver(delivery)

    def hurry(self) -> None:
        for partition, _ in self._held.values():
            partition.hurry()

    async def close(self) -> None:
        self._closed = True
        self._release(set(self._held))
        await asyncio.gather(*self._releasing)

    def _release(self, numbers: set[int]) -> None:
        """In the background, so that a slow flush never holds up the group's rebalance."""
        for number in numbers:
            task = asyncio.create_task(_drain_and_stop(*self._held.pop(number)))
            self._releasing.add(task)
            task.add_done_callback(self._releasing.discard)


async def _drain_and_stop(partition: HeldPartition, job: Job) -> None:
    await partition.drain(_DRAIN_SECONDS)
    await job.stop()
    partition.discard()


@asynccontextmanager
async def running_worker(
    settings: Settings, *, fold: bool = True, vectors: bool = True
) -> AsyncIterator[Runtime]:
    """Works for as long as the block lasts. Leaving it flushes, commits and leaves the groups."""
    if settings.kafka is None:
        raise ConfigurationError(
            "A worker belongs to a fleet: set kafka, redis and clickhouse in the settings file or "
            "in AFTERLOG_* variables. An embedded store needs no worker."
        )
    kafka = settings.kafka

    @despite_a_rebuild
    async def start() -> tuple[Runtime, AsyncExitStack]:
        async with AsyncExitStack() as stack:
            worker = _Worker(await open_runtime(settings, stack), kafka, stack)
            if fold:
                # A fleet with no embedder needs no worker for vectors, which would also read.
                reads = not vectors and settings.embedder.lower() == NO_MODEL
                await worker.start_folding(reads)
            if vectors:
                worker.start_embedding()
            return worker.runtime, stack.pop_all()

    runtime, stack = await start()
    async with stack:
        yield runtime


class _Worker:
    def __init__(self, runtime: Runtime, kafka: KafkaSettings, stack: AsyncExitStack) -> None:
        self.runtime = runtime
        self._kafka = kafka
        self._access = kafka_access(kafka)
        self._stack = stack
        self._share = Share(runtime)
        self._start("requests", self._take_requests)

    async def start_folding(self, reads: bool) -> None:
        share = self._share
        self._start("consumer", partial(consume, self._access, self._group("fold"), share))
        self._stack.push_async_callback(share.close)
        self._start("keys", self._maintain_keys)
        if reads:
            self._start("readings", LiveReadings(self.runtime, lambda: share).step)
        await start_scheduled_jobs(self.runtime, self._stack, share.__contains__)

    def start_embedding(self) -> None:
        membership = Membership(self._access, self._group("vectors"))
        self._start("membership", membership.hold)
        self._start("vectors", LiveVectors(self.runtime, lambda: membership.partitions).step)
        self._start("readings", LiveReadings(self.runtime, lambda: membership.partitions).step)

    async def _take_requests(self) -> None:
        runtime = self.runtime
        assert runtime.stores.flush_requests
        if await runtime.stores.flush_requests.receive():
            runtime.asked_at = time.monotonic()
            runtime.progressed.notify()
            runtime.control.changed.notify()  # The call may be waiting for a purge.
            self._share.hurry()

    async def _maintain_keys(self) -> None:
        keys, pause = self.runtime.stores.keys, FLUSH_SECONDS
        assert isinstance(keys, ProjectedKeyStore)
        if 0 in self._share:  # Any worker could, and one is enough.
            await keys.maintain()
            # Nobody waits for it: a look-up reads from the topic what the table lacks.
            longest = min(self.runtime.settings.flush_seconds, self._kafka.key_segment_ms / 1000)
            pause = max(pause, longest)
        await asyncio.sleep(pause)

    def _group(self, name: str) -> Group:
        kafka = self._kafka
        return Group(
            f"{kafka.prefix}.{name}", kafka_layout(kafka).events.name, kafka.session_seconds
        )

    def _start(self, name: str, step: Callable[[], Awaitable[object]]) -> None:
        self._stack.push_async_callback(Job(self.runtime, name, step).stop)
