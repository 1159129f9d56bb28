"""Fills an empty store from a backup, and applies the ledger before the store can be opened."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import replace
from itertools import groupby
from typing import Any

from afterlog.services.api.erasure import Reapplied
from afterlog.services.background import Job
from afterlog.services.backup.control_copy import ControlCopy
from afterlog.services.backup.frames import Frame, Kind, stored_key
from afterlog.services.backup.reading import Backup
from afterlog.services.backup.summary import check_signature
from afterlog.services.erasure.eraser import Eraser
from afterlog.services.erasure.ledger import CheckedLedger, ErasureLedger, check_ledger
from afterlog.services.erasure.purging import Purging
from afterlog.services.limits import split
from afterlog.services.processors import LiveProjection
from afterlog.services.progress import wait_for
from afterlog.services.reprocessing.building import Builder
from afterlog.services.retrieval.views import Views
from afterlog.services.runtime import Runtime, Stores
from afterlog.services.settings import Settings
from afterlog.services.wiring import master_key_of, open_stores
from afterlog.streams.control.events.erasure import HoldPlaced, RetentionPaused
from afterlog.streams.errors import ConflictError
from afterlog.streams.events import Actor
from afterlog.streams.log import Record
from afterlog.streams.signing import Signer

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
        await _copy(backup, stores, on_progress)
        runtime = await Runtime.open(settings, replace(stores, patience=math.inf))
        stack.callback(runtime.close)
        applied = await _apply(checked, runtime) if checked else Reapplied(erasures=0)
        if pause_retention or (checked and not checked.covers(taken_at)):
            paused = RetentionPaused(at=runtime.clock.now(), backup_taken_at=taken_at)
            await runtime.control.append(paused)
        await stores.control.append([await control.closing()])
    is_paused = runtime.control.erasures.awaits_ledger_from is not None
    return applied.model_copy(update={"retention_paused": is_paused})


async def _apply(ledger: CheckedLedger, runtime: Runtime) -> Reapplied:
    erasures = runtime.control.erasures
    keeper = ErasureLedger(runtime, Eraser(runtime, Views(runtime)))
    # Every hold here is the old store's, and did not stand in the way of its erasures.
    holds = {*erasures.holds, *(each.id for each in ledger.changes if isinstance(each, HoldPlaced))}
    if not keeper.new_erasures(ledger):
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
        steps = (projection.step() for projection in projections)
        for outcome in await asyncio.gather(*steps, return_exceptions=True):
            if outcome:
                raise outcome

    return step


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
