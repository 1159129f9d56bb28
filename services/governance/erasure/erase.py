"""The `forget`, `erase_session` and `erase` calls."""

import asyncio
import copy
import math
from collections import defaultdict
from collections.abc import Callable, Container, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from typing import Self

from afterlog.api.erasure import (
    Erase,
    EraseSession,
    Erasing,
    Erasure,
    Forget,
    PreviewForget,
    WithEarlier,
)
from afterlog.api.ids import derived_id
from afterlog.api.times import to_micros
from afterlog.errors import ConflictError, NotFoundError, UnavailableError
from afterlog.projections.erased_rows import Row
from afterlog.projections.fold.lineage import is_read_by_rules
from afterlog.projections.projector import Generation
from afterlog.projections.rows import NoteRow, ReceiptRow, RecordRow
from afterlog.services.core.dispatch import Caller
from afterlog.services.core.progress import until_flushed, wait_for
from afterlog.services.core.runtime import Runtime, rulebook_of
from afterlog.services.governance.erasure import copies, destroy_keys, forget_value, scope
from afterlog.services.governance.erasure.item_keys import item_keys
from afterlog.services.governance.erasure.remaining_facts import doubts, keepsakes
from afterlog.services.governance.erasure.scope import Reach
from afterlog.services.views.api_results import is_staff_only
from afterlog.services.views.cache import Views
from afterlog.services.views.joined_view import Member
from afterlog.services.views.link_groups import LinkGroup, LinkGroups, delist
from afterlog.services.views.view import View
from afterlog.streams.concurrency import Batcher
from afterlog.streams.control.events import ErasureRequested, HoldPlaced, Reason
from afterlog.streams.control.history import ErasureJob, Histories
from afterlog.streams.events import Actor, AnyEvent
from afterlog.streams.events.facts import NOTE_PREFIX, FactAsserted
from afterlog.streams.events.governance import Erased, FactCopied, FactShared, mark_of
from afterlog.streams.events.links import LinkedFactsKept
from afterlog.streams.events.sessions import DocumentPut
from afterlog.streams.keyring import key_id_of
from afterlog.streams.log.port import StoredKey

_JOB_PREFIX = "al_x"
_JOBS_AT_ONCE = 500


@dataclass(frozen=True, slots=True)
class Order:
    """Who has asked for an erasure of whose memory."""

    tenant: str
    subject: str
    actor: Actor
    write_id: str
    reason: Reason = "request"


Plan = Callable[[View, Histories], Reach | ErasureJob]
Gone = dict[str, Callable[[Row], bool]]
"""Which rows go, by subject hash."""


class Eraser:
    def __init__(self, runtime: Runtime, views: Views) -> None:
        self._runtime = runtime
        self._views = views
        self._link_groups = LinkGroups(runtime, views)
        self._listings = Batcher(self._list_keys)

    @property
    def views(self) -> Views:
        return self._views

    def through(self, views: Views) -> Self:
        """The same, reading other views."""
        other = copy.copy(self)
        other._views, other._link_groups = views, self._link_groups.through(views)
        return other

    async def forget(self, call: Forget, caller: Caller) -> Erasure:
        def plan(view: View, histories: Histories) -> Reach | ErasureJob:
            found = self._to_forget(view, call, caller) or _forgot(histories, call.id)
            if found is None:
                raise _no_such_item(call)
            return found

        return await self._answer(call, caller, plan)

    async def left_by(self, call: PreviewForget, caller: Caller, link_group: LinkGroup) -> View:
        """The view as that `forget` would leave it."""
        planned = self._to_forget(link_group.view, call, caller)
        if planned is None:
            raise _no_such_item(call)
        seen: dict[str, dict[str, int]] = {member.subject_hash: {} for member in link_group.members}
        shares = await self._shares(caller.tenant, planned, link_group, seen, {})
        return link_group.without(
            {member.subject_hash: share.takes for member, share in shares}
        ).view

    def _to_forget(self, view: View, call: Forget | PreviewForget, caller: Caller) -> Reach | None:
        barred = (fact for fact in view.facts if is_staff_only(fact, caller))
        if any(statement.id == call.id for fact in barred for statement in fact.statements):
            return None
        now_us, earlier = self._runtime.clock.micros(), _takes_earlier(call, caller)
        return forget_value.to_forget(view, call.id, now_us, call.everywhere, earlier)

    async def erase_session(self, call: EraseSession, caller: Caller) -> Erasure:
        def plan(view: View, _: Histories) -> Reach:
            whole = Reach("sessions", {call.session})
            if not _takes_earlier(call, caller):
                return whole
            return forget_value.with_earlier(view, whole, self._runtime.clock.micros())

        return await self._answer(call, caller, plan)

    async def erase(self, call: Erase, caller: Caller) -> Erasure:
        subject_hash = self._runtime.journal.secret.subject_hash(caller.tenant, call.whose)
        own, *customers = await self._link_groups.above(subject_hash)
        links = list(own.links.in_force)
        erasure = await self._answer(call, caller, lambda *_: Reach("subject"))
        for customer in customers[:1]:
            await delist(self._runtime, customer, links, caller.actor(call.actor))
        return erasure

    async def repeat(self, parts: Sequence[ErasureRequested], despite: Container[str]) -> None:
        """Carries out an erasure that a later copy of this store worked out, past these holds."""
        request, subject_hash = parts[0], parts[0].erased.subject_hash
        held = await self.holds_on(request.tenant, subject_hash)
        destroy_keys.refuse_if_held(next((hold for hold in held if hold.id not in despite), None))
        before = await self._link_groups.own(subject_hash)
        subject, takes = before.subject or "", scope.named_by([part.erased for part in parts])
        order = Order(request.tenant, subject, request.actor, request.erased.id, request.reason)
        if before.statements:
            await self._keep_facts_right(order, before, {subject_hash: takes})
        if request.erased.extent == "items":
            # The documents that were logged again came after the backup too.
            lost = forget_value.lost_facts(before, takes)
            holds = forget_value.matcher(before, lost) if lost else None
            found = copies.copies_in_documents(before, takes, holds, order.write_id)
            member = self._link_groups.member(before, list(before.links.in_force.values()))
            restated = [(part, row) for part, row in found.restated if takes(row)]
            await self._restate(order, restated, lambda r: bool(member.links) and member.joins(r))
        # This store's rules may have read other facts with the help of a forgotten message.
        seen = 0 if request.erased.extent == "items" else before.head.seq
        here = {"despite": [h.id for h in held], "seen": {str(self._runtime.live.number): seen}}
        await destroy_keys.start(self._runtime, [part.model_copy(update=here) for part in parts])

    async def erase_orphan(self, copied: FactCopied) -> None:
        order = Order(copied.tenant, copied.subject, copied.actor, f"orphan {copied.id}")
        await self._erase_unless_held(order, copied.session)

    async def erase_late_facts(self, jobs: Sequence[ErasureJob], generation: Generation) -> None:
        """Takes what turns that overlapped the jobs had from the erased ones.

        The generation's tables must have come as far as the jobs' records.
        """
        tables, partition_of = generation.tables, self._runtime.journal.partition_of
        seen = [(job, n) for job in jobs if (n := job.seen_in(generation.number)) is not None]
        for start in range(0, len(seen), _JOBS_AT_ONCE):
            some = seen[start : start + _JOBS_AT_ONCE]
            subjects = dict.fromkeys(job.subject_hash for job, _ in some)
            flushed = await tables.checkpoints.read_all(set(map(partition_of, subjects)))
            records: dict[str, list[RecordRow]] = defaultdict(list)
            for row in await tables.state_records(
                subjects, max(c.offset for c in flushed.values())
            ):
                if row.offset < flushed[partition_of(row.subject_hash)].offset:
                    records[row.subject_hash].append(row)
            for partition, checkpoint in (await tables.checkpoints.read_all(flushed)).items():
                checkpoint.require(flushed[partition])
            for job, reached in some:
                if (overlap := scope.Overlap(job, reached, records[job.subject_hash])).sessions:
                    await self._erase_overlap(job, overlap, generation)

    async def _erase_overlap(
        self, job: ErasureJob, overlap: scope.Overlap, generation: Generation
    ) -> None:
        runtime, request = self._runtime, job.request
        view = (await self._views.of_generation(generation, job.subject_hash)).view
        ids = overlap.late_facts(view, rulebook_of(runtime, generation.number, request.tenant))
        holds = await self.holds_on(request.tenant, job.subject_hash) if ids else []
        if not ids or any(hold.id not in request.despite for hold in holds):
            return
        write_id = derived_id("", job.id, *sorted(ids))
        order = Order(request.tenant, view.subject or "", request.actor, write_id, request.reason)
        share = Reach("items", (), ids)
        await self._keep_facts_right(order, view, {job.subject_hash: share.takes})
        own = await self._request(order, view, share, {}, [])
        await destroy_keys.start(
            runtime, destroy_keys.in_parts(own.model_copy(update={"despite": request.despite}))
        )

    async def _erase_late_facts_now(self, job: ErasureJob) -> None:
        live = self._runtime.live
        seen = job.seen_in(live.number)
        if seen is not None and job.state != "done":
            view = await self._link_groups.own(job.subject_hash)
            if any(s.seq > seen and is_read_by_rules(s) for s in view.statements):
                await until_flushed(self._runtime)
                await self.erase_late_facts([job], live)

    async def holds_on(self, tenant: str, subject_hash: str) -> list[HoldPlaced]:
        """A hold on a customer covers each visitor linked since it was placed, unlinked or not."""
        control = self._runtime.control
        holds = {h.id: h for h in control.privacy.holds.values() if h.tenant == tenant}
        waiting: list[tuple[str, float]] = [(subject_hash, math.inf)]
        followed: set[str] = set()
        while waiting:
            whose, until_us = waiting.pop()
            own = (await control.erasures.history(whose)).holds.values()
            holds |= {hold.id: hold for hold in own if to_micros(hold.at) <= until_us}
            links = (await self._link_groups.own(whose)).links
            for link in (*links.ended, *links.in_force.values()):
                if link.id not in followed:
                    followed.add(link.id)
                    ended_us = link.ended.recorded_us if link.ended else math.inf
                    waiting.append((link.customer_hash, min(until_us, ended_us)))
        return sorted(holds.values(), key=lambda hold: hold.at)

    async def hold_on(self, tenant: str, subject_hash: str) -> HoldPlaced | None:
        return next(iter(await self.holds_on(tenant, subject_hash)), None)

    async def _answer(self, call: Erasing, caller: Caller, plan: Plan) -> Erasure:
        order = Order(caller.tenant, call.whose, caller.actor(call.actor), call.write_id)
        # Nothing is left of a whole subject, whatever else is erased meanwhile.
        job = await (self.carry_out if isinstance(call, Erase) else self.in_turn)(order, plan)
        with suppress(UnavailableError):  # The purge does the same, before it certifies.
            for each in await destroy_keys.with_linked(self._runtime, job):
                await self._erase_late_facts_now(each)
        if call.wait:
            await wait_for(
                self._runtime, lambda: self._unfinished(job), faults=["projection", "purge"]
            )
        return destroy_keys.describe(job, caller)

    async def _unfinished(self, job: ErasureJob) -> list[str]:
        await self._runtime.control.refresh()
        return [] if job.state == "done" else ["the purge"]

    async def in_turn(self, order: Order, plan: Plan) -> ErasureJob:
        """Two that were worked out together would each count on what the other takes: on a second
        mention of a value, or on a document's version that the other logs again.
        """

        def if_independent(view: View, histories: Histories) -> Reach | ErasureJob:
            planned = plan(view, histories)
            if isinstance(planned, Reach) and _counts_on_the_rest(planned, view, order):
                raise UnavailableError(
                    "Nothing was erased: Redis is down, and this erasure must take turns with "
                    "others. Try again, or erase the whole subject."
                )
            return planned

        runtime, shared = self._runtime, self._runtime.stores.shared_sets
        subject_hash = runtime.journal.secret.subject_hash(order.tenant, order.subject)
        # A customer's erasures reach its visitors' rows, so they all share one turn.
        customer = (await self._link_groups.above(subject_hash))[-1].subject_hash
        async with (
            runtime.erasing.setdefault(customer, asyncio.Lock()),
            shared.locked(f"erasing:{customer}") if shared else nullcontext(True) as is_held,
        ):
            return await self.carry_out(order, plan if is_held else if_independent)

    async def carry_out(self, order: Order, plan: Plan) -> ErasureJob:
        runtime, found = self._runtime, await self.work_out(order, plan)
        if not isinstance(found, ErasureJob):
            return await destroy_keys.start(runtime, found)
        await destroy_keys.destroy_keys(runtime, await destroy_keys.with_linked(runtime, found))
        return found

    async def work_out(self, order: Order, plan: Plan) -> ErasureJob | list[ErasureRequested]:
        """The requests to log, unless there is a job already.

        The plan is made on the subject's whole history, and each linked visitor gets a job.
        """
        runtime = self._runtime
        subject_hash = runtime.journal.secret.subject_hash(order.tenant, order.subject)
        # Retention comes to each visitor in its turn.
        link_group = await self._link_groups.of(
            subject_hash, among=None if order.reason == "request" else ()
        )
        if link_group.stale:
            raise UnavailableError("Nothing was erased: the projections are behind. Try again.")
        histories = await runtime.control.erasures.of(link_group.hashes)
        jobs = histories[subject_hash].jobs
        while (known := jobs.get(_job_id(subject_hash, order))) and known.is_cut_short:
            order = replace(order, write_id=known.id)  # Another job takes what that try left.
        planned = known or plan(link_group.view, histories)
        if isinstance(planned, ErasureJob):
            return planned
        numbers = [runtime.live.number, *(self._spares() if order.reason == "request" else ())]
        seen = {
            m.subject_hash: {str(n): m.view.head.seq for n in numbers} for m in link_group.members
        }
        planned, restated = _with_copies(planned, link_group.view, order)
        has_queries = order.reason == "request" and planned.extent != "subject"
        reads = {
            h: await copies.reads_with_queries(runtime, h) for h in link_group.hashes * has_queries
        }
        queries = await self._quoting_queries(planned, link_group.view, reads)
        shares = await self._shares(order.tenant, planned, link_group, seen, queries)
        for member, _ in shares:
            destroy_keys.refuse_if_held(await self.hold_on(order.tenant, member.subject_hash))
        await self._restate(order, restated, lambda row: row.subject != order.subject)
        gone: Gone = {member.subject_hash: share.takes for member, share in shares}
        counts = _counts(link_group.view, link_group.without(gone).view)
        await self._keep_facts_right(order, link_group.members[0].view, gone)
        for member, share in shares if order.reason == "request" else ():
            for shared in share.shared_copies(member.view):
                await self._erase_copy(order, shared)
        *others, own = [
            await self._request(
                order,
                member.view,
                share,
                seen[member.subject_hash],
                reads.get(member.subject_hash, []),
            )
            for member, share in shares
        ]
        if planned.extent == "subject":
            await self._finish_earlier_try(link_group)
        linked = [request.erased.id for request in others]
        own = own.model_copy(update={"counts": counts, "linked": linked})
        others = [request.model_copy(update={"part_of": own.erased.id}) for request in others]
        return [part for request in (*others, own) for part in destroy_keys.in_parts(request)]

    async def _shares(
        self,
        tenant: str,
        planned: Reach,
        link_group: LinkGroup,
        seen: dict[str, dict[str, int]],
        queries: dict[str, set[str]],
    ) -> list[tuple[Member, Reach]]:
        """A visitor comes before its customer, so that a crash leaves none that cannot be found."""
        shares = []
        for member in reversed(link_group.members):
            in_sessions = planned.extent == "sessions" and any(
                map(member.joins_session, planned.sessions)
            )
            others = await self._other_views(member.subject_hash) if in_sessions else {}
            share = scope.share_of(planned, link_group, member, list(others.values()))
            if quoting := queries.get(member.subject_hash):
                share = share or Reach(planned.extent)
                share = replace(share, ids=share.ids | quoting)
            if share:
                whole = await self._with_leaning(
                    tenant, share, member.view, seen[member.subject_hash]
                )
                shares.append((member, scope.with_examples(whole, member.view)))
        return shares

    async def _quoting_queries(
        self, planned: Reach, view: View, reads: dict[str, list[ReceiptRow]]
    ) -> dict[str, set[str]]:
        """By subject hash. Those of the sessions that lose something are redacted in any case."""
        if not any(reads.values()):
            return {}
        lost = forget_value.lost_facts(view, planned.takes)
        if not (lost or any(map(planned.takes, view.episodes))):
            return {}
        quotes = copies.quotes_of(view, planned.takes, forget_value.matcher(view, lost))
        return {
            each: await copies.quoting_queries(self._runtime, rows, quotes, planned.sessions)
            for each, rows in reads.items()
        }

    async def _restate(
        self,
        order: Order,
        restated: Sequence[tuple[DocumentPut, NoteRow]],
        is_linked: Callable[[NoteRow], bool],
    ) -> None:
        """A link takes nothing that a visitor's id writes later, unless it is told to."""
        journal, linked = self._runtime.journal, dict[str, list[str]]()
        for part, row in restated:
            scope_of_part = journal.scope_of(part.tenant, part.subject, None)
            if is_linked(row) and not await journal.opted_out(scope_of_part.subject_hash):
                linked.setdefault(part.subject, []).append(part.id)
        header = {"tenant": order.tenant, "actor": order.actor, "at": self._runtime.clock.now()}
        for subject, ids in linked.items():
            note = header | {"id": derived_id(NOTE_PREFIX, *ids), "subject": subject, "facts": ids}
            await journal.append([LinkedFactsKept.model_validate(note)])
        await journal.append_under([(part, row.key_id) for part, row in restated])

    async def _with_leaning(
        self, tenant: str, share: Reach, own: View, seen: dict[str, int]
    ) -> Reach:
        """A dialogue is of one subject, and each generation follows it by its own rules.

        It notes in `seen` how far each generation had come.
        """
        if share.extent != "items" or not share.ids:
            return share
        others = await self._other_views(own.subject_hash)
        share = scope.with_other_spellings(share, own, others.values())
        if share.ids.isdisjoint(own.episode_by_id):
            return share
        views = {self._runtime.live.number: own} | others
        for number, view in views.items():
            seen[str(number)] = min(view.head.seq, seen.get(str(number), view.head.seq))
            share = scope.with_leaning(share, view, rulebook_of(self._runtime, number, tenant))
        return share

    async def _finish_earlier_try(self, link_group: LinkGroup) -> None:
        """Its visitors' jobs must be done before this one is certified.

        Those further down a chain can no longer be told from other jobs, so all are moved on.
        """
        listed = {
            each for member in link_group.members for each in member.view.links.listed.values()
        }
        listed.add(link_group.view.subject_hash)
        erasures = self._runtime.control.erasures
        theirs = await erasures.jobs(
            [e for e in erasures.unfinished.values() if e.subject_hash in listed]
        )
        if any(job.state == "hidden" for job in theirs):
            every = await erasures.jobs(list(erasures.unfinished.values()))
            await destroy_keys.destroy_keys(self._runtime, every)

    async def _other_views(self, subject_hash: str) -> dict[int, View]:
        """By generation."""
        runtime = self._runtime
        return {
            number: (await self._views.of_generation(runtime.generation(number), subject_hash)).view
            for number in self._spares()
        }

    def _spares(self) -> list[int]:
        states = self._runtime.control.state.generations.values()
        return [state.number for state in states if state.status in ("kept", "building")]

    async def _erase_copy(self, order: Order, copy: FactShared) -> None:
        its_own = replace(order, subject=copy.to, write_id=copy.id)
        await self._erase_unless_held(its_own, copy.to_session)

    async def _erase_unless_held(self, order: Order, copy_session: str) -> None:
        """A hold on shared memory keeps the copy until its release, and stops nothing else."""
        with suppress(ConflictError):
            await self.carry_out(order, lambda *_: Reach("sessions", {copy_session}))

    async def _keep_facts_right(self, order: Order, own: View, gone: Gone) -> None:
        """In the subject's history, and in that of the customer it is linked to."""
        journal, now = self._runtime.journal, self._runtime.clock.now()
        chain = await self._link_groups.above(own.subject_hash)
        events: list[AnyEvent] = []
        for subject_hash in dict.fromkeys([own.subject_hash, chain[-1].subject_hash]):
            before = await self._link_groups.fresh(subject_hash)
            after = before.without(gone)
            doubted = doubts(before.view, after.view, order.write_id, now, order.actor)
            events += after.as_logged(doubted)
        if order.reason == "retention" and not await journal.opted_out(own.subject_hash):
            events += self._keepsakes(order, own, gone[own.subject_hash], linked=len(chain) > 1)
        if events:
            await journal.append(events)

    def _keepsakes(
        self, order: Order, own: View, gone: Callable[[Row], bool], linked: bool
    ) -> list[AnyEvent]:
        """They are in no session, so a visitor's link has to be told which are the customer's."""
        now = self._runtime.clock.now()

        def of(view: View) -> list[AnyEvent]:
            return keepsakes(view, view.without(gone), order.write_id, now, order.actor)

        events = of(own)
        if not (events and linked):
            return events
        member = self._link_groups.member(own, list(own.links.in_force.values()))
        joined = of(own.without(lambda row: not member.joins(row)))
        theirs = [(f.about, f.attribute, f.value) for f in joined if isinstance(f, FactAsserted)]
        kept = [event for event in events if isinstance(event, FactAsserted)]
        note = LinkedFactsKept(
            tenant=order.tenant,
            subject=order.subject,
            actor=order.actor,
            id=derived_id(NOTE_PREFIX, order.write_id, "kept"),
            at=now,
            facts=[fact.id for fact in kept if (fact.about, fact.attribute, fact.value) in theirs],
        )
        return [note, *events]

    async def _request(
        self, order: Order, view: View, share: Reach, seen: dict[str, int], reads: list[ReceiptRow]
    ) -> ErasureRequested:
        """`reads` are the subject's receipts whose queries it may redact."""
        runtime, subject_hash = self._runtime, view.subject_hash
        earlier = (await runtime.control.erasures.history(subject_hash)).requests
        follows = earlier[-1].erased.id if earlier else ""
        sessions = {runtime.journal.secret.session_hash(subject_hash, s) for s in share.sessions}
        whole = sessions if share.extent == "sessions" else set()
        stored = (await self._listings.submit(subject_hash))[subject_hash]
        left = [k for k in stored if share.extent != "subject" and k.session_hash not in whole]
        others = await self._other_views(subject_hash) if share.ids else {}
        cuts, pins, remains = await item_keys(runtime, share, [view, *others.values()], reads, left)
        # Messages go last, so that a retry still finds them if only the first part was logged.
        marks = sorted((i in view.episode_by_id, mark_of(subject_hash, i)) for i in share.ids)
        erased = Erased(
            id=_job_id(subject_hash, order),
            subject_hash=subject_hash,
            extent=share.extent,
            key_ids=sorted({*map(key_id_of, stored)} - {*map(key_id_of, left)}),
            marks=[mark for _, mark in marks],
            session_hashes=sorted(sessions),
            cuts=cuts or None,
        )
        return ErasureRequested(
            follows=follows,
            at=runtime.clock.now(),
            actor=order.actor,
            tenant=order.tenant,
            reason=order.reason,
            erased=erased,
            counts=_counts(view, view.without(share.takes)),
            mark_keys=scope.keys_behind(erased.marks, view),
            seen=seen,
            pins=pins,
            ciphertext_remains=remains,
        )

    async def _list_keys(self, subjects: list[str]) -> dict[str, list[StoredKey]]:
        """The living ones."""
        keys: dict[str, list[StoredKey]] = {subject_hash: [] for subject_hash in subjects}
        for key in await self._runtime.stores.keys.of_subject(*keys):
            keys[key.subject_hash] += [key] if key.wrapped else []
        return keys


def _forgot(histories: Histories, item_id: str) -> ErasureJob | None:
    for subject_hash, history in histories.items():
        for request in history.requests:
            if mark_of(subject_hash, item_id) in request.erased.marks:
                return history.jobs[request.erased.id]
    return None


def _with_copies(
    planned: Reach, view: View, order: Order
) -> tuple[Reach, list[tuple[DocumentPut, NoteRow]]]:
    """Also takes the documents' versions that hold a message, and gives what stands in for them."""
    if planned.extent != "items":
        return planned, []
    found = copies.copies_in_documents(view, planned.takes, planned.holds, order.write_id)
    ids = planned.ids.union(row.id for row in found.rows)
    return replace(planned, ids=ids), found.restated


def _counts_on_the_rest(planned: Reach, view: View, order: Order) -> bool:
    """Whether it logs a document again, or takes only some of a fact's or a text's mentions."""
    repeats = defaultdict(list)
    for episode in view.episodes:
        repeats[episode.session, episode.text].append(episode)
    mentions: list[Sequence[Row]] = [*(fact.statements for fact in view.facts), *repeats.values()]
    is_split = any(len(set(map(planned.takes, rows))) > 1 for rows in mentions)
    return is_split or bool(_with_copies(planned, view, order)[1])


def _takes_earlier(call: WithEarlier, caller: Caller) -> bool:
    """A customer who has their address forgotten does not mean the one before to be used."""
    return caller.subject is not None if call.earlier is None else call.earlier


def _no_such_item(call: Forget | PreviewForget) -> NotFoundError:
    return NotFoundError(f"{call.whose} has no message or fact with the id {call.id}.")


def _job_id(subject_hash: str, order: Order) -> str:
    return derived_id(_JOB_PREFIX, subject_hash, order.write_id)


def _counts(before: View, after: View) -> dict[str, int]:
    return {
        "messages": _messages(before) - _messages(after),
        "facts": max(len(before.facts) - len(after.facts), 0),
    }


def _messages(view: View) -> int:
    return sum(episode.kind == "message" for episode in view.episodes)
