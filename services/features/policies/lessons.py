"""The review of lessons.

Nothing is stored for the queue. ClickHouse says which subjects hold lessons, and each one's view
says where its review stands, so what an erasure hides from reads is hidden here too.
"""

import asyncio
from collections import defaultdict
from typing import NamedTuple

from afterlog.api import policies as api
from afterlog.api.erasure import EraseSession, Share
from afterlog.api.ids import derived_id
from afterlog.api.times import from_micros
from afterlog.errors import ConflictError, NotFoundError
from afterlog.projections.facts import Interval, present
from afterlog.projections.rows import NoteRow, Statement
from afterlog.projections.stores.clickhouse.queries import backlogs
from afterlog.services.core.dispatch import Caller, stamp
from afterlog.services.core.progress import until_flushed
from afterlog.services.governance.erasure.erase import Eraser
from afterlog.services.governance.erasure.shared_copies import Sharing, refuse_if_sensitive
from afterlog.services.masking import mask_text
from afterlog.services.views.api_results import describe_fact
from afterlog.services.views.reads import Reads
from afterlog.services.views.receipt_index import read_cursor
from afterlog.services.views.view import View
from afterlog.streams.events import Actor
from afterlog.streams.events.facts import NOTE_PREFIX
from afterlog.streams.events.governance import FactShared
from afterlog.streams.events.policies import LessonRejected

_BATCH = 200
_VERDICTS = (FactShared.type, LessonRejected.type)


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
        self._sharing, self._eraser = Sharing(reads), Eraser(reads.runtime, reads.views)
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        """By tenant, so that of two reviewers the second sees what the first has done."""

    async def listing(self, call: api.ListLessons, caller: Caller) -> api.LessonList:
        after = read_cursor(call.cursor) if call.cursor else (-1, "")
        await until_flushed(self._runtime)
        items: list[api.Lesson] = []
        while rows := await self._candidates(caller.tenant, call.status, after):
            for row in rows:
                view = await self._view(row.subject, caller)
                fact = next((f for f in _lessons(view) if f.id == row.id), None)
                review = await self._review(fact, view, caller) if fact else None
                is_listed = fact and (call.status != "pending" or self._is_active(fact, view))
                if fact and review and is_listed and review.status == call.status:
                    if len(items) == call.limit:
                        return api.LessonList(items=items, cursor=f"{after[0]}_{after[1]}")
                    items.append(self._describe(fact, view, review))
                after = row.recorded_us, row.id
        return api.LessonList(items=items, cursor=None)

    async def approve(self, call: api.ApproveLesson, caller: Caller) -> api.Lesson:
        """Sent again, it changes nothing. In other words, it replaces the copy."""
        async with self._turns[caller.tenant]:
            return await self._approve(call, caller)

    async def reject(self, call: api.RejectLesson, caller: Caller) -> api.Lesson:
        async with self._turns[caller.tenant]:
            return await self._reject(call, caller)

    async def _approve(self, call: api.ApproveLesson, caller: Caller) -> api.Lesson:
        fact, view, review = await self._find(call, caller)
        _require_status(call, review)
        if not self._is_active(fact, view):
            raise ConflictError(f"Lesson {call.id} no longer holds, so it cannot be shared.")
        text = call.text
        if text is None:
            await refuse_if_sensitive(self._reads, fact.latest, caller)
        elif self._runtime.settings.mask_secrets:
            text = mask_text(text)
        earlier = [copy for copy in review.copies if copy.to == call.to]
        shared = await self._view(call.to, caller)
        held = [f for f in _lessons(shared) if any(_holds(f, c.to_session) for c in earlier)]
        words = text or fact.latest.value
        if any(f.latest.value == words and self._is_active(f, shared) for f in held):
            when = stamp(self._runtime, call, caller)
            await self._reads.default_includes.publish(caller.tenant, call.to, **when)
            return self._describe(fact, view, review)
        await self._erase(earlier, call, caller)
        share = Share.of(
            actor=call.actor,
            subject=fact.latest.subject,
            id=fact.id,
            to=call.to,
            text=text,
            write_id=derived_id("", fact.id, call.to, str(review.verdicts)),
        )
        await self._sharing.share(share, caller)
        return self._describe(*await self._find(call, caller))

    async def _reject(self, call: api.RejectLesson, caller: Caller) -> api.Lesson:
        fact, _, review = await self._find(call, caller)
        if review.status != "rejected":
            _require_status(call, review)
            await self._erase(list(review.copies), call, caller)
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

    async def _erase(
        self, copies: list[FactShared], call: api.ReviewLesson, caller: Caller
    ) -> None:
        """A copy that was only retracted could still be read, as history."""
        for copy in copies:
            erase = EraseSession.of(actor=call.actor, subject=copy.to, session=copy.to_session)
            await self._eraser.erase_session(erase, caller)

    async def _candidates(
        self, tenant: str, status: api.LessonStatus, after: tuple[int, str]
    ) -> list[Statement]:
        tables, reviewed = self._runtime.live.tables, status != "pending"
        return await backlogs.lessons(tables, tenant, reviewed=reviewed, after=after, limit=_BATCH)

    async def _find(self, call: api.ReviewLesson, caller: Caller) -> tuple[Interval, View, Review]:
        """It may be a linked visitor's. Its review is logged where the lesson is."""
        link_group = await self._reads.link_group(call.whose, caller)
        for view in (member.view for member in link_group.members):
            for fact in _lessons(view):
                if _holds(fact, call.id):
                    return fact, view, await self._review(fact, view, caller)
        raise NotFoundError(f"{call.whose} has no lesson with the id {call.id}.")

    async def _view(self, subject: str, caller: Caller) -> View:
        subject_hash = self._runtime.journal.secret.subject_hash(caller.tenant, subject)
        return await self._reads.link_groups.own(subject_hash)

    async def _review(self, fact: Interval, view: View, caller: Caller) -> Review:
        """Sharing a lesson is approving it, whichever call did so. The latest word stands.

        A trail without its copy, as a crash or an erasure leaves it, approves nothing.
        """
        ids, review = {statement.id for statement in fact.statements}, Review()
        for row in [row for row in view.notes if row.type in _VERDICTS]:
            event, verdicts = row.event, review.verdicts + 1
            if isinstance(event, LessonRejected) and event.lesson in ids:
                review = Review("rejected", row, (), verdicts)
            elif isinstance(event, FactShared) and not ids.isdisjoint(event.evidence):
                shared = await self._view(event.to, caller)
                if any(each.id == event.to_session for each in shared.statements):
                    review = Review("approved", row, (*review.copies, event))
                review = review._replace(verdicts=verdicts)
        return review

    def _is_active(self, fact: Interval, view: View) -> bool:
        return fact.status(present(view.statements, self._runtime.clock.micros())) == "active"

    def _describe(self, fact: Interval, view: View, review: Review) -> api.Lesson:
        first = fact.statements[0]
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


def _require_status(call: api.ReviewLesson, review: Review) -> None:
    if call.expected_status not in (None, review.status):
        raise ConflictError(
            f"Lesson {call.id} is {review.status}, and not {call.expected_status}. "
            "Nothing was changed."
        )


def _lessons(view: View) -> list[Interval]:
    """Those that no longer hold too, since one may have been shared while it did."""
    return [fact for fact in view.facts if fact.kind.is_lesson]


def _holds(fact: Interval, statement_id: str) -> bool:
    return any(statement.id == statement_id for statement in fact.statements)
