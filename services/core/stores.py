"""Opens the stores that the settings name, embedded or on a fleet."""

import logging
from contextlib import AsyncExitStack

from afterlog.errors import ConfigurationError
from afterlog.projections.stores.clickhouse.connections import embedded_clickhouse
from afterlog.projections.stores.working_memory.local import LocalWorkingMemory
from afterlog.services.core.folder import Folder, hold_folder
from afterlog.services.core.runtime import Stores
from afterlog.services.core.settings import Settings
from afterlog.streams.crypto.master_key import FetchedKey, KeyCommand, MasterKey
from afterlog.streams.log.sqlite import SqliteKeyStore, SqliteLog, open_key_file, open_log_file

logger = logging.getLogger("afterlog")


async def open_stores(
    settings: Settings, stack: AsyncExitStack, master_key: MasterKey | None = None
) -> Stores:
    """The bare stores, in either mode. Nothing is written to the logs, and nothing runs."""
    if not settings.is_fleet:
        return await _embedded_stores(settings, stack, master_key)
    from afterlog.services.core.fleet_stores import fleet_stores  # Its clients are slow to import.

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
        erasures=SqliteLog(log_file, "erasures"),
        keys=SqliteKeyStore(key_file),
        clickhouse=clickhouse,
        working=lambda store_id, generation: LocalWorkingMemory(),
    )
