"""Recording and listing business events."""

from datetime import datetime

from pydantic import Field, JsonValue, field_validator

from afterlog.services.api.base import Access, Addressed, Call, Result
from afterlog.services.api.reading import Listing, Read
from afterlog.services.message_checks import check_message_id
from afterlog.streams.ids import MESSAGE_PREFIX, Id, new_id
from afterlog.streams.times import Time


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
    result = Recorded

    type: Id
    entities: dict[Id, JsonValue] = Field(default={})
    """What it concerns, such as {"refund": "R17", "amount": 40}."""
    outcome: Id | None = None
    at: Time | None = None
    session: Id | None = None
    id: Id = Field(default_factory=lambda: new_id(MESSAGE_PREFIX))
    """Unique among the subject's messages and events. The first write wins."""

    _id_is_free_to_use = field_validator("id")(check_message_id)


class Events(Read[Listing[BusinessEvent]]):
    """A subject's business events, in the order in which they happened."""

    name = "events"
    result = Listing[BusinessEvent]
    needs_facts = False

    type: Id | None = None
    outcome: Id | None = None
    since: Time | None = None
    until: Time | None = None
    """Up to, and not including."""
