"""The `forget`, `erase_session` and `erase` calls."""

from collections.abc import Callable, Collection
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
        return await self._answer(call, caller, lambda v: reach.of_sessions(v, {call.session}))

    async def erase(self, call: Erase, caller: Caller) -> Erasure:
        return await self._answer(call, caller, lambda view: Reach("subject"))

    async def erase_sessions(self, order: Order, sessions: Collection[str]) -> ErasureJob:
        return await self.carry_out(order, lambda view: reach.of_sessions(view, sessions))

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
        current = await self._views.current(subject_hash)
        if current.stale:
            raise UnavailableError("Nothing was erased: the projections are behind. Try again.")
        job_id = derived_id(_JOB_PREFIX, subject_hash, order.write_id)
        planned = runtime.control.erasures.jobs.get(job_id) or plan(current.view)
        if isinstance(planned, ErasureJob):
            await jobs.destroy_keys(runtime, [planned])
            return planned
        jobs.refuse_if_held(runtime, order.tenant, subject_hash)
        before, after = current.view, planned.leaves(current.view)
        counts = {
            "messages": _messages(before) - _messages(after),
            "facts": max(len(before.facts) - len(after.facts), 0),
        }
        await self._prepare(order, planned, before, after)
        request = ErasureRequested(
            at=runtime.clock.now(),
            actor=order.actor,
            tenant=order.tenant,
            reason=order.reason,
            erased=await self._erased(job_id, subject_hash, planned),
            counts=counts,
        )
        (job,) = await jobs.start(runtime, *jobs.in_parts(request))
        return job

    async def _prepare(self, order: Order, planned: Reach, before: View, after: View) -> None:
        """Does what needs the rows that are about to go."""
        now = self._runtime.clock.now()
        events = doubts(before, after, order.write_id, now, order.actor)
        if order.reason == "retention":
            events += keepsakes(before, after, order.write_id, now, order.actor)
        else:
            for copy in planned.shared_copies(before):
                await self.erase_sessions(
                    replace(order, subject=copy.to, write_id=copy.id), {copy.to_session}
                )
        if events:
            await self._runtime.journal.append(events)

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
