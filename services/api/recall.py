"""Searching, building a context, and replaying what was served."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from afterlog.services.api.base import Access, Call, Result
from afterlog.services.api.reading import Listing, Read, Served
from afterlog.services.limits import check_query
from afterlog.streams.events import Actor
from afterlog.streams.ids import Id, Text

Kind = Literal["message", "event", "fact", "summary", "lesson"]
Query = Annotated[Text, AfterValidator(check_query)]


class Hit(Result):
    id: str
    kind: Kind
    text: str
    at: datetime
    subject: str
    session: str | None
    role: str | None
    score: float
    explanation: dict[str, float]
    """The parts that add up to the score."""


class Search(Read[Listing[Hit]]):
    """What best matches a query, best first."""

    name = "search"
    result = Listing[Hit]

    query: Query
    limit: int = Field(default=10, ge=1, le=10_000)
    kinds: list[Kind] | None = Field(default=None, min_length=1)


class Item(Result):
    """One thing that was served, in the words that it was served in."""

    id: str
    kind: str
    section: str | None
    text: str
    score: float | None
    subject: str | None = None
    sources: list[str] = Field(default_factory=list)
    """The ids of the messages and other events that it was made from."""
    redacted: bool = False


class Omission(Result):
    id: str
    kind: str
    reason: str
    tokens: int | None = None


class Context(Served):
    text: str
    messages: list[dict[str, Any]]
    """The same for a chat API: memory in a system message, and then the recent turns."""
    tokens: int
    """Of `text`. Neither it nor `messages` exceeds the budget."""
    items: list[Item]
    omitted: list[Omission]

    def __str__(self) -> str:
        return self.text


class BuildContext(Read[Context]):
    """What an agent should be told now, within a budget."""

    name = "context"
    result = Context

    query: Query | None = None
    session: Id | None = None
    budget: int = Field(default=2000, ge=1)
    required: list[Id] = Field(default=[], max_length=1000)
    """What must be in it: ids of facts or messages, and facts' attributes, kinds or values."""


class Replayed(Result):
    receipt: str
    call: str
    subject: str
    session: str | None
    query: str | None
    served_to: Actor
    served_at: datetime
    now: datetime
    known_at: datetime | None
    generation: int
    head: str
    stale: bool
    text: str
    messages: list[dict[str, Any]]
    """For a context."""
    items: list[Item]
    exact: bool
    """Whether the text is proven to be what was served. It is, unless a part has been erased."""

    def __str__(self) -> str:
        return self.text


class Replay(Call[Replayed]):
    """What a read handed to an agent, from its receipt."""

    name = "replay"
    access = Access.READ
    result = Replayed

    receipt: Id
