"""Starts a worker's jobs, and stops them in the right order."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from afterlog.projections.embedding.description import NO_MODEL
from afterlog.projections.keys.store import ProjectedKeyStore
from afterlog.projections.projector import FLUSH_SECONDS
from afterlog.services.background import Job
from afterlog.services.chores import start_chores
from afterlog.services.fleet_stores import kafka_access, kafka_layout
from afterlog.services.processors import LiveReadings, LiveVectors
from afterlog.services.runtime import Runtime
from afterlog.services.settings import Settings
from afterlog.services.settings.fleet import KafkaSettings
from afterlog.services.wiring import open_runtime
from afterlog.services.worker.share import Share
from afterlog.streams.errors import ConfigurationError
from afterlog.streams.kafka.faust_shell import consume
from afterlog.streams.kafka.membership import Group, Membership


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
    async with AsyncExitStack() as stack:
        worker = _Worker(await open_runtime(settings, stack), settings.kafka, stack)
        if fold:
            # A fleet with no embedder needs no worker for vectors, which would also read.
            reads = not vectors and settings.embedder.lower() == NO_MODEL
            await worker.start_folding(reads)
        if vectors:
            worker.start_embedding()
        yield worker.runtime


class _Worker:
    def __init__(self, runtime: Runtime, kafka: KafkaSettings, stack: AsyncExitStack) -> None:
        self.runtime = runtime
        self._kafka = kafka
        self._access = kafka_access(kafka)
        self._stack = stack

    async def start_folding(self, reads: bool) -> None:
        share = Share(self.runtime)
        self._start("consumer", partial(consume, self._access, self._group("fold"), share))
        self._stack.push_async_callback(share.close)
        self._start("keys", partial(self._maintain_keys, share))
        if reads:
            self._start("readings", LiveReadings(self.runtime, lambda: share).step)
        await start_chores(self.runtime, self._stack)

    def start_embedding(self) -> None:
        membership = Membership(self._access, self._group("vectors"))
        self._start("membership", membership.hold)
        self._start("vectors", LiveVectors(self.runtime, lambda: membership.partitions).step)
        self._start("readings", LiveReadings(self.runtime, lambda: membership.partitions).step)

    async def _maintain_keys(self, share: Share) -> None:
        keys = self.runtime.stores.keys
        assert isinstance(keys, ProjectedKeyStore)
        if 0 in share:  # Any worker could, and one is enough.
            await keys.maintain()
        await asyncio.sleep(FLUSH_SECONDS)

    def _group(self, name: str) -> Group:
        kafka = self._kafka
        return Group(
            f"{kafka.prefix}.{name}", kafka_layout(kafka).events.name, kafka.session_seconds
        )

    def _start(self, name: str, step: Callable[[], Awaitable[object]]) -> None:
        self._stack.push_async_callback(Job(self.runtime, name, step).stop)
