"""Legal holds, retention settings, opt-outs, and the list of erasures."""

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
from afterlog.services.governance.erasure.erase import Eraser
from afterlog.services.governance.erasure.shared_copies import orphans_in
from afterlog.services.views.link_groups import LinkGroups
from afterlog.streams.control.erasure_log import Logged, Search
from afterlog.streams.control.events import (
    ErasureRequested,
    HoldPlaced,
    HoldReleased,
    OptOutSet,
    RetentionSet,
)


class PrivacySettings:
    def __init__(self, runtime: Runtime, link_groups: LinkGroups, eraser: Eraser) -> None:
        self._eraser = eraser
        self._link_groups = link_groups
        self._runtime = runtime
        self._control = runtime.control
        self._erasures = runtime.control.erasures
        self._privacy = runtime.control.privacy

    async def opt(self, call: OptOut | OptIn, caller: Caller) -> OptedOut:
        opted_out = isinstance(call, OptOut)
        subject_hash = self._runtime.journal.secret.subject_hash(caller.tenant, call.whose)
        own = stamp(self._runtime, call, caller)
        choice = OptOutSet(**own, subject_hash=subject_hash, opted_out=opted_out)
        await self._control.append_for(
            [(subject_hash, choice)]
        )  # First, since it needs no projection.
        if visitors := (await self._link_groups.fresh(subject_hash)).hashes[1:]:
            await self._control.append_for(
                (v, choice.model_copy(update={"subject_hash": v})) for v in visitors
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
        await self._control.place_hold(hold)
        return _hold(hold)

    async def release_hold(self, call: ReleaseHold, caller: Caller) -> Hold:
        await self._control.refresh()
        hold = next(iter(await self._holds(caller.tenant, call.id)), None)
        if hold is None:
            raise NotFoundError(f"This tenant has no legal hold with the id {call.id}.")
        kept = await orphans_in(self._runtime, caller.tenant)  # First, so that it can be retried.
        release = HoldReleased(**stamp(self._runtime, call, caller), id=hold.id)
        await self._control.release_hold(hold, release)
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
        holds = await (
            self._eraser.holds_on(caller.tenant, subject_hash)
            if subject_hash
            else self._holds(caller.tenant)
        )
        return Policy(
            retention_days=self._privacy.retention_days.get(caller.tenant),
            holds=list(map(_hold, holds)),
            retention_paused=self._privacy.awaits_ledger_from is not None,
        )

    async def erasures(self, call: ListErasures, caller: Caller) -> ErasureList:
        await self._control.refresh()
        erasures, subject_hash = self._erasures, named_subject(self._runtime, call, caller)
        first = await erasures.job(call.cursor) if call.cursor else None
        if call.cursor and not first:
            return ErasureList(items=[])
        rank = Logged("", 0, first.request).rank if first else None
        search = Search(ErasureRequested.type, call.id, caller.tenant, None, rank, call.limit + 1)
        if subject_hash:
            own = (await erasures.history(subject_hash)).jobs.values()
            every = (Logged(subject_hash, 0, job.request) for job in own)
            found = sorted(filter(search.matches, every), key=lambda each: each.rank, reverse=True)
        else:
            found = await erasures.search(search)
        page, rest = await erasures.jobs(found[: call.limit]), found[call.limit :]
        items = [describe(job, caller) for job in page]
        return ErasureList(items=items, cursor=rest[0].id if rest else None)

    async def _holds(self, tenant: str, hold_id: str | None = None) -> list[HoldPlaced]:
        """Those in force, oldest first."""
        placed = await self._erasures.search(Search(HoldPlaced.type, hold_id, tenant))
        histories = await self._erasures.of(each.subject_hash for each in placed)
        kept = self._privacy.holds, *(history.holds for history in histories.values())
        holds = (hold for some in kept for hold in some.values() if hold.tenant == tenant)
        return sorted((h for h in holds if hold_id in (None, h.id)), key=lambda hold: hold.at)


def _hold(hold: HoldPlaced) -> Hold:
    return Hold(
        id=hold.id, reason=hold.reason, placed_at=hold.at, whole_tenant=hold.subject_hash is None
    )
