"""Puts a store together, and chooses its back ends."""

import asyncio
import logging
from contextlib import AsyncExitStack, suppress
from functools import partial

from tenacity import retry, retry_if_exception, stop_after_attempt

from afterlog.api.times import Clock
from afterlog.errors import ConfigurationError, UnavailableError
from afterlog.projections.stores.clickhouse.client import is_table_gone
from afterlog.services.admin.backup.export import require_whole
from afterlog.services.admin.operations import rules_warning
from afterlog.services.app.scheduled_jobs import start_scheduled_jobs
from afterlog.services.app.service import Service
from afterlog.services.core.background import Job
from afterlog.services.core.runtime import Runtime
from afterlog.services.core.settings import Settings
from afterlog.services.core.stores import open_stores
from afterlog.services.processors import (
    LiveProjection,
    LiveReadings,
    LiveVectors,
    follow_control,
)
from afterlog.streams.control.log import ControlLog
from afterlog.streams.log.port import Log

logger = logging.getLogger("afterlog")

_CLOSING_FLUSH_SECONDS = 10
_ARCHIVE_SECONDS = 2

despite_a_rebuild = retry(
    retry=retry_if_exception(is_table_gone), stop=stop_after_attempt(3), reraise=True
)
"""For a start. A rebuild elsewhere may drop the generation that was live when it began."""


@despite_a_rebuild
async def open_service(settings: Settings, clock: Clock | None = None) -> Service:
    """An embedded store folds its own log. A fleet leaves that to its workers."""
    async with AsyncExitStack() as stack:
        runtime = await open_runtime(settings, stack, clock)
        if not settings.is_fleet:
            await _start_processors(runtime, stack)
            await start_scheduled_jobs(runtime, stack)
        elif warning := rules_warning(runtime):  # Where scheduled jobs run, they give it.
            logger.warning(warning)
        return Service(runtime, stack.pop_all())


async def open_runtime(
    settings: Settings, stack: AsyncExitStack, clock: Clock | None = None
) -> Runtime:
    """Creates the store if it is new."""
    runtime = await Runtime.open(settings, await open_stores(settings, stack), clock)
    stack.callback(runtime.close)
    require_whole(runtime.control)
    for state in list(runtime.control.state.generations.values()):
        if state.status in ("kept", "building"):  # No projector is there to migrate its tables.
            with suppress(UnavailableError):
                await runtime.schema.ensure(state.number)
    stack.push_async_callback(Job(runtime, "archive", partial(_archive, runtime)).stop)
    if settings.is_fleet:
        check_partitions(runtime.control, runtime.stores.events)
        await runtime.schema.ensure(runtime.live.number)
        stack.push_async_callback(Job(runtime, "control", partial(follow_control, runtime)).stop)
    return runtime


def check_partitions(control: ControlLog, events: Log) -> None:
    created, found = control.created.partitions, events.partitions
    if found != created:
        raise ConfigurationError(
            f"The store was created with {created} partitions, and its topic of events now has "
            f"{found}, which would part subjects from their history. Kafka cannot take partitions "
            "away: `afterlog export` the store, and `afterlog restore` it under a new kafka.prefix."
        )


async def _archive(runtime: Runtime) -> None:
    await asyncio.sleep(_ARCHIVE_SECONDS)
    await runtime.control.erasures.archive_finished()


async def _start_processors(runtime: Runtime, stack: AsyncExitStack) -> None:
    projection = LiveProjection(runtime, partition=0)
    await projection.projector()  # So that a store that cannot be projected fails to open.
    stack.push_async_callback(Job(runtime, "projection", projection.step).stop)
    stack.push_async_callback(projection.flush, _CLOSING_FLUSH_SECONDS)
    vectors = LiveVectors(runtime, lambda: [0])
    stack.push_async_callback(Job(runtime, "vectors", vectors.step).stop)
    readings = LiveReadings(runtime, lambda: [0])
    stack.push_async_callback(Job(runtime, "readings", readings.step).stop)
