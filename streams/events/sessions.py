"""What the application notes in a session's working memory."""

from typing import Any, Literal

from pydantic import Field, JsonValue

from afterlog.streams.events.base import Note

TaskStatus = Literal["open", "done", "abandoned"]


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
