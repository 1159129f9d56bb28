"""The review of lessons.

Nothing is stored for the queue. ClickHouse says which subjects hold lessons, and each one's view
says where its review stands, so what an erasure hides from reads is hidden here too.
"""

from contextlib import suppress
from typing import NamedTuple

from afterlog.projections.facts import Interval, present
from afterlog.projections.rows import NoteRow, Statement
from afterlog.services.api import lessons as api
from afterlog.services.api.erasure import Share
from afterlog.services.api.facts import Retract
from afterlog.services.audit.paging import read_cursor
from afterlog.services.caller import Caller
from afterlog.services.erasure.sharing import Sharing
from afterlog.services.facts.describing import describe_fact
from afterlog.services.facts.writing import FactWriter
from afterlog.services.masking import mask_text
from afterlog.services.progress import until_flushed
from afterlog.services.retrieval.reads import Reads
from afterlog.services.retrieval.view import View
from afterlog.services.stamps import stamp
from afterlog.streams.errors import NotFoundError, UnavailableError
from afterlog.streams.events import Actor
from afterlog.streams.events.feedback import NOTE_PREFIX
from afterlog.streams.events.policies import LessonRejected
from afterlog.streams.events.sharing import FactShared
from afterlog.streams.ids import derived_id
from afterlog.streams.times import from_micros

_BATCH = 200


class Review(NamedTuple):
    status: api.LessonStatus = "pending"
    by: NoteRow | None = None
    copies: tuple[FactShared, ...] = ()
    verdicts: int = 0
    """How often it has been judged."""


class LessonReviews:
    def __init__(self, reads: Reads) -> None:
        self._reads = reads
        self._runtime = reads.runtime
        self._sharing, self._facts = Sharing(reads), FactWriter(reads)

    async def listing(self, call: api.ListLessons, caller: Caller) -> api.LessonList:
        after = read_cursor(call.cursor) if call.cursor else (-1, "")
        await until_flushed(self._runtime)
        items: list[api.Lesson] = []
        while rows := await self._candidates(caller.tenant, call.status, after):
            for row in rows:
                view = await self._view(row.subject, caller)
                fact = next((f for f in self._lessons(view) if f.id == row.id), None)
                if fact and review_of(fact, view).status == call.status:
                    if len(items) == call.limit:
                        return api.LessonList(items=items, cursor=f"{after[0]}_{after[1]}")
                    items.append(self._describe(fact, view))
                after = row.recorded_us, row.id
        return api.LessonList(items=items, cursor=None)

    async def approve(self, call: api.ApproveLesson, caller: Caller) -> api.Lesson:
        """Sent again, it changes nothing. In other words, it replaces the copy."""
        fact, view = await self._find(call, caller)
        review, text = review_of(fact, view), call.text
        text = mask_text(text) if text and self._runtime.settings.mask_secrets else text
        earlier = [copy for copy in review.copies if copy.to == call.to]
        shared = self._lessons(await self._view(call.to, caller))
        held = {f.latest.value for f in shared for copy in earlier if _holds(f, copy.to_session)}
        if (text or fact.latest.value) in held:
            return self._describe(fact, view)
        await self._retract(earlier, call, caller)
        share = Share(
            actor=call.actor,
            subject=fact.latest.subject,
            id=fact.id,
            to=call.to,
            text=text,
            write_id=derived_id("", fact.id, call.to, str(review.verdicts)),
        )
        await self._sharing.share(share, caller)
        return self._describe(*await self._find(call, caller))

    async def reject(self, call: api.RejectLesson, caller: Caller) -> api.Lesson:
        fact, view = await self._find(call, caller)
        review = review_of(fact, view)
        if review.status != "rejected":
            await self._retract(list(review.copies), call, caller)
            note = LessonRejected(
                **stamp(self._runtime, call, caller),
                tenant=caller.tenant,
                subject=fact.latest.subject,
                session=fact.statements[0].session or None,
                id=derived_id(NOTE_PREFIX, fact.id, str(review.verdicts)),
                lesson=fact.id,
            )
            await self._runtime.journal.append([note])
        return self._describe(*await self._find(call, caller))

    async def _retract(
        self, copies: list[FactShared], call: api.ReviewLesson, caller: Caller
    ) -> None:
        for copy in copies:
            with suppress(NotFoundError):  # An admin has erased it from shared memory.
                retract = Retract(actor=call.actor, subject=copy.to, id=copy.to_session)
                await self._facts.retract(retract, caller)

    async def _candidates(
        self, tenant: str, status: api.LessonStatus, after: tuple[int, str]
    ) -> list[Statement]:
        table_of = self._runtime.live.tables.table_of
        return await self._runtime.stores.clickhouse.select_rows(
            Statement,
            f"""FROM {table_of(Statement)} FINAL
            WHERE tenant = {{tenant:String}} AND kind = 'lesson' AND verdict = ''
            AND NOT startsWith(subject, 'shared:')
            AND (recorded_us, id) > ({{after_us:Int64}}, {{after_id:String}})
            AND (subject_hash, id) {"NOT IN" if status == "pending" else "IN"} (
                SELECT subject_hash, arrayJoin(arrayPushBack(
                    JSONExtract(body, 'evidence', 'Array(String)'),
                    JSONExtractString(body, 'lesson')))
                FROM {table_of(NoteRow)}
                WHERE tenant = {{tenant:String}} AND type IN {{types:Array(String)}})
            ORDER BY recorded_us, id LIMIT {_BATCH:d}""",
            tenant=tenant,
            after_us=after[0],
            after_id=after[1],
            types=[FactShared.type, LessonRejected.type],
        )

    async def _find(self, call: api.ReviewLesson, caller: Caller) -> tuple[Interval, View]:
        """It may be a linked visitor's. Its review is logged where the lesson is."""
        family = await self._reads.family(call.whose, caller)
        for view in (member.view for member in family.members):
            for fact in self._lessons(view):
                if _holds(fact, call.id):
                    return fact, view
        raise NotFoundError(f"{call.whose} has no lesson with the id {call.id}.")

    async def _view(self, subject: str, caller: Caller) -> View:
        subject_hash = self._runtime.journal.secret.subject_hash(caller.tenant, subject)
        current = await self._reads.views.current(subject_hash)
        if current.stale:
            raise UnavailableError("The projections are behind the log. Try again shortly.")
        return current.view

    def _lessons(self, view: View) -> list[Interval]:
        return view.facts_held(self._runtime.clock.micros()).by_kind.get("lesson", [])

    def _describe(self, fact: Interval, view: View) -> api.Lesson:
        review, first = review_of(fact, view), fact.statements[0]
        described = describe_fact(
            fact, view, present(view.statements, self._runtime.clock.micros())
        )
        return api.Lesson(
            id=fact.id,
            subject=first.subject,
            session=first.session or None,
            text=fact.latest.value,
            evidence=described.evidence,
            author=Actor.model_validate_json(first.actor),
            recorded_at=described.recorded_at,
            status=review.status,
            reviewer=Actor.model_validate_json(review.by.actor) if review.by else None,
            reviewed_at=from_micros(review.by.at_us) if review.by else None,
            copies={copy.to: copy.to_session for copy in review.copies},
        )


def review_of(fact: Interval, view: View) -> Review:
    """Sharing a lesson is approving it, whichever call did so. The latest word stands."""
    ids, review = {statement.id for statement in fact.statements}, Review()
    for row in view.notes:
        event = row.event if row.type in (FactShared.type, LessonRejected.type) else None
        if isinstance(event, FactShared) and not ids.isdisjoint(event.evidence):
            review = Review("approved", row, (*review.copies, event), review.verdicts + 1)
        elif isinstance(event, LessonRejected) and event.lesson in ids:
            review = Review("rejected", row, (), review.verdicts + 1)
    return review


def _holds(fact: Interval, statement_id: str) -> bool:
    return any(statement.id == statement_id for statement in fact.statements)
