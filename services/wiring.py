"""Puts a store together, and chooses its back ends."""

import logging
from contextlib import AsyncExitStack, suppress
from functools import partial

from afterlog.projections.clickhouse.embedded import embedded_clickhouse
from afterlog.projections.working.local import LocalWorkingMemory
from afterlog.services.background import Job
from afterlog.services.backup.marks import require_whole
from afterlog.services.chores import start_chores
from afterlog.services.folder import Folder, hold_folder
from afterlog.services.operations import rules_warning
from afterlog.services.processors import LiveProjection, LiveReadings, LiveVectors, follow_control
from afterlog.services.runtime import Runtime, Stores
from afterlog.services.service import Service
from afterlog.services.settings import Settings
from afterlog.streams.errors import ConfigurationError, UnavailableError
from afterlog.streams.key_command import KeyCommand
from afterlog.streams.master_key import FetchedKey, MasterKey
from afterlog.streams.sqlite.keys import SqliteKeyStore, open_key_file
from afterlog.streams.sqlite.log import SqliteLog, open_log_file
from afterlog.streams.times import Clock

logger = logging.getLogger("afterlog")

_CLOSING_FLUSH_SECONDS = 10


async def open_service(settings: Settings, clock: Clock | None = None) -> Service:
    """An embedded store folds its own log. A fleet leaves that to its workers."""
    async with AsyncExitStack() as stack:
        runtime = await open_runtime(settings, stack, clock)
        if not settings.is_fleet:
            await _start_processors(runtime, stack)
            await start_chores(runtime, stack)
        elif warning := rules_warning(runtime):  # Where chores run, they give it.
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
    if settings.is_fleet:
        _check_partitions(runtime)
        await runtime.schema.ensure(runtime.live.number)
        stack.push_async_callback(Job(runtime, "control", partial(follow_control, runtime)).stop)
    return runtime


async def open_stores(
    settings: Settings, stack: AsyncExitStack, master_key: MasterKey | None = None
) -> Stores:
    """The bare stores, in either mode. Nothing is written to the logs, and nothing runs."""
    if not settings.is_fleet:
        return await _embedded_stores(settings, stack, master_key)
    from afterlog.services.fleet_stores import fleet_stores  # Its clients are slow to import.

    return await fleet_stores(settings, master_key or await master_key_of(settings), stack)


async def master_key_of(settings: Settings) -> MasterKey:
    """Never makes one."""
    if command := settings.master_key_command:
        arguments = ["/bin/sh", "-c", command] if isinstance(command, str) else command
        fetched = FetchedKey(KeyCommand(arguments, settings.master_key_timeout_seconds))
        await fetched.fetch()
        return fetched
    if settings.master_key:
        return MasterKey.parse(settings.master_key.get_secret_value(), "the master_key setting")
    if settings.is_fleet and not settings.master_key_file:
        raise ConfigurationError(
            "A fleet needs one master key for all its processes: set AFTERLOG_MASTER_KEY, "
            "master_key_file or master_key_command. For a new store, make one with: "
            "openssl rand -base64 32"
        )
    return MasterKey.read(settings.master_key_file or Folder(settings.data.expanduser()).master_key)


async def _embedded_stores(
    settings: Settings, stack: AsyncExitStack, master_key: MasterKey | None
) -> Stores:
    folder = stack.enter_context(hold_folder(settings.data))
    is_new = not folder.log.exists()
    if not is_new and not folder.keys.exists():
        raise ConfigurationError(
            f"{folder.keys} is missing, and the log cannot be read without it. Put it back."
        )
    key_path = settings.master_key_file or folder.master_key
    if is_new and not (settings.master_key or settings.master_key_command or key_path.exists()):
        MasterKey.generate(key_path)
    master_key = master_key or await master_key_of(settings)
    if settings.master_key_command and folder.master_key.exists():
        logger.warning(
            "The master key comes from master_key_command, but %s is still on the disk. Delete "
            "it once the command no longer reads it, and no backup needs it.",
            folder.master_key,
        )
    key_file = open_key_file(folder.keys)
    stack.push_async_callback(key_file.close)
    log_file = open_log_file(folder.log)
    stack.push_async_callback(log_file.close)
    clickhouse = embedded_clickhouse(folder.projections)
    stack.push_async_callback(clickhouse.close)
    return Stores(
        mode="embedded",
        location=str(folder.path),
        master_key=master_key,
        events=SqliteLog(log_file, "events"),
        control=SqliteLog(log_file, "control"),
        keys=SqliteKeyStore(key_file),
        clickhouse=clickhouse,
        working=lambda store_id, generation: LocalWorkingMemory(),
    )


def _check_partitions(runtime: Runtime) -> None:
    created, found = runtime.control.created.partitions, runtime.stores.events.partitions
    if found != created:
        raise ConfigurationError(
            f"The store was created with {created} partitions, and its topic of events now has "
            f"{found}, which would part subjects from their history. Kafka cannot take partitions "
            "away: `afterlog export` the store, and `afterlog restore` it under a new kafka.prefix."
        )


async def _start_processors(runtime: Runtime, stack: AsyncExitStack) -> None:
    projection = LiveProjection(runtime, partition=0)
    await projection.projector()  # So that a store that cannot be projected fails to open.
    stack.push_async_callback(Job(runtime, "projection", projection.step).stop)
    stack.push_async_callback(projection.flush, _CLOSING_FLUSH_SECONDS)
    vectors = LiveVectors(runtime, lambda: [0])
    stack.push_async_callback(Job(runtime, "vectors", vectors.step).stop)
    readings = LiveReadings(runtime, lambda: [0])
    stack.push_async_callback(Job(runtime, "readings", readings.step).stop)
