"""Stating, retracting and listing facts."""

from datetime import datetime
from typing import Literal, Self

from pydantic import Field, JsonValue, model_validator

from afterlog.services.api.base import Access, Addressed, Call, Result
from afterlog.services.api.reading import Listing, Read
from afterlog.streams.ids import FACT_PREFIX, Id, new_id
from afterlog.streams.times import Time

FactKind = Literal[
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


class Evidence(Result):
    id: str
    """A message's id, or that of the application's own assertion."""
    source: str
    at: datetime
    session: str | None
    start: int | None
    end: int | None
    quote: str | None
    """The message's characters from `start` to `end`."""


class Fact(Result):
    id: str
    subject: str
    about: str
    attribute: str
    value: JsonValue
    kind: str
    status: Literal["active", "pending", "superseded", "retracted", "expired"]
    source: str
    confidence: float
    importance: int
    valid_from: datetime
    valid_to: datetime | None
    recorded_at: datetime
    evidence: list[Evidence]


class Facts(Read[Listing[Fact]]):
    """The facts that hold, or with `history`, all that there have been."""

    name = "facts"
    result = Listing[Fact]

    valid_at: Time | None = None
    """Ask what was true then."""
    history: bool = False


class FactWrite(Addressed, Call[Fact]):
    access = Access.WRITE
    result = Fact

    write_id: str = Field(
        default_factory=lambda: new_id(FACT_PREFIX), pattern=f"^{FACT_PREFIX}[0-9a-f]{{24}}$"
    )
    """Send the same one with a retry, and it changes nothing."""


class Remember(FactWrite):
    """States a fact on the application's word."""

    name = "remember"

    attribute: Id
    value: JsonValue
    about: Id | None = None
    """Whom or what it is about. By default "user", the subject itself."""
    kind: FactKind | None = None
    many: bool | None = None
    """Whether it joins the attribute's other values, rather than replacing them."""
    session: Id | None = None
    at: Time | None = None
    """When it was said."""
    valid_from: Time | None = None
    valid_to: Time | None = None
    confidence: float = Field(default=1.0, ge=0, le=1)
    importance: int = Field(default=5, ge=1, le=10)

    @model_validator(mode="after")
    def _has_a_value(self) -> Self:
        if self.value is None or self.value == "":
            raise ValueError("value must not be empty; to withdraw a fact, retract it")
        return self


class Retract(FactWrite):
    """Says that a fact was wrong. A value that it had replaced holds again."""

    name = "retract"

    id: Id
