"""Fills an empty store from a backup. Its projections then build themselves from the log."""

from collections.abc import Callable
from contextlib import AsyncExitStack
from itertools import groupby

from afterlog.services.backup.control_copy import ControlCopy
from afterlog.services.backup.frames import Frame, Kind, stored_key
from afterlog.services.backup.reading import Backup
from afterlog.services.backup.summary import check_signature
from afterlog.services.limits import split
from afterlog.services.runtime import Stores
from afterlog.services.settings import Settings
from afterlog.services.wiring import master_key_of, open_stores
from afterlog.streams.errors import ConflictError
from afterlog.streams.log import Record

_BATCH_BYTES = 4 * 1024 * 1024
_BATCH_FRAMES = 5000


async def restore_store(
    backup: Backup, settings: Settings, on_progress: Callable[[int], None] = lambda done: None
) -> None:
    """Nothing is created until the key is known to fit. `on_progress` counts records and keys."""
    control = await ControlCopy.open(list(backup.control), master_key_of(settings), backup.summary)
    check_signature(backup.end, backup.body_digest, control.secret)
    async with AsyncExitStack() as stack:
        stores = await open_stores(settings, stack)
        await _require_empty(stores)
        opening = await control.opening(stores.events.partitions)
        positions = await stores.control.append(opening)
        if positions[0].offset != 0:
            raise ConflictError(
                f"Another process created a store in {stores.location} just now. Stop every "
                "server and worker, delete the topics, and restore again."
            )
        await _copy(backup, stores, on_progress)
        await stores.control.append([await control.closing()])


async def _require_empty(stores: Stores) -> None:
    log = stores.events
    ends = [await stores.control.end(0), *[await log.end(p) for p in range(log.partitions)]]
    if any(ends):
        raise ConflictError(
            f"{stores.location} already holds a store, or part of one, and has not been touched. "
            "Restore into a new folder or under a new kafka.prefix, before any server or worker "
            "is started there."
        )
    if await stores.clickhouse.select("SHOW TABLES"):
        raise ConflictError(
            "ClickHouse holds the tables of another store. Name a new clickhouse.database, or "
            "drop that one (embedded: delete the projections folder)."
        )


async def _copy(backup: Backup, stores: Stores, on_progress: Callable[[int], None]) -> None:
    """A subject's records keep their order, which is all that its chain and its facts rest on."""
    done = 0
    for kind, frames in groupby(backup.frames(), lambda frame: frame.kind):
        if kind not in (Kind.EVENT, Kind.KEY):
            continue
        for batch in split(frames, _size, _BATCH_BYTES, _BATCH_FRAMES):
            if kind is Kind.EVENT:
                await stores.events.append([Record(frame.key, frame.value) for frame in batch])
            else:
                await stores.keys.put([stored_key(frame) for frame in batch])
            done += len(batch)
            on_progress(done)


def _size(frame: Frame) -> int:
    return len(frame.key) + len(frame.value)
