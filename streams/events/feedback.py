"""How well memory has served."""

from pydantic import Field

from afterlog.streams.events.base import Note
from afterlog.streams.ids import RESERVED_PREFIX

NOTE_PREFIX = f"{RESERVED_PREFIX}n"


class FeedbackGiven(Note):
    """It is sealed under the session of the read that it is about."""

    type = "feedback"

    receipt: str
    verdict: str | None = None
    items: list[str] = Field(default_factory=list)
    comment: str | None = None
    outcome: str | None = None


class FeedbackHandled(Note):
    """Someone has dealt with a piece of feedback, or has opened it again. The latest stands."""

    type = "feedback-handled"
    despite_opt_out = True

    feedback: str
    handled: bool = True


class RecalledNothing(Note):
    """A query found nothing relevant in a memory that is not empty."""

    type = "empty-recall"
