"""Writing messages, and reading them back."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from afterlog.api.arguments import Takes, argument
from afterlog.api.base import Access, Addressed, Call, Listing, Read, Result, Retriable
from afterlog.api.ids import Id


class Added(Result):
    ids: list[str]
    """One for each message given, in order."""
    duplicates: list[str]
    """The ids that had been written before. Those messages changed nothing."""
    position: str | None
    """The place in the log of the last record appended, if any was."""
    readable: bool
    """Whether reads see the messages yet. They are durable either way."""
    opted_out: bool = False
    """The subject has asked not to be remembered, so nothing was stored."""


class Add(Addressed, Retriable, Call[Added]):
    """Appends messages to one subject's memory."""

    name = "add"
    access = Access.WRITE

    messages: list[Any] = argument(kw_only=False)
    """OpenAI-style messages, each with optional `id`, `at`, `name`, `session` and `metadata`.

    One with the role `note` is a staff note, which only `history` gives back, and only if asked.
    """
    session: Id | None = None
    """The conversation. By default an implicit one for the UTC day."""
    channel: Id | None = None
    """Such as `chat` or `email`. It is the session's from here on, as is the case."""
    case: Id | None = None
    """The ticket that the session belongs to."""
    wait: bool = True
    """Whether to wait, briefly, until the messages are readable."""


class Rejected(Result):
    index: int
    reason: str


class Imported(Result):
    added: int
    duplicates: int
    rejected: list[Rejected]
    opted_out: int = 0
    """Lines left out, because their subjects have asked not to be remembered."""
    erased: int = 0
    """Lines left out, because they are from before their subjects were erased."""


class Import(Retriable, Call[Imported]):
    """Appends messages of many subjects. Bad lines are named, and the good ones are kept."""

    name = "import"
    access = Access.WRITE

    lines: list[Any]
    """Each a message, plus its `user` or `subject`."""
    include_erased: bool = False
    """Also add what is dated, or was first added, before its subject was erased."""


class Message(Result):
    id: str
    role: str
    content: Any
    at: datetime
    session: str
    subject: str
    recorded_at: datetime
    message: dict[str, Any]
    """The whole message as given, apart from masked secrets."""


class History(Read[Listing[Message]]):
    """A subject's messages, oldest first.

    With `limit`, pass the result's `cursor` to get the next page.
    """

    name = "history"
    needs_facts = False

    session: Id | None = None
    """Only this conversation."""
    limit: int | None = argument(default=None, ge=1)
    """The size of a page."""
    cursor: Id | None = None
    newest_first: bool = False
    """Pages from the latest message back."""
    start: Id | None = None
    """The id of the message that the first page begins with."""
    ids: Takes[Sequence[str] | None, list[Id] | None] = argument(default=None, max_length=200)
    """Only these messages."""
    staff_notes: bool = False
    """Also gives staff notes, with the role `note`. A key bound to a subject may not ask."""
