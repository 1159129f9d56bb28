"""What the application says is so, and what has happened."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field, JsonValue

from afterlog.streams.events.base import Event

Verdict = Literal["retraction", "confirmation", "doubt"]
Speaker = Literal["application", "assistant", "user"]


class FactAsserted(Event):
    """The application says that something is so. What it leaves open, the rules decide."""

    type = "fact"

    id: str
    at: datetime
    about: str
    attribute: str
    value: JsonValue
    source: Speaker = "application"
    confidence: float = 1.0
    kind: str | None = None
    many: bool | None = None
    importance: int | None = None
    valid_from: datetime | None = None
    valid_to: datetime | None = None
    ttl_us: int | None = None
    """0 is for ever."""
    state: str | None = None
    due: datetime | None = None
    details: dict[str, str] = Field(default_factory=dict)
    reference: str | None = None
    expected_version: int | None = None
    renames: str | None = None
    """A digest of the name that this value corrects. The name itself may have to be erased."""

    def unique_ids(self) -> list[str]:
        return [self.id]


class Covered(BaseModel):
    """A statement, named by what it said and where, so that it is found under new rules too."""

    evidence: str
    about: str
    attribute: str
    value: str
    kind: str
    start: int = 0
    end: int = 0


class FactJudged(Event):
    """A fact was wrong, is right, or can no longer be relied on.

    One verdict is logged once for each session that its evidence lies in, under that session's
    key, because it repeats the value.
    """

    type = "verdict"
    despite_opt_out = True

    id: str
    at: datetime
    verdict: Verdict
    covers: list[Covered]
    part: int = 0
    expected_version: int | None = None
    undoes: str | None = None
    """The id of an earlier verdict. Then it is that verdict which was wrong, and not the fact."""

    def unique_ids(self) -> list[str]:
        return [f"{self.id}:{self.part}"]


class EventRecorded(Event):
    """A business event, such as a refund approved."""

    type = "business-event"

    session: str
    id: str
    at: datetime
    name: str
    entities: dict[str, JsonValue]
    outcome: str | None = None

    def unique_ids(self) -> list[str]:
        return [self.id]
