"""The `corrections` calls.

A correction is in the control log before it touches any subject, and is marked finished only after
the last. What it logs for a subject follows from that first event alone, and a repeat of it is
dropped by the fold. So after a crash at any point, running it again from the start is right.
"""

from dataclasses import replace

from afterlog.api import corrections as api
from afterlog.api.corrections import Correction, Counts
from afterlog.api.ids import derived_id
from afterlog.api.times import to_micros
from afterlog.errors import ConflictError, NotFoundError
from afterlog.projections.rows import Statement
from afterlog.projections.stores.clickhouse.queries import filters
from afterlog.services.core.dispatch import Caller, Stamp, stamp
from afterlog.services.features.tenant_wide.correction_report import Reporter
from afterlog.services.features.tenant_wide.correction_scope import CorrectionScope
from afterlog.services.features.tenant_wide.snapshot import TenantSnapshot
from afterlog.services.views.reads import Reads
from afterlog.streams.control import events as steps
from afterlog.streams.control.events import (
    ControlEvent,
    CorrectionFinished,
    CorrectionStarted,
    UndoFinished,
    UndoStarted,
)
from afterlog.streams.events import Actor

_PREFIX = "al_c"


class CorrectionStates:
    def __init__(self) -> None:
        self._corrections: dict[str, Correction] = {}
        self._tenants: dict[str, str] = {}

    def get(self, tenant: str, correction_id: str) -> Correction | None:
        mine = self._tenants.get(correction_id) == tenant
        return self._corrections[correction_id] if mine else None

    def of(self, tenant: str) -> list[Correction]:
        """Newest first."""
        ids = (each for each, owner in reversed(self._tenants.items()) if owner == tenant)
        return [self._corrections[each] for each in ids]

    def apply(self, event: ControlEvent) -> None:
        """Two nodes may log the same step, and the first counts."""
        match event:
            case CorrectionStarted() if event.id not in self._tenants:
                self._tenants[event.id] = event.tenant
                self._corrections[event.id] = Correction(
                    id=event.id,
                    state="applying",
                    selection=event.selection,
                    reason=event.reason,
                    actor=event.actor,
                    started_at=event.at,
                )
            case CorrectionFinished() if self._is(event.id, "applying"):
                counts = Counts(**event.counts)
                self._update(event.id, state="applied", finished_at=event.at, counts=counts)
            case UndoStarted() if self._is(event.id, "applying", "applied"):
                self._update(event.id, state="undoing", undone_by=event.actor)
            case UndoFinished() if self._is(event.id, "undoing"):
                self._update(event.id, state="undone", undone_at=event.at)

    def _is(self, correction_id: str, *states: str) -> bool:
        correction = self._corrections.get(correction_id)
        return correction is not None and correction.state in states

    def _update(self, correction_id: str, **changes: object) -> None:
        correction = self._corrections[correction_id]
        self._corrections[correction_id] = correction.model_copy(update=changes)


class Corrections:
    def __init__(self, reads: Reads) -> None:
        self._reads = reads
        self._runtime = reads.runtime
        self._control = reads.runtime.control
        self._states = self._control.fold_into(CorrectionStates())

    async def retract(self, call: api.RetractInBulk, caller: Caller) -> api.CorrectionReport:
        if call.dry_run:
            return await self._dry_run(call, caller)
        asked_at = self._runtime.clock.now()
        correction_id = await self._start(call, caller)
        if self._named(correction_id, caller).state == "applying":
            await self._apply(correction_id, caller, caller.actor(call.actor))
        report = await self.report(api.ReportCorrection(id=correction_id, limit=call.limit), caller)
        if report.started_at < asked_at and await self._has_missed_writes(report, caller):
            warning = (
                f"This finished the correction that began at {report.started_at.isoformat()}. "
                "What has been written since then still stands: retract again to take it too."
            )
            return report.model_copy(update={"warnings": [warning]})
        return report

    async def undo(self, call: api.UndoCorrection, caller: Caller) -> api.Correction:
        await self._control.refresh()
        if self._named(call.id, caller).state != "undone":
            await self._control.append(steps.UndoStarted(id=call.id, **self._stamp(call, caller)))
            await self._lift(call.id, caller)
            await self._control.append(steps.UndoFinished(id=call.id, **self._stamp(call, caller)))
        return self._named(call.id, caller)

    async def report(self, call: api.ReportCorrection, caller: Caller) -> api.CorrectionReport:
        snapshot = await TenantSnapshot(self._reads, caller).open()
        correction = self._named(call.id, caller)
        return await Reporter(snapshot, correction).page(call.limit, call.cursor, correction.counts)

    async def list(self, call: api.ListCorrections, caller: Caller) -> api.CorrectionList:
        await self._control.refresh()
        return api.CorrectionList(items=self._states.of(caller.tenant))

    async def finish(self, started: CorrectionStarted) -> None:
        """Carries out one that a ledger has brought, or its undoing."""
        caller = Caller(started.tenant)
        correction = self._named(started.id, caller)
        if correction.state == "applying":
            await self._apply(started.id, caller, started.actor)
        elif correction.state == "undoing":
            await self._lift(started.id, caller)
            now, actor = self._runtime.clock.now(), correction.undone_by or Actor()
            await self._control.append(steps.UndoFinished(id=started.id, at=now, actor=actor))

    async def _dry_run(self, call: api.RetractInBulk, caller: Caller) -> api.CorrectionReport:
        correction = api.Correction(
            id=None,
            state="dry-run",
            selection=call.selection,
            reason=call.reason,
            actor=caller.actor(call.actor),
            started_at=self._runtime.clock.now(),
        )
        counts = None if call.cursor else await self._count(correction, caller)
        snapshot = await TenantSnapshot(self._reads, caller).open()
        return await Reporter(snapshot, correction).page(call.limit, call.cursor, counts)

    async def _start(self, call: api.RetractInBulk, caller: Caller) -> str:
        """Gives the id of the correction that this is a retry of, or else of a new one."""
        await self._control.refresh()
        own_id = derived_id(_PREFIX, caller.tenant, call.write_id)
        if first_try := self._states.get(caller.tenant, own_id):
            if first_try.selection != call.selection:
                raise ConflictError("This write_id was used for another correction. Use a new one.")
            return own_id
        for earlier in self._states.of(caller.tenant):
            if earlier.id and earlier.selection == call.selection and _leaves_nothing_new(earlier):
                return earlier.id
        started = steps.CorrectionStarted(
            id=own_id,
            tenant=caller.tenant,
            selection=call.selection,
            reason=call.reason,
            **self._stamp(call, caller),
        )
        await self._control.append(started)
        return own_id

    async def _apply(self, correction_id: str, caller: Caller, actor: Actor) -> None:
        correction = self._named(correction_id, caller)
        async for events in CorrectionScope(correction).applying(
            await TenantSnapshot(self._reads, caller).open()
        ):
            if events:
                await self._runtime.journal.append(events)
            if self._named(correction_id, caller).undone_by:
                # An undo has overtaken this, and may have missed the last batch.
                await self._lift(correction_id, caller)
                return
        counts = (await self._count(correction, caller)).model_dump()
        now = self._runtime.clock.now()
        await self._control.append(
            steps.CorrectionFinished(id=correction_id, counts=counts, at=now, actor=actor)
        )

    async def _lift(self, correction_id: str, caller: Caller) -> None:
        correction = self._named(correction_id, caller)
        snapshot, actor = (
            await TenantSnapshot(self._reads, caller).open(),
            correction.undone_by or Actor(),
        )
        async for events in CorrectionScope(correction).lifting(snapshot, actor):
            if events:
                await self._runtime.journal.append(events)

    async def _has_missed_writes(self, correction: api.Correction, caller: Caller) -> bool:
        started_us, now_us = to_micros(correction.started_at), self._runtime.clock.micros()
        missed = filters.missed_by(correction.selection, started_us, now_us)
        snapshot = await TenantSnapshot(self._reads, caller).open()
        return bool(await snapshot.stored.subjects(Statement, missed, "", 1))

    async def _count(self, correction: api.Correction, caller: Caller) -> api.Counts:
        """Facts that are withheld from the caller are corrected too, and so they are counted."""
        snapshot = await TenantSnapshot(self._reads, replace(caller, role="operator")).open()
        return await Reporter(snapshot, correction).counts()

    def _named(self, correction_id: str, caller: Caller) -> api.Correction:
        correction = self._states.get(caller.tenant, correction_id)
        if correction is None:
            raise NotFoundError(
                "This tenant has no such correction. See them with: afterlog corrections list"
            )
        return correction

    def _stamp(self, call: api.RetractInBulk | api.UndoCorrection, caller: Caller) -> Stamp:
        return stamp(self._runtime, call, caller)


def _leaves_nothing_new(earlier: api.Correction) -> bool:
    """Whether the same selection again could only repeat it. A second would outlast its undo.

    A rule may have read more since, if there has been a reprocess.
    """
    until, rule = earlier.selection.until, earlier.selection.rule
    closed = until is not None and until <= earlier.started_at and rule is None
    return earlier.state == "applying" or (earlier.state == "applied" and closed)
