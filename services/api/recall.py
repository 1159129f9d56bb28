"""Searching, building a context, and replaying what was served."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from afterlog.services.api.base import ONE_OR_MANY, Access, Call, Result, Subject
from afterlog.services.api.filters import MetadataFilter
from afterlog.services.api.reading import Including, Listing, Read, Served
from afterlog.services.api.recency import Recency
from afterlog.services.limits import check_query
from afterlog.streams.events import Actor
from afterlog.streams.events.receipts import OmittedItem
from afterlog.streams.ids import Id, Text
from afterlog.streams.times import Time

DEFAULT_BUDGET = 2000

Kind = Literal["message", "event", "fact", "summary", "lesson", "policy"]
Role = Literal["user", "assistant", "system", "developer", "tool", "function", "application"]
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
    relevance: float
    """From 0 to 1, and comparable between queries: whether it is about the query at all."""
    explanation: dict[str, float]
    """The parts that add up to the score."""
    predates: list[str] = Field(default_factory=list)
    """Of an agent's answer, the policies that bear on it and have changed since it was given."""
    outdated: list[str] = Field(default_factory=list)
    """What it says that no longer holds, as in "address since superseded"."""

    @property
    def marked_text(self) -> str:
        """For a prompt: its text, with a mark if it is outdated."""
        return f"{self.text} [outdated: {', '.join(self.outdated)}]" if self.outdated else self.text


class Search(Including, Read[Listing[Hit]]):
    """What best matches a query, best first."""

    name = "search"
    result = Listing[Hit]

    query: Query
    limit: int = Field(default=10, ge=1, le=10_000)
    kinds: Annotated[list[Kind], Field(min_length=1), ONE_OR_MANY] | None = None
    role: Annotated[list[Role], Field(min_length=1), ONE_OR_MANY] | None = None
    session: Annotated[list[Id], Field(min_length=1, max_length=200), ONE_OR_MANY] | None = None
    """Only what comes from these sessions."""
    since: Time | None = None
    until: Time | None = None
    """Only what happened before this."""
    metadata: MetadataFilter | None = None
    current_session: Id | None = None
    """The session that asks. It anchors "last time" and "it", and filters nothing."""
    recency: Recency | None = None
    min_relevance: float = Field(default=0, ge=0, le=1)

    @model_validator(mode="after")
    def _spans_some_time(self) -> Self:
        if self.since and self.until and self.until <= self.since:
            raise ValueError("until must be later than since")
        return self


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


class Omission(OmittedItem, Result):
    """Something that was considered, and why it was left out."""


class Trace(Result):
    """How a context came about. What was left out, and why, is in its `omitted`."""

    budget: int
    tokenizer: str
    used: dict[str, str]
    """Why each item is there, by its id. The items have the scores."""
    tokens: dict[str, int]
    """By section."""
    milliseconds: dict[str, float]
    """By step."""


class Context(Served):
    text: str
    messages: list[dict[str, Any]]
    """The same for a chat API: memory in a system message, and then the recent turns."""
    tokens: int
    """Of `text`. Neither it nor `messages` exceeds the budget."""
    items: list[Item]
    omitted: list[Omission]
    confidence: float | None
    """From 0 to 1, that something is remembered about the query, if there was one."""
    trace: Trace

    def __str__(self) -> str:
        return self.text


class BuildContext(Including, Read[Context]):
    """What an agent should be told now, within a budget."""

    name = "context"
    result = Context

    query: Query | None = None
    session: Id | None = None
    budget: int | None = Field(default=None, ge=1)
    """By default 2,000, or the share of the window."""
    window: int | None = Field(default=None, ge=2)
    """The size of the model's context window, to give the budget as a share of it."""
    share: float = Field(default=0.5, gt=0, le=1)
    tokenizer: Id | None = None
    """What the budget counts: `o200k_base`, `cl100k_base` or `characters`."""
    required: Annotated[list[Id], Field(max_length=200), ONE_OR_MANY] = Field(default=[])
    """What must be in it: ids, facts' attributes, kinds or values, state variables, or "task"."""
    recent: bool = True
    """False leaves out the session's own turns, for a caller whose prompt has them already."""
    recency: Recency | None = None
    min_confidence: float | None = Field(default=None, ge=0, le=1)

    @model_validator(mode="after")
    def _has_one_budget(self) -> Self:
        if self.budget and self.window:
            raise ValueError("give either budget or window, not both")
        if self.share != type(self).model_fields["share"].default and not self.window:
            raise ValueError("share needs window, the size of the model's context window")
        return self

    @property
    def limit(self) -> int:
        if self.window:
            return max(1, int(self.window * self.share))
        return self.budget or DEFAULT_BUDGET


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
    omitted: list[Omission]
    """For a context, the first 100 things that were considered and left out."""
    tokens: dict[str, int]
    """For a context, by section."""
    arguments: dict[str, Any]
    """Those that were not left at their defaults, such as `budget`. Empty once erased."""
    withheld: list[str]
    """The sensitive classes that were withheld from the read, or are from this replay."""
    exact: bool
    """Whether the text is proven to be what was served.

    It is, unless a part has been erased, or is withheld from the key that replays it.
    """

    def __str__(self) -> str:
        return self.text


class Replay(Call[Replayed]):
    """What a read handed to an agent, from its receipt or from the reply that names it."""

    name = "replay"
    access = Access.READ
    result = Replayed

    receipt: Id | None = None
    message: Id | None = None
    """Instead of a receipt: the id of a reply, with the user or subject that it was to."""
    user: Id | None = None
    subject: Subject | None = None

    @model_validator(mode="after")
    def _names_one_read(self) -> Self:
        if (self.receipt is None) == (self.message is None):
            raise ValueError("give either a receipt, or a reply's id as message, with its user")
        if self.message and not (self.user or self.subject):
            raise ValueError("message needs the user or subject whose message it is")
        return self
