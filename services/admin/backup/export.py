"""Streams a store's logs and keys, as they stood at one moment, while traffic goes on."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from datetime import datetime
from typing import NamedTuple

from afterlog.api.ids import new_id
from afterlog.api.times import Clock
from afterlog.errors import ConfigurationError, NotFoundError
from afterlog.projections.stores.erasure_archive import ErasureTable
from afterlog.services.admin.backup.file_format import (
    MAGIC,
    Frame,
    FrameWriter,
    Kind,
    Summary,
    end_frame,
    key_frame,
)
from afterlog.services.core.runtime import Stores
from afterlog.streams.control.erasure_log import ErasureLog
from afterlog.streams.control.events import (
    BackupStarted,
    ControlEvent,
    ErasureRequested,
    RestoreFinished,
    RestoreStarted,
)
from afterlog.streams.control.log import ControlLog
from afterlog.streams.events import Actor
from afterlog.streams.log.port import scan


class _Restores:
    def __init__(self) -> None:
        self.unfinished: set[str] = set()

    def apply(self, event: ControlEvent) -> None:
        if isinstance(event, RestoreStarted):
            self.unfinished.add(event.id)
        elif isinstance(event, RestoreFinished):
            self.unfinished.discard(event.id)


def require_whole(control: ControlLog) -> None:
    if control.fold_into(_Restores()).unfinished:
        raise ConfigurationError(
            "This store is only part of a backup: its restore is still running, or was cut short. "
            "If cut short, delete the folder, or the topics and the database, and restore again."
        )


_TRIES_FOR_A_STILL_CONTROL_LOG = 10


class _Cut(NamedTuple):
    at: datetime
    control_end: int
    erasure_ends: list[int]
    ends: list[int]


async def export_store(stores: Stores, actor: Actor | None = None) -> AsyncIterator[bytes]:
    """Whatever would stop an export from starting is raised here, before the first byte.

    `actor` is who asks for it, for the audit trail.
    """
    if not await stores.control.end(0):
        raise NotFoundError(f"There is no store in {stores.location}.")
    clock = Clock()
    control = await ControlLog.open(
        stores.control, stores.master_key, stores.events.partitions, clock
    )
    require_whole(control)
    await control.append(BackupStarted(at=clock.now(), actor=actor or Actor(), id=new_id("al_a")))
    return _chunks(stores, control, await _cut(stores, clock))


async def _cut(stores: Stores, clock: Clock) -> _Cut:
    """If the other logs will not keep still, they are the later, as events refer to them."""

    async def others() -> tuple[int, list[int]]:
        return await stores.control.end(0), await stores.erasures.ends()

    after = await others()
    for _ in range(_TRIES_FOR_A_STILL_CONTROL_LOG):
        at, before, ends = clock.now(), after, await stores.events.ends()
        if (after := await others()) == before:
            break
    return _Cut(at, *after, ends)


async def _erasure_frames(
    stores: Stores, control: ControlLog, cut: _Cut
) -> AsyncIterator[list[Frame]]:
    """Only what took effect, since offsets, by which a request is void, do not survive."""
    erasures = ErasureLog(stores.erasures, ErasureTable(stores.clickhouse), control.secret)
    for partition, end in enumerate(cut.erasure_ends):
        async for logged in erasures.scan(partition, end):
            yield [
                Frame(Kind.ERASURE, *erasures.record(subject_hash, _unchecked(event)))
                for subject_hash, _, event in logged
            ]


def _unchecked(event: ControlEvent) -> ControlEvent:
    is_request = isinstance(event, ErasureRequested)
    return event.model_copy(update={"checked": None}) if is_request else event


async def _chunks(stores: Stores, control: ControlLog, cut: _Cut) -> AsyncIterator[bytes]:
    writer, counts, destroyed = FrameWriter(), Counter[Kind](), 0
    yield MAGIC
    logs = [(Kind.CONTROL, stores.control, 0, cut.control_end)]
    logs += [(Kind.EVENT, stores.events, *place) for place in enumerate(cut.ends)]
    for kind, log, partition, end in logs:
        async for records in scan(log, partition, 0, end):
            counts[kind] += len(records)
            yield writer.encode(Frame(kind, record.key, record.value) for record in records)
            await asyncio.sleep(0)  # An embedded log is read without ever yielding to others.
    async for frames in _erasure_frames(stores, control, cut):
        yield writer.encode(frames)
        await asyncio.sleep(0)
    # Keys come last: each is durable before its events are, so none can be missing.
    async for keys in stores.keys.scan():
        counts[Kind.KEY] += len(keys)
        destroyed += sum(key.wrapped is None for key in keys)
        yield writer.encode(map(key_frame, keys))
        await asyncio.sleep(0)
    summary = Summary(
        store=control.created.id,
        taken_at=cut.at,
        partitions=len(cut.ends),
        control_records=counts[Kind.CONTROL],
        records=counts[Kind.EVENT],
        keys=counts[Kind.KEY] - destroyed,
        destroyed_keys=destroyed,
    )
    yield writer.encode([end_frame(summary, writer.digest(), control.secret)])
    yield writer.digest()
