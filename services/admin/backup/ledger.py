"""The ledger: a signed list of what a restored backup must not undo.

It holds the erasures, what was taken back, and every change to who may do or see what: legal holds,
retention, opt-outs, tenants, API keys, withheld classes, required receipts and default includes.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

import orjson

from afterlog.api.erasure import GetLedger, Ledger, Reapplied, Reapply
from afterlog.errors import ConflictError, InvalidInputError, NewerFormatError
from afterlog.services.admin.backup import reversals
from afterlog.services.admin.backup.reversals import Reversal
from afterlog.services.core.dispatch import Caller
from afterlog.services.features.tenant_wide.corrections import Corrections
from afterlog.services.governance.erasure.erase import Eraser
from afterlog.services.views.reads import Reads
from afterlog.streams.control.events import (
    ApiKeyCreated,
    ApiKeyRevoked,
    ClassReleased,
    ClassWithheld,
    ControlEvent,
    CorrectionStarted,
    DefaultIncludesSet,
    ErasureRequested,
    HoldPlaced,
    HoldReleased,
    OptOutSet,
    ReceiptsRequiredSet,
    RetentionResumed,
    RetentionSet,
    TenantCreated,
    TenantRevoked,
    UndoStarted,
)
from afterlog.streams.crypto.ciphers import is_signed
from afterlog.streams.events import Actor, decode

_TYPE = "afterlog-erasure-ledger"
_FORMAT = 2

_CARRIED = (
    *(HoldPlaced, HoldReleased, RetentionSet, OptOutSet),
    *(TenantCreated, TenantRevoked, ApiKeyCreated, ApiKeyRevoked),
    *(ClassWithheld, ClassReleased, ReceiptsRequiredSet, DefaultIncludesSet),
    *(CorrectionStarted, UndoStarted),
)
_CLOCK_SKEW = timedelta(hours=1)


@dataclass(frozen=True, slots=True)
class CheckedLedger:
    at: datetime
    erasures: list[ErasureRequested]
    changes: list[ControlEvent]
    """In the order of the log."""
    reversals: list[Reversal]
    has_every_hold: bool
    """Not if it has format 1, or comes from a store that was itself waiting for a ledger."""

    def covers(self, backup_taken_at: datetime) -> bool:
        return self.has_every_hold and self.at >= backup_taken_at

    def after(self, backup_taken_at: datetime) -> "CheckedLedger":
        """Without the reversals that the backup is sure to have, since each costs a look."""
        since = backup_taken_at - _CLOCK_SKEW
        return replace(self, reversals=[each for each in self.reversals if each.at >= since])


def check_ledger(ledger: dict[str, Any], public_key: str) -> CheckedLedger:
    if ledger.get("type") != _TYPE or not is_signed(ledger, public_key):
        raise InvalidInputError("ledger is not a ledger of erasures signed by this store")
    if ledger["format"] > _FORMAT:
        raise NewerFormatError("The ledger is from a later release of Afterlog. Upgrade.")
    at = datetime.fromisoformat(ledger["at"])
    erasures = [ErasureRequested.model_validate(each) for each in ledger["erasures"]]
    changes: list[ControlEvent]
    if ledger["format"] == 1:
        changes = [OptOutSet(at=at, subject_hash=h, opted_out=True) for h in ledger["opted_out"]]
        return CheckedLedger(at, erasures, changes, [], has_every_hold=False)
    changes = [
        decode(ControlEvent, each["type"], each["version"], orjson.dumps(each["event"]))
        for each in ledger["changes"]
    ]
    taken_back = [Reversal.model_validate(each) for each in ledger["reversals"]]
    return CheckedLedger(at, erasures, changes, taken_back, ledger["has_every_hold"])


class ErasureLedger:
    def __init__(self, reads: Reads, eraser: Eraser) -> None:
        self._eraser = eraser
        self._link_groups = reads.link_groups
        self._corrections = Corrections(reads)
        self._runtime = runtime = reads.runtime
        self._erasures = runtime.control.erasures
        self._changes: list[ControlEvent] = []
        runtime.control.fold_into(self)

    def apply(self, event: ControlEvent) -> None:
        if isinstance(event, _CARRIED):
            self._changes.append(event)

    async def ledger(self, call: GetLedger, caller: Caller) -> Ledger:
        at = self._runtime.clock.now()  # First, so that it has all that came before.
        taken_back = await reversals.reversals_in(self._runtime)
        await self._runtime.control.refresh()
        places = {job_id: place for place, job_id in enumerate(self._erasures.jobs)}
        requests = [r for each in self._erasures.requests.values() for r in each]
        requests.sort(key=lambda request: places[request.erased.id])
        ledger = {
            "type": _TYPE,
            "format": _FORMAT,
            "at": at,
            "erasures": [request.model_dump(mode="json") for request in requests],
            "changes": [
                {"type": each.type, "version": each.version, "event": orjson.loads(each.encode())}
                for each in self._changes
            ],
            "reversals": [r.model_dump(mode="json", exclude_defaults=True) for r in taken_back],
            "has_every_hold": self._erasures.awaits_ledger_from is None,
        }
        return Ledger(ledger=self._runtime.signer.sign(ledger))

    async def reapply(self, call: Reapply, caller: Caller) -> Reapplied:
        ledger = check_ledger(call.ledger, self._runtime.signer.public_key)
        # The store that made the erasures had those holds, and they did not stand in the way.
        holds = {each.id for each in ledger.changes if isinstance(each, HoldPlaced)}
        return await self.carry_out(ledger, caller.actor(call.actor), despite=holds)

    async def carry_out(
        self, ledger: CheckedLedger, actor: Actor, despite: Collection[str]
    ) -> Reapplied:
        """A backup's keys and ids are those of the store that it was taken from.

        The changes go first, so that keys are revoked and holds in force while the erasures run.
        """
        control = self._runtime.control
        await control.refresh()
        if changes := self._lacking(ledger):
            await control.append(*changes)
        awaited = self._erasures.awaits_ledger_from
        if awaited and ledger.covers(awaited):
            await control.append(RetentionResumed(at=self._runtime.clock.now(), actor=actor))
        new = self._new_erasures(ledger)
        held: list[ErasureRequested] = []
        for parts in new:
            try:
                await self._eraser.repeat(parts, despite)
            except ConflictError:
                held.append(parts[0])
        # Only now, or a retraction could seal an erased value under a new key.
        repeated = await reversals.repeat(self._runtime, self._link_groups, ledger.reversals)
        for change in ledger.changes:
            if isinstance(change, CorrectionStarted):
                await self._corrections.finish(change)
        if held:
            raise await self._conflict(held, len(new), despite)
        paused = self._erasures.awaits_ledger_from is not None
        changed = len(changes) + repeated
        return Reapplied(erasures=len(new), changes=changed, retention_paused=paused)

    def needs_projections(self, ledger: CheckedLedger) -> bool:
        """Whether applying it reads any subject's memory."""
        corrects = any(isinstance(each, CorrectionStarted) for each in ledger.changes)
        return bool(self._new_erasures(ledger) or ledger.reversals or corrects)

    def _new_erasures(self, ledger: CheckedLedger) -> list[list[ErasureRequested]]:
        """Each with its parts."""
        new = defaultdict(list)
        for request in ledger.erasures:
            if request.erased.id not in self._erasures.jobs:
                new[request.erased.id].append(request)
        return list(new.values())

    def _lacking(self, ledger: CheckedLedger) -> list[ControlEvent]:
        """Not those that this store has, nor those that it has itself overruled since."""
        theirs = set(map(_identity, ledger.changes))
        ours = set(map(_identity, self._changes))
        decided = {
            setting: event.at
            for event in self._changes
            if _identity(event) not in theirs and (setting := _setting_of(event))
        }
        return [
            event
            for event in ledger.changes
            if _identity(event) not in ours
            and decided.get(_setting_of(event), event.at) <= event.at
        ]

    async def _conflict(
        self, held: list[ErasureRequested], total: int, despite: Collection[str]
    ) -> ConflictError:
        holds = {
            hold.id: f"legal hold {hold.id} ({hold.reason})"
            for whose in dict.fromkeys((r.tenant, r.erased.subject_hash) for r in held)
            for hold in await self._eraser.holds_on(*whose)
            if hold.id not in despite
        }
        return ConflictError(
            f"{len(held)} of {total} erasures could not be applied, because of "
            f"{', '.join(holds.values()) or 'a legal hold'}. The rest of the ledger was. "
            "An admin must release the holds, and then reapply the ledger."
        )


def _identity(event: ControlEvent) -> tuple[str, bytes]:
    return event.type, event.encode()


def _setting_of(event: ControlEvent) -> tuple[str, ...]:
    """What it sets, if a later event can set that again. A hold or a revocation always counts."""
    match event:
        case OptOutSet():
            return event.type, event.subject_hash
        case RetentionSet() | ReceiptsRequiredSet() | DefaultIncludesSet():
            return event.type, event.tenant
        case ClassWithheld():
            return "class", event.tenant, event.definition.name
        case ClassReleased():
            return "class", event.tenant, event.name
    return ()
