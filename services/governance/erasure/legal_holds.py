"""Legal holds, retention settings, opt-outs, and the list of erasures."""

from itertools import dropwhile, islice

from afterlog.api.erasure import (
    ErasureList,
    GetPolicy,
    Hold,
    ListErasures,
    OptedOut,
    OptIn,
    OptOut,
    PlaceHold,
    Policy,
    ReleaseHold,
    SetRetention,
)
from afterlog.api.ids import derived_id
from afterlog.errors import NotFoundError
from afterlog.services.core.dispatch import Caller, named_subject, stamp
from afterlog.services.core.runtime import Runtime
from afterlog.services.governance.erasure.destroy_keys import describe
from afterlog.services.governance.erasure.erase import Eraser, covering_holds
from afterlog.services.governance.erasure.shared_copies import orphans_in
from afterlog.services.views.link_groups import LinkGroups
from afterlog.streams.control.events import HoldPlaced, HoldReleased, OptOutSet, RetentionSet


class Policies:
    def __init__(self, runtime: Runtime, link_groups: LinkGroups, eraser: Eraser) -> None:
        self._eraser = eraser
        self._link_groups = link_groups
        self._runtime = runtime
        self._control = runtime.control
        self._erasures = runtime.control.erasures

    async def opt(self, call: OptOut | OptIn, caller: Caller) -> OptedOut:
        opted_out = isinstance(call, OptOut)
        subject_hash = self._runtime.journal.secret.subject_hash(caller.tenant, call.whose)
        own = stamp(self._runtime, call, caller)
        choice = OptOutSet(**own, subject_hash=subject_hash, opted_out=opted_out)
        await self._control.append(choice)  # First, since it needs no projection.
        if visitors := (await self._link_groups.fresh(subject_hash)).hashes[1:]:
            await self._control.append(
                *(choice.model_copy(update={"subject_hash": v}) for v in visitors)
            )
        await self._control.outwait_leases()
        return OptedOut(opted_out=opted_out)

    async def place_hold(self, call: PlaceHold, caller: Caller) -> Hold:
        hold = HoldPlaced(
            **stamp(self._runtime, call, caller),
            id=derived_id("al_h", caller.tenant, call.write_id),
            tenant=caller.tenant,
            subject_hash=named_subject(self._runtime, call, caller),
            reason=call.reason,
        )
        await self._control.append(hold)
        return _hold(hold)

    async def release_hold(self, call: ReleaseHold, caller: Caller) -> Hold:
        await self._control.refresh()
        hold = self._erasures.holds.get(call.id)
        if hold is None or hold.tenant != caller.tenant:
            raise NotFoundError(f"This tenant has no legal hold with the id {call.id}.")
        kept = await orphans_in(self._runtime, caller.tenant)  # First, so that it can be retried.
        await self._control.append(HoldReleased(**stamp(self._runtime, call, caller), id=hold.id))
        for orphan in kept:
            await self._eraser.erase_orphan(orphan)
        return _hold(hold)

    async def set_retention(self, call: SetRetention, caller: Caller) -> Policy:
        await self._control.append(
            RetentionSet(**stamp(self._runtime, call, caller), tenant=caller.tenant, days=call.days)
        )
        return await self.policy(GetPolicy(), caller)

    async def policy(self, call: GetPolicy, caller: Caller) -> Policy:
        await self._control.refresh()
        subject_hash = named_subject(self._runtime, call, caller)
        holds = [hold for hold in self._erasures.holds.values() if hold.tenant == caller.tenant]
        if subject_hash:
            holds = await covering_holds(
                self._erasures, self._link_groups, caller.tenant, subject_hash
            )
        return Policy(
            retention_days=self._erasures.retention_days.get(caller.tenant),
            holds=list(map(_hold, holds)),
            retention_paused=self._erasures.awaits_ledger_from is not None,
        )

    async def erasures(self, call: ListErasures, caller: Caller) -> ErasureList:
        await self._control.refresh()
        subject_hash = named_subject(self._runtime, call, caller)
        newest = reversed(self._erasures.jobs.values())
        jobs = (
            job
            for job in dropwhile(lambda job: call.cursor not in (None, job.id), newest)
            if job.request.tenant == caller.tenant
            and subject_hash in (None, job.subject_hash)
            and call.id in (None, job.id)
        )
        wholes = {part: j.id for j in self._erasures.jobs.values() for part in j.request.linked}
        page = [
            describe(job, caller).model_copy(update={"part_of": wholes.get(job.id)})
            for job in islice(jobs, call.limit)
        ]
        following = next(jobs, None)
        return ErasureList(items=page, cursor=following.id if following else None)


def _hold(hold: HoldPlaced) -> Hold:
    return Hold(
        id=hold.id, reason=hold.reason, placed_at=hold.at, whole_tenant=hold.subject_hash is None
    )
