"""Erases the sessions that are past their tenant's age."""

import asyncio

from afterlog.api.erasure import ApplyRetention, Resumed, ResumeRetention, RetentionApplied
from afterlog.api.ids import new_id
from afterlog.api.times import DAY_US
from afterlog.errors import ConflictError
from afterlog.projections.stores.clickhouse.purge import Purge
from afterlog.projections.stores.clickhouse.queries.erasure import expired_sessions
from afterlog.services.core.dispatch import Caller, stamp
from afterlog.services.core.progress import until_flushed
from afterlog.services.core.runtime import Runtime
from afterlog.services.governance.erasure.erase import Eraser, Order
from afterlog.services.governance.erasure.scope import AFTERTHOUGHTS
from afterlog.streams.control.events import RetentionResumed
from afterlog.streams.events import Actor

_EVERY_SECONDS = 3600
_FIRST_AFTER_SECONDS = 10
"""Soon after a start, since an embedded store may never stay open for an hour."""


def pause_warning(runtime: Runtime) -> str | None:
    if runtime.control.erasures.awaits_ledger_from is None:
        return None
    return (
        "Retention is paused, since this store was restored without the legal holds that came "
        "after its backup. Run `afterlog privacy reapply` with a later ledger, or place those "
        "holds again and run `afterlog privacy resume-retention`."
    )


class Retention:
    def __init__(self, runtime: Runtime, eraser: Eraser) -> None:
        self._runtime = runtime
        self._eraser = eraser
        self._pause = _FIRST_AFTER_SECONDS

    async def apply_now(self, call: ApplyRetention, caller: Caller) -> RetentionApplied:
        await self._runtime.control.refresh()
        if caller.tenant not in self._runtime.control.erasures.retention_days:
            raise ConflictError("This tenant keeps sessions for ever. Set a retention first.")
        if not call.dry_run and (warning := pause_warning(self._runtime)):
            raise ConflictError(warning)
        return await self._apply(caller.tenant, caller.actor(call.actor), call.dry_run)

    async def resume(self, call: ResumeRetention, caller: Caller) -> Resumed:
        await self._runtime.control.refresh()
        if was_paused := pause_warning(self._runtime) is not None:
            await self._runtime.control.append(
                RetentionResumed(**stamp(self._runtime, call, caller))
            )
        return Resumed(was_paused=was_paused)

    async def step(self) -> None:
        await asyncio.sleep(self._pause)
        await self._runtime.control.refresh()
        if pause_warning(self._runtime):
            return
        for tenant in list(self._runtime.control.erasures.retention_days):
            await self._apply(tenant, Actor(agent="afterlog-retention"), dry_run=False)
        self._pause = _EVERY_SECONDS

    async def _apply(self, tenant: str, actor: Actor, dry_run: bool) -> RetentionApplied:
        erasures = self._runtime.control.erasures
        await until_flushed(self._runtime)
        # What is erased and not yet purged must not be found again.
        purge = Purge(self._runtime.stores.clickhouse, self._runtime.schema)
        await purge.block(list(erasures.unfinished.values()), erasures)
        sessions = subjects = held = 0
        after = ""
        while (cutoff_us := self._cutoff_us(tenant)) is not None and (
            expired := await expired_sessions(
                self._runtime.live.tables, tenant, cutoff_us, AFTERTHOUGHTS, after
            )
        ):
            for (subject_hash, subject), some in expired.items():
                after = subject_hash
                if await self._eraser.hold_on(tenant, subject_hash):
                    held += len(some)
                    continue
                if not dry_run:
                    order = Order(tenant, subject, actor, new_id(), "retention")
                    await self._eraser.erase_idle(order, some, cutoff_us)
                sessions, subjects = sessions + len(some), subjects + 1
        return RetentionApplied(sessions=sessions, subjects=subjects, held=held)

    def _cutoff_us(self, tenant: str) -> int | None:
        days = self._runtime.control.erasures.retention_days.get(tenant)
        return None if days is None else self._runtime.clock.micros() - days * DAY_US
