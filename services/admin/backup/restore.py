"""Fills an empty store from a backup, and applies the ledger before the store can be opened."""

import math
from collections.abc import Awaitable, Callable, Container, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from itertools import groupby
from typing import Any

from afterlog.api.erasure import Reapplied
from afterlog.api.ids import new_id
from afterlog.api.times import Clock
from afterlog.api.validation import split
from afterlog.errors import ConflictError
from afterlog.projections.stores.erasure_archive import ErasureTable
from afterlog.services.admin.backup.file_format import (
    Backup,
    Frame,
    Kind,
    Summary,
    check_signature,
    stored_key,
)
from afterlog.services.admin.backup.ledger import CheckedLedger, ErasureLedger, check_ledger
from afterlog.services.admin.reprocessing.build import Builder
from afterlog.services.core.background import Job
from afterlog.services.core.progress import wait_for
from afterlog.services.core.runtime import Runtime, Stores
from afterlog.services.core.settings import Settings
from afterlog.services.core.stores import master_key_of, open_stores
from afterlog.services.governance.erasure.erase import Eraser
from afterlog.services.governance.erasure.purge import Purging
from afterlog.services.processors import LiveProjection
from afterlog.services.views.reads import Reads
from afterlog.streams.concurrency import all_of
from afterlog.streams.control.erasure_log import ErasureLog
from afterlog.streams.control.events import (
    STORE_FORMAT,
    ErasureLogStarted,
    GenerationDropped,
    RestoreFinished,
    RestoreStarted,
    RetentionPaused,
)
from afterlog.streams.control.log import ControlLog
from afterlog.streams.crypto.ciphers import Signer
from afterlog.streams.crypto.master_key import MasterKey
from afterlog.streams.events import Actor
from afterlog.streams.log.port import Position, Record, Stored


class ControlCopy:
    def __init__(self, control: ControlLog, records: list[Record], summary: Summary) -> None:
        self.secret = control.secret
        self._control = control
        self._records = records
        self._summary = summary
        self._id = new_id()
        self._clock = Clock()

    @classmethod
    async def open(
        cls, records: list[Record], master: MasterKey, summary: Summary
    ) -> "ControlCopy":
        """Refuses a wrong master key, just as the store itself would."""
        control = await ControlLog.open(_ListLog(records), master, summary.partitions, Clock())
        return cls(control, records, summary)

    async def opening(self, partitions: int) -> list[Record]:
        """All that goes in before the events. The mark that the store is not whole comes early."""
        control, now, length = self._control, self._clock.now(), len(self._records)
        anew = {"partitions": partitions, "format": STORE_FORMAT}
        await control.append(control.created.model_copy(update=anew))
        await control.append(RestoreStarted(at=now, id=self._id))
        # Only the live generation's projections will be built.
        for state in list(control.state.generations.values()):
            if state.status in ("building", "kept"):
                await control.append(GenerationDropped(at=now, number=state.number))
        created, started, *drops = self._records[length:]
        return [created, started, *self._records[1:length], *drops]

    async def closing(self) -> Record:
        await self._control.append(
            RestoreFinished(
                at=self._clock.now(),
                id=self._id,
                taken_at=self._summary.taken_at,
                old_partitions=self._summary.partitions,
            )
        )
        return self._records[-1]


class _ListLog:
    """The log port on a list that stays the caller's."""

    partitions = 1

    def __init__(self, records: list[Record]) -> None:
        self._records = records

    async def append(self, records: Sequence[Record]) -> list[Position]:
        start = len(self._records)
        self._records += records
        return [Position(0, offset) for offset in range(start, len(self._records))]

    async def read(self, partition: int, start: int, limit: int) -> list[Stored]:
        some = self._records[start : start + limit]
        return [Stored(offset, *record) for offset, record in enumerate(some, start)]

    async def end(self, partition: int) -> int:
        return len(self._records)

    async def ends(self) -> list[int]:
        return [len(self._records)]

    async def wait(self, partition: int, offset: int, timeout: float) -> bool:
        return offset < len(self._records)


_BATCH_BYTES = 4 * 1024 * 1024
_BATCH_FRAMES = 5000


async def restore_store(
    backup: Backup,
    settings: Settings,
    on_progress: Callable[[int], None] = lambda done: None,
    *,
    ledger: dict[str, Any] | None = None,
    pause_retention: bool = False,
) -> Reapplied:
    """Nothing is created until the key and the ledger are known to fit.

    `on_progress` counts records and keys.
    """
    master_key = await master_key_of(settings)
    control = await ControlCopy.open(list(backup.control), master_key, backup.summary)
    check_signature(backup.end, backup.body_digest, control.secret)
    checked = None if ledger is None else check_ledger(ledger, Signer(control.secret).public_key)
    taken_at = backup.summary.taken_at
    async with AsyncExitStack() as stack:
        stores = await open_stores(settings, stack, master_key)
        await _require_empty(stores)
        opening = await control.opening(stores.events.partitions)
        positions = await stores.control.append(opening)
        if positions[0].offset != 0:
            raise ConflictError(
                f"Another process created a store in {stores.location} just now. Stop every "
                "server and worker, delete the topics, and restore again."
            )
        erasures = ErasureLog(stores.erasures, ErasureTable(stores.clickhouse), control.secret)
        await erasures.write_to_all(ErasureLogStarted(at=taken_at))
        await _copy(backup, stores, on_progress)
        runtime = await Runtime.open(settings, replace(stores, patience=math.inf))
        stack.callback(runtime.close)
        applied = (
            await _apply(checked.after(taken_at), runtime) if checked else Reapplied(erasures=0)
        )
        if pause_retention or (checked and not checked.covers(taken_at)):
            paused = RetentionPaused(at=runtime.clock.now(), backup_taken_at=taken_at)
            await runtime.control.append(paused)
        await stores.control.append([await control.closing()])
    is_paused = runtime.control.privacy.awaits_ledger_from is not None
    return applied.model_copy(update={"retention_paused": is_paused})


class _EveryHold:
    """Each is the old store's, and did not stand in the way of its erasures."""

    def __contains__(self, hold_id: object) -> bool:
        return True


async def _apply(ledger: CheckedLedger, runtime: Runtime) -> Reapplied:
    erasures = runtime.control.erasures
    reads = Reads(runtime)
    keeper = ErasureLedger(reads, Eraser(runtime, reads.views))
    holds: Container[str] = _EveryHold()
    if not await keeper.needs_projections(ledger):
        return await keeper.carry_out(ledger, Actor(), holds)

    async def unfinished() -> list[str]:
        return ["the purge"] if erasures.unfinished else []

    # An erasure must see the facts that it takes, lest an older value come back in their place.
    await Builder(runtime, Actor()).fill(runtime.live)
    async with AsyncExitStack() as jobs:
        jobs.push_async_callback(Job(runtime, "projection", _projections(runtime)).stop)
        applied = await keeper.carry_out(ledger, Actor(), holds)
        jobs.push_async_callback(Job(runtime, "purge", Purging(runtime).step).stop)
        await wait_for(runtime, unfinished)
    return applied


def _projections(runtime: Runtime) -> Callable[[], Awaitable[None]]:
    """One step of every partition, since no worker may run yet."""
    projections = [LiveProjection(runtime, p) for p in range(runtime.stores.events.partitions)]

    async def step() -> None:
        await all_of(projection.step() for projection in projections)

    return step


async def _require_empty(stores: Stores) -> None:
    if any([any(await log.ends()) for log in (stores.control, stores.erasures, stores.events)]):
        raise ConflictError(
            f"{stores.location} already holds a store, or part of one, and has not been touched. "
            "Restore into a new folder or under a new kafka.prefix, before any server or worker "
            "is started there."
        )
    if await stores.clickhouse.has_tables():
        raise ConflictError(
            "ClickHouse holds the tables of another store. Name a new clickhouse.database, or "
            "drop that one (embedded: delete the projections folder)."
        )


async def _copy(backup: Backup, stores: Stores, on_progress: Callable[[int], None]) -> None:
    """A subject's records keep their order, which is all that its chain and its facts rest on."""
    done = 0
    for kind, frames in groupby(backup.frames(), lambda frame: frame.kind):
        if kind not in (Kind.EVENT, Kind.ERASURE, Kind.KEY):
            continue
        for batch in split(frames, _size, _BATCH_BYTES, _BATCH_FRAMES):
            if kind is Kind.KEY:
                await stores.keys.put([stored_key(frame) for frame in batch])
            else:
                log = stores.events if kind is Kind.EVENT else stores.erasures
                await log.append([Record(frame.key, frame.value) for frame in batch])
            done += 0 if kind is Kind.ERASURE else len(batch)
            on_progress(done)


def _size(frame: Frame) -> int:
    return len(frame.key) + len(frame.value)
