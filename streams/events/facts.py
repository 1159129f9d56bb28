"""What the application says is so."""

from datetime import datetime

from pydantic import JsonValue

from afterlog.streams.events.base import Event


class FactAsserted(Event):
    """The application says that something is so."""

    type = "fact"

    id: str
    at: datetime
    about: str
    attribute: str
    value: JsonValue
    kind: str
    many: bool
    confidence: float
    importance: int
    valid_from: datetime | None = None
    valid_to: datetime | None = None

    def unique_ids(self) -> list[str]:
        return [self.id]


class FactRetracted(Event):
    """A fact was wrong. It is named by what it said, not by its id, to hold under new rules."""

    type = "retraction"

    id: str
    at: datetime
    about: str
    attribute: str
    value: str
    evidence: list[str]
    """The messages and assertions that are no longer believed on this point."""

    def unique_ids(self) -> list[str]:
        return [self.id]
