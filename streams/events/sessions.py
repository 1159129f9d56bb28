"""What an application keeps in a session's working memory, and its documents."""

from typing import Any

from pydantic import Field, JsonValue

from afterlog.api.sessions import TaskStatus
from afterlog.streams.events.base import Note


class SessionNote(Note):
    session: str


class StaffNoteAdded(Note):
    """What staff wrote to each other about a customer.

    It is no episode, and no part of its session's state. So no rule, index, model or context comes
    upon it, and only code that asks for this type can serve it.
    """

    type = "staff-note"

    session: str
    text: str
    fields: dict[str, Any]
    """The rest of the message, as given."""


class StateSet(SessionNote):
    type = "state-set"

    values: dict[str, JsonValue]
    unset: list[str] = Field(default_factory=list)
    for_run: bool = False


class TaskUpdated(SessionNote):
    """Holds only what changed, so that each step stays sealed under the session that wrote it."""

    type = "task-updated"

    task: str
    goal: str | None = None
    done: list[str] = Field(default_factory=list)
    pending: list[str] = Field(default_factory=list)
    constraints: list[str] = Field(default_factory=list)
    drop: list[str] = Field(default_factory=list)
    status: TaskStatus | None = None


class CheckpointSaved(SessionNote):
    """Only marks a place in the log. What held there is folded again."""

    type = "checkpoint-saved"

    name: str


class CheckpointResumed(SessionNote):
    type = "checkpoint-resumed"

    checkpoint: str
    """The id of the event that saved it."""


class SessionOpened(SessionNote):
    """What it leaves out stays as it was."""

    type = "session-opened"

    channel: str | None = None
    case: str | None = None


class HandedOver(SessionNote):
    """The actor is who hands over."""

    type = "handed-over"

    to: str
    reason: str


class SessionEnded(SessionNote):
    type = "session-ended"


OWN_SESSION = "al_doc_"
"""Begins the session under which a document that was given none is sealed."""


class DocumentPut(Note):
    """One version of a document, or one part of a version that is too large for a record."""

    type = "document"

    session: str
    key: str
    text: str
    """The parts' texts together spell `{key: value}` in JSON. Receipts point into it."""
    put: str
    """The same in all parts of a version."""
    part: int = 0
    parts: int = 1
    replace: bool = True
    search_text: str | None = None
    restates: tuple[int, int] | None = None
    """It is the version of its `at`, without words that were erased, and replaces no later one.

    These are when the document was created, and when that was recorded, in microseconds.
    """
