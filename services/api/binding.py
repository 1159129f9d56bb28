"""Finding values for the fields of a tool's input."""

from datetime import datetime
from typing import Literal

from pydantic import Field, JsonValue

from afterlog.services.api.base import Result
from afterlog.services.api.reading import Read, Served
from afterlog.services.api.recall import Query
from afterlog.streams.ids import Id

Origin = Literal["query", "state", "tool", "entity", "fact", "user", "resolver"]


class Candidate(Result):
    value: JsonValue
    origin: Origin
    source: str | None = None
    """The id of the message, fact or write that it came from."""
    session: str | None = None
    at: datetime | None = None


class Candidates(Served):
    fields: dict[str, list[Candidate]]
    """None for a field means that it is missing, and several that it is ambiguous."""


class Bind(Read[Candidates]):
    """What each field of a tool's input may be, from entities, state and facts."""

    name = "bind"
    result = Candidates

    fields: dict[Id, list[Id]] = Field(max_length=200)
    """Each field's name, with any other names that memory may know it by."""
    query: Query | None = None
    session: Id | None = None
