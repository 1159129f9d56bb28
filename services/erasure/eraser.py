"""The `forget`, `erase_session` and `erase` calls."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from afterlog.services.api.erasure import Erase, EraseSession, Erasing, Erasure, Forget
from afterlog.services.caller import Caller
from afterlog.services.erasure import jobs, reach
from afterlog.services.erasure.reach import Reach
from afterlog.services.facts.erasing import doubts, keepsakes
from afterlog.services.progress import wait_for
from afterlog.services.retrieval.view import View
from afterlog.services.retrieval.views import Views
from afterlog.services.runtime import Runtime
from afterlog.streams.control.erasures import ErasureJob
from afterlog.streams.control.events.erasure import ErasureRequested, Reason
from afterlog.streams.errors import NotFoundError, UnavailableError
from afterlog.streams.events import Actor
from afterlog.streams.events.erasure import Erased, mark_of
from afterlog.streams.events.sharing import FactShared
from afterlog.streams.ids import derived_id

_JOB_PREFIX = "al_x"


@dataclass(frozen=True, slots=True)
class Order:
    """Who has asked for an erasure of whose memory."""

    tenant: str
    subject: str
    actor: Actor
    write_id: str
    reason: Reason = "request"


class Eraser:
    def __init__(self, runtime: Runtime, views: Views) -> None:
        self._runtime = runtime
        self._views = views

    async def forget(self, call: Forget, caller: Caller) -> Erasure:
        def plan(view: View) -> Reach | ErasureJob:
            found = reach.of_item(view, call.id) or self._forgot(view.subject_hash, call.id)
            if found is None:
                raise NotFoundError(f"{call.whose} has no message or fact with the id {call.id}.")
            return found

        return await self._answer(call, caller, plan)

    async def erase_session(self, call: EraseSession, caller: Caller) -> Erasure:
        others = await self._other_views(caller.tenant, call.whose)
        return await self._answer(
            call, caller, lambda view: reach.of_sessions([view, *others], {call.session})
        )

    async def erase(self, call: Erase, caller: Caller) -> Erasure:
        return await self._answer(call, caller, lambda view: Reach("subject"))

    async def erase_idle(self, order: Order, sessions: Collection[str], cutoff_us: int) -> None:
        """Looks at the sessions again, since a customer may have come back to one meanwhile."""
        others = await self._other_views(order.tenant, order.subject)

        def plan(view: View) -> Reach:
            return reach.of_sessions([view, *others], reach.idle_since(view, sessions, cutoff_us))

        await self.carry_out(order, plan)

    async def repeat(self, parts: Sequence[ErasureRequested]) -> None:
        """Carries out an erasure that a later copy of this store worked out."""
        request = parts[0]
        jobs.refuse_if_held(self._runtime, request.tenant, request.erased.subject_hash)
        before = await self._fresh_view(request.erased.subject_hash)
        if before.statements:
            subject = before.statements[0].subject
            order = Order(request.tenant, subject, request.actor, request.erased.id, request.reason)
            after = reach.without(before, reach.named_by([part.erased for part in parts]))
            await self._keep_facts_right(order, before, after)
        await jobs.start(self._runtime, parts)

    async def _answer(
        self, call: Erasing, caller: Caller, plan: Callable[[View], Reach | ErasureJob]
    ) -> Erasure:
        order = Order(caller.tenant, call.whose, caller.actor(call.actor), call.write_id)
        job = await self.carry_out(order, plan)
        if call.wait:
            await wait_for(
                self._runtime, lambda: self._unfinished(job), faults=["projection", "purge"]
            )
        return jobs.describe(job)

    async def _unfinished(self, job: ErasureJob) -> list[str]:
        await self._runtime.control.refresh()
        return [] if job.state == "done" else ["the purge"]

    async def carry_out(
        self, order: Order, plan: Callable[[View], Reach | ErasureJob]
    ) -> ErasureJob:
        runtime = self._runtime
        subject_hash = runtime.journal.secret.subject_hash(order.tenant, order.subject)
        before = await self._fresh_view(subject_hash)
        job_id = derived_id(_JOB_PREFIX, subject_hash, order.write_id)
        planned = runtime.control.erasures.jobs.get(job_id) or plan(before)
        if isinstance(planned, ErasureJob):
            await jobs.destroy_keys(runtime, [planned])
            return planned
        jobs.refuse_if_held(runtime, order.tenant, subject_hash)
        after = reach.without(before, planned.takes)
        counts = {
            "messages": _messages(before) - _messages(after),
            "facts": max(len(before.facts) - len(after.facts), 0),
        }
        copies = planned.shared_copies(before) if order.reason == "request" else []
        await self._keep_facts_right(order, before, after)
        for copy in copies:
            await self._erase_copy(order, copy)
        request = ErasureRequested(
            at=runtime.clock.now(),
            actor=order.actor,
            tenant=order.tenant,
            reason=order.reason,
            erased=await self._erased(job_id, subject_hash, planned),
            counts=counts,
        )
        return await jobs.start(runtime, jobs.in_parts(request))

    async def _fresh_view(self, subject_hash: str) -> View:
        current = await self._views.current(subject_hash)
        if current.stale:
            raise UnavailableError("Nothing was erased: the projections are behind. Try again.")
        return current.view

    async def _other_views(self, tenant: str, subject: str) -> list[View]:
        """Of the generations beside the live one, which may have derived other things."""
        runtime = self._runtime
        subject_hash = runtime.journal.secret.subject_hash(tenant, subject)
        await runtime.control.refresh()
        return [
            (await self._views.of_generation(runtime.generation(state.number), subject_hash)).view
            for state in list(runtime.control.state.generations.values())
            if state.status in ("kept", "building")
        ]

    async def _erase_copy(self, order: Order, copy: FactShared) -> None:
        its_own = replace(order, subject=copy.to, write_id=copy.id)
        await self.carry_out(its_own, lambda view: reach.of_sessions([view], {copy.to_session}))

    async def _keep_facts_right(self, order: Order, before: View, after: View) -> None:
        journal, now = self._runtime.journal, self._runtime.clock.now()
        events = doubts(before, after, order.write_id, now, order.actor)
        if order.reason == "retention" and not journal.opted_out(before.subject_hash):
            events += keepsakes(before, after, order.write_id, now, order.actor)
        if events:
            await journal.append(events)

    async def _erased(self, job_id: str, subject_hash: str, planned: Reach) -> Erased:
        secret = self._runtime.journal.secret
        sessions = {secret.session_hash(subject_hash, session) for session in planned.sessions}
        keys = await self._runtime.stores.keys.of_subject(subject_hash)
        if planned.extent != "subject":
            whole = sessions if planned.extent == "sessions" else set()
            keys = [key for key in keys if key.session_hash in whole]
        return Erased(
            id=job_id,
            subject_hash=subject_hash,
            extent=planned.extent,
            key_ids=[key.id for key in keys if key.wrapped],
            marks=sorted(mark_of(subject_hash, item_id) for item_id in planned.ids),
            session_hashes=sorted(sessions),
        )

    def _forgot(self, subject_hash: str, item_id: str) -> ErasureJob | None:
        erasures, mark = self._runtime.control.erasures, mark_of(subject_hash, item_id)
        requests = erasures.requests.get(subject_hash, ())
        return next((erasures.jobs[r.erased.id] for r in requests if mark in r.erased.marks), None)


def _messages(view: View) -> int:
    return sum(episode.kind == "message" for episode in view.episodes)
