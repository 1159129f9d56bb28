"""The `feedback` and `list_feedback` calls."""

from collections.abc import Container, Iterable

from afterlog.api.feedback import (
    Feedback,
    FeedbackList,
    GiveFeedback,
    HandleFeedback,
    ListFeedback,
)
from afterlog.api.ids import derived_id, implicit_session
from afterlog.api.recall import Replay
from afterlog.errors import NotFoundError
from afterlog.projections.rows import NoteRow
from afterlog.services.core.dispatch import Caller, stamp
from afterlog.services.core.idempotency import append_once
from afterlog.services.core.progress import until_readable
from afterlog.services.governance.audit.replay import Replayer
from afterlog.services.masking import mask_text
from afterlog.services.views.reads import Reads
from afterlog.services.views.receipts import REDACTED
from afterlog.streams.events.facts import (
    NOTE_PREFIX,
    FeedbackGiven,
    FeedbackHandled,
)


class FeedbackService:
    def __init__(self, reads: Reads) -> None:
        self._runtime = reads.runtime
        self._reads = reads
        self._replayer = Replayer(reads)

    async def give(self, call: GiveFeedback, caller: Caller) -> Feedback:
        runtime, comment = self._runtime, call.comment
        read = await self._replayer.replay(Replay(receipt=call.receipt), caller)
        session = None if read.session == REDACTED else read.session
        event = FeedbackGiven(
            tenant=caller.tenant,
            subject=read.subject,
            session=session or implicit_session(read.served_at),
            id=derived_id(NOTE_PREFIX, call.write_id),
            **stamp(runtime, call, caller),
            receipt=call.receipt.strip(),
            verdict=call.verdict,
            items=call.items,
            comment=mask_text(comment) if comment and runtime.settings.mask_secrets else comment,
            outcome=call.outcome,
        )
        await until_readable(runtime, await append_once(runtime, [event], call.write_id))
        return Feedback.model_validate(event, from_attributes=True)

    async def handle(self, call: HandleFeedback, caller: Caller) -> Feedback:
        """It is logged beside the feedback, which may be a linked visitor's, and goes with it."""
        notes = (await self._reads.link_group(call.whose, caller)).view.notes
        given = next((n for n in notes if (n.type, n.id) == (FeedbackGiven.type, call.id)), None)
        if given is None:
            raise NotFoundError(f"{call.whose} has no feedback with the id {call.id}.")
        event = FeedbackHandled(
            tenant=caller.tenant,
            subject=given.subject,
            session=given.session,
            id=derived_id(NOTE_PREFIX, call.write_id),
            **stamp(self._runtime, call, caller),
            feedback=call.id,
            handled=call.handled,
        )
        appended = await append_once(self._runtime, [event], call.write_id)
        await until_readable(self._runtime, appended)
        return describe_feedback(given, [call.id] if call.handled else [])

    async def list(self, call: ListFeedback, caller: Caller) -> FeedbackList:
        notes = (await self._reads.link_group(call.whose, caller)).view.notes
        given, handled = (n for n in notes if n.type == FeedbackGiven.type), handled_in(notes)
        return FeedbackList(items=[describe_feedback(note, handled) for note in given])


def handled_in(notes: Iterable[NoteRow]) -> set[str]:
    """The ids of the feedback that stands as handled. Give the notes in log order."""
    marks = (note.event for note in notes if note.type == FeedbackHandled.type)
    latest = {mark.feedback: mark.handled for mark in marks if isinstance(mark, FeedbackHandled)}
    return {feedback for feedback, handled in latest.items() if handled}


def describe_feedback(note: NoteRow, handled: Container[str]) -> Feedback:
    feedback = Feedback.model_validate(note.event, from_attributes=True)
    return feedback.model_copy(update={"handled": note.id in handled})
