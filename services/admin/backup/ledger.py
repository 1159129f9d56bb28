"""The ledger: a signed list of what a restored backup must not undo.

It holds the erasures, what was taken back, and every change to who may do or see what: legal holds,
retention, opt-outs, tenants, API keys, withheld classes, required receipts and default includes.
"""

import heapq
from collections import defaultdict
from collections.abc import Container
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
from afterlog.streams.control.upgrade import wholes_of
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
        self._privacy = runtime.control.privacy
        self._changes: list[ControlEvent] = []
        """Those of the control log."""
        runtime.control.fold_into(self)

    def apply(self, event: ControlEvent) -> None:
        if isinstance(event, _CARRIED):
            self._changes.append(event)

    async def ledger(self, call: GetLedger, caller: Caller) -> Ledger:
        at = self._runtime.clock.now()  # First, so that it has all that came before.
        taken_back = await reversals.reversals_in(self._runtime)
        await self._runtime.control.refresh()
        requests, changes = await self._logged()
        ledger = {
            "type": _TYPE,
            "format": _FORMAT,
            "at": at,
            "erasures": [request.model_dump(mode="json") for request in requests],
            "changes": [
                {"type": each.type, "version": each.version, "event": orjson.loads(each.encode())}
                for each in changes
            ],
            "reversals": [r.model_dump(mode="json", exclude_defaults=True) for r in taken_back],
            "has_every_hold": self._privacy.awaits_ledger_from is None,
        }
        return Ledger(ledger=self._runtime.signer.sign(ledger))

    async def reapply(self, call: Reapply, caller: Caller) -> Reapplied:
        ledger = check_ledger(call.ledger, self._runtime.signer.public_key)
        # The store that made the erasures had those holds, and they did not stand in the way.
        holds = {each.id for each in ledger.changes if isinstance(each, HoldPlaced)}
        return await self.carry_out(ledger, caller.actor(call.actor), despite=holds)

    async def carry_out(
        self, ledger: CheckedLedger, actor: Actor, despite: Container[str]
    ) -> Reapplied:
        """A backup's keys and ids are those of the store that it was taken from.

        The changes go first, so that keys are revoked and holds in force while the erasures run.
        """
        control = self._runtime.control
        await control.refresh()
        changes = _lacking(ledger, (await self._logged(with_requests=False))[1])
        await self._change(changes, ledger)
        awaited = self._privacy.awaits_ledger_from
        if awaited and ledger.covers(awaited):
            await control.append(RetentionResumed(at=self._runtime.clock.now(), actor=actor))
        new = await self._new_erasures(ledger)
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
        paused = self._privacy.awaits_ledger_from is not None
        changed = len(changes) + repeated
        return Reapplied(erasures=len(new), changes=changed, retention_paused=paused)

    async def needs_projections(self, ledger: CheckedLedger) -> bool:
        """Whether applying it reads any subject's memory."""
        corrects = any(isinstance(each, CorrectionStarted) for each in ledger.changes)
        return bool(await self._new_erasures(ledger) or ledger.reversals or corrects)

    async def _logged(
        self, with_requests: bool = True
    ) -> tuple[list[ErasureRequested], list[ControlEvent]]:
        """Each once. One subject's are in the order of its log."""
        partitions, changes = [], list(self._changes)
        for partition, end in enumerate(self._erasures.offsets):
            requests: dict[tuple[str, int], ErasureRequested] = {}
            async for logged in self._erasures.scan(partition, end):
                for _, _, event in logged:
                    if isinstance(event, _CARRIED):
                        changes.append(event)
                    elif isinstance(event, ErasureRequested) and with_requests:
                        requests.setdefault((event.erased.id, event.erased.part), event)
            partitions.append(requests.values())
        merged = heapq.merge(*partitions, key=lambda request: request.at)
        return list(merged), list({_identity(each): each for each in changes}.values())

    async def _change(self, changes: list[ControlEvent], ledger: CheckedLedger) -> None:
        """Puts each in the log that it belongs in."""
        control = self._runtime.control
        holds = {each.id: each for each in ledger.changes if isinstance(each, HoldPlaced)}
        shared: list[ControlEvent] = []
        own: list[tuple[str, ControlEvent]] = []
        for event in changes:
            whose = holds.get(event.id) if isinstance(event, HoldReleased) else event
            if isinstance(whose, HoldPlaced | OptOutSet) and whose.subject_hash:
                own.append((whose.subject_hash, event))
            else:
                shared.append(event)
        await control.append(*shared)
        await control.append_for(own)
        for hold in (each for each in shared if isinstance(each, HoldPlaced)):
            await self._erasures.write_to_all(hold)

    async def _new_erasures(self, ledger: CheckedLedger) -> list[list[ErasureRequested]]:
        """Each with its parts."""
        histories = await self._erasures.of(each.erased.subject_hash for each in ledger.erasures)
        new, wholes = defaultdict(list), wholes_of(ledger.erasures)
        for request in ledger.erasures:
            if (job_id := request.erased.id) not in histories[request.erased.subject_hash].jobs:
                new[job_id].append(request.model_copy(update={"part_of": wholes.get(job_id)}))
        return list(new.values())

    async def _conflict(
        self, held: list[ErasureRequested], total: int, despite: Container[str]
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


def _lacking(ledger: CheckedLedger, own: list[ControlEvent]) -> list[ControlEvent]:
    """Not those that this store has, nor those that it has itself overruled since."""
    theirs, ours = set(map(_identity, ledger.changes)), set(map(_identity, own))
    decided = {
        setting: event.at
        for event in own
        if _identity(event) not in theirs and (setting := _setting_of(event))
    }
    return [
        event
        for event in ledger.changes
        if _identity(event) not in ours and decided.get(_setting_of(event), event.at) <= event.at
    ]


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
