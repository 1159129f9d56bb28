"""Facts, business events, and the feed of changes to facts."""

from collections.abc import Mapping
from datetime import datetime
from typing import Literal, Self

from pydantic import Field, JsonValue, field_validator, model_validator

from afterlog.api.arguments import Many, Takes, argument
from afterlog.api.base import (
    Access,
    Addressed,
    Call,
    Listing,
    Read,
    Result,
    Retriable,
    Subject,
)
from afterlog.api.chat_formats import check_message_id
from afterlog.api.ids import FACT_PREFIX, MESSAGE_PREFIX, Id, Text, derived_id, new_id
from afterlog.api.times import HowLong, When

Kind = Literal[
    "identifier",
    "profile",
    "preference",
    "constraint",
    "state",
    "request",
    "commitment",
    "authorisation",
    "relation",
    "lesson",
]
State = Literal["open", "approved", "fulfilled", "refused", "revoked"]
Status = Literal["active", "pending", "superseded", "retracted", "expired"]
Basis = Literal["verified", "confirmed", "stated", "inferred"]
Speaker = Literal["application", "assistant", "user"]

MAX_HOPS = 3
LONGEST_WAIT = 20


class Evidence(Result):
    id: str
    """Of a message, a business event, or the application's own assertion."""
    source: str
    """user, assistant, application, event, tool or llm."""
    at: datetime
    session: str | None
    start: int | None
    end: int | None
    quote: str | None
    """The message's characters from `start` to `end`."""
    rule: str
    rule_version: str


class Counterclaim(Result):
    """What has been said against a verified state."""

    value: str
    evidence: Evidence


class Fact(Result):
    id: str
    subject: str
    about: str
    attribute: str
    value: JsonValue
    kind: str
    status: Status
    source: str
    """On whose word its value, or a task's state, stands."""
    basis: Basis
    """Whether a system verified it, someone confirmed it, it was stated, or it was inferred.

    It is not `verified` while a detail or the due date rests on someone's word alone.
    """
    sources: dict[str, str] = Field(default_factory=dict)
    """The source of each part: `value`, `state`, `due`, `reference` and `details.NAME`."""
    verified_at: datetime | None
    """When a system verified its value, or a task's state."""
    claim: Counterclaim | None
    confidence: float
    importance: int
    valid_from: datetime
    valid_to: datetime | None
    expires_at: datetime | None
    """When it lapses, unless it is said again."""
    recorded_at: datetime
    evidence: list[Evidence]
    state: str | None
    """Of a request or commitment: open, approved, fulfilled, refused, revoked or overdue."""
    due: datetime | None
    details: dict[str, str]
    reference: str | None
    contradicts: list[str]
    """Of a pending fact, the ids of those that confirming it would replace."""
    version: int
    """How often the application has written to this attribute. See `expected_version`."""


class Facts(Read[Listing[Fact]]):
    """The facts that hold, or with `history`, all that there have been.

    `valid_at` asks what was true at a time, and `known_at` what had been recorded by then.
    """

    name = "facts"

    valid_at: When = argument(default=None)
    """Ask what was true then."""
    history: bool = False
    """Also those that no longer hold."""
    status: Status | None = None
    """Those of this status, instead of the active ones."""
    about: Id | None = None
    """Only those about this person or thing."""
    attribute: Id | None = None
    """Only those of this attribute."""
    kind: Kind | None = None
    """Only those of this kind."""


class RelatedFact(Fact):
    via: list[str]
    """The ids of the facts that led to it, in order."""


class Related(Read[Listing[RelatedFact]]):
    """The facts around a person or thing, or those at the end of a path of attributes."""

    name = "related"

    about: Id = argument(default="user", kw_only=False)
    """A person or thing, by name or role."""
    path: Many[Id] = argument(default=[], max_length=MAX_HOPS)
    """The attributes to follow, one for each hop."""
    hops: int = argument(default=MAX_HOPS, ge=1, le=MAX_HOPS)
    """How far to look, if no path is given."""


class FactWrite(Addressed, Retriable, Call[Fact]):
    access = Access.WRITE

    expected_version: int | None = argument(default=None, ge=0, lt=2**63)
    """Write only if the attribute is still at this version. A new attribute is at 0."""

    @property
    def statement_id(self) -> str:
        return derived_id(FACT_PREFIX, self.write_id)


class Remember(FactWrite):
    """States a fact. It replaces the attribute's other values, unless that holds `many`.

    If a model states it, give the `source` "assistant", so that it does not count as verified. For
    the customer's own correction give "user", which is a bound key's default.
    """

    name = "remember"

    attribute: Id = argument(kw_only=False)
    """Such as `plan` or `email`."""
    value: JsonValue = argument(kw_only=False)
    """What the attribute is."""
    about: Id | None = None
    """Whom or what it is about. By default "user", the subject itself."""
    source: Speaker | None = None
    """By default `application`, or `user` for a key that is bound to the subject.

    `user` is the customer's own correction, and `assistant` a model's word. Neither is verified.
    """
    kind: Kind | None = None
    """It decides how long the fact holds, and what may replace it."""
    many: bool | None = None
    """Whether it joins the attribute's other values, rather than replacing them."""
    session: Id | None = None
    """Where it was said."""
    at: When = argument(default=None)
    """When it was said."""
    valid_from: When = argument(default=None)
    """When it starts to hold."""
    valid_to: When = argument(default=None)
    """When it ends."""
    ttl: HowLong = argument(default=None)
    """How long it holds after its latest evidence, such as "30d" or "never"."""
    confidence: float = argument(default=1.0, ge=0, le=1)
    """From 0 to 1."""
    importance: int | None = argument(default=None, ge=1, le=10)
    """From 1 to 10."""
    state: State | None = None
    """Of a request or commitment."""
    due: When = argument(default=None)
    """When a request or commitment is due."""
    details: Takes[Mapping[str, str] | None, dict[Id, Text]] = argument(default={}, max_length=32)
    """Such as its `amount`."""
    reference: Text | None = argument(default=None, max_length=2000)
    """Where its system of record keeps it, such as a ticket's address."""
    renames: Id | None = None
    """The id of a fact that has a relative's name or a thing's id wrong.

    It is retracted, and what was said of that person or thing passes to this value.
    """

    @model_validator(mode="after")
    def _has_a_value(self) -> Self:
        if self.value is None or (isinstance(self.value, str) and not self.value.strip()):
            raise ValueError("value must not be empty; to withdraw a fact, retract it")
        if self.source == "assistant" and self.expected_version is not None:
            raise ValueError("expected_version is only for the application's or the user's writes")
        return self


class Retract(FactWrite):
    """Says that a fact was wrong. A value that it had replaced holds again."""

    name = "retract"

    id: Id = argument(kw_only=False)
    """The fact's id."""
    undo: bool = False
    """Takes back only the latest `confirm`, `retract` or `remember` of it, and not the fact."""


class Confirm(FactWrite):
    """Says that a fact is right. It holds, and whatever contradicts it gives way."""

    name = "confirm"

    id: Id = argument(kw_only=False)
    """The fact's id."""


class BusinessEvent(Result):
    id: str
    type: str
    entities: dict[str, JsonValue]
    outcome: str | None
    at: datetime
    session: str


class Recorded(Result):
    id: str
    duplicate: bool
    """The id had been written before, so nothing has changed."""
    readable: bool


class Record(Addressed, Call[Recorded]):
    """Logs something that happened in the business, such as a refund approved."""

    name = "record"
    access = Access.WRITE

    type: Id = argument(kw_only=False)
    """Such as `refund_approved`."""
    entities: Takes[Mapping[str, JsonValue] | None, dict[Id, JsonValue]] = argument(
        default={}, kw_only=False
    )
    """What it concerns, by name, such as the `refund` "R17" and its `amount`."""
    outcome: Id | None = argument(default=None, kw_only=False)
    """Such as `approved`."""
    at: When = argument(default=None, kw_only=False)
    """When it happened."""
    session: Id | None = None
    """Where it belongs."""
    id: Takes[str | None, Id] = argument(default_factory=lambda: new_id(MESSAGE_PREFIX))
    """Unique among the subject's messages and events. The first write wins."""

    _id_is_free_to_use = field_validator("id")(check_message_id)


class Events(Read[Listing[BusinessEvent]]):
    """A subject's business events, in the order in which they happened."""

    name = "events"
    needs_facts = False

    type: Id | None = argument(default=None, kw_only=False)
    """Only those of this type."""
    outcome: Id | None = None
    """Only those with this outcome."""
    since: When = argument(default=None)
    until: When = argument(default=None)


class Change(Result):
    type: Literal["fact", "removed", "erased", "reset"]
    """What to do with a copy: store `fact`; drop the fact `id`; drop all facts of the subject,
    of which those that remain follow; or drop everything, as the feed starts over."""
    subject_hash: str | None = None
    """Stands for the subject, whose name an erasure may have taken."""
    id: str | None = None
    fact: Fact | None = None


class Changes(Result):
    changes: list[Change]
    cursor: str
    """Keep it once the changes have been dealt with, and give it to the next call."""


class ReadChanges(Call[Changes]):
    """How the tenant's facts, or one subject's, have changed since a cursor."""

    name = "changes"
    access = Access.AUDIT

    cursor: Text | None = argument(default=None, max_length=100_000, kw_only=False)
    """By default the very beginning. "now" leaves out all that has happened so far."""
    user: Id | None = None
    """Only this user's."""
    subject: Subject | None = None
    wait: float = argument(default=0, ge=0, le=LONGEST_WAIT)
    """How many seconds to wait, if there is no change yet."""
