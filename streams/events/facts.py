"""What the application says is so, its feedback, and bulk corrections."""

from datetime import datetime
from typing import ClassVar, Literal

from pydantic import BaseModel, Field, JsonValue

from afterlog.api.corrections import Selection
from afterlog.api.facts import Speaker
from afterlog.api.ids import RESERVED_PREFIX
from afterlog.streams.events.base import Event, Note, Part, Payload

Verdict = Literal["retraction", "confirmation", "doubt"]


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

    def sealed_apart(self) -> list[Part]:
        return [([], [self.id])]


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

    def sealed_apart(self) -> list[Part]:
        return [(["covers", n], [self.id, each.evidence]) for n, each in enumerate(self.covers)]

    blank: ClassVar[Payload] = dict.fromkeys(
        ["evidence", "about", "attribute", "value", "kind"], ""
    )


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

    def sealed_apart(self) -> list[Part]:
        return [([], [self.id])]


NOTE_PREFIX = f"{RESERVED_PREFIX}n"


class FeedbackGiven(Note):
    """It is sealed under the session of the read that it is about."""

    type = "feedback"

    receipt: str
    verdict: str | None = None
    items: list[str] = Field(default_factory=list)
    comment: str | None = None
    outcome: str | None = None


class FeedbackHandled(Note):
    """Someone has dealt with a piece of feedback, or has opened it again. The latest stands."""

    type = "feedback-handled"
    despite_opt_out = True

    feedback: str
    handled: bool = True


class RecalledNothing(Note):
    """A query found nothing relevant in a memory that is not empty."""

    type = "empty-recall"


class Misreading(BaseModel):
    """One value that a rule read from one piece of evidence, or a shared copy of a wrong fact."""

    id: str
    evidence: str
    source: str
    digest: str
    """Of the value, which is not copied."""
    made_from: list[str]
    """The statement's id and those behind it. Forgetting any of them forgets this too."""


class CorrectionApplied(Event):
    """What the selection takes, of all that was recorded before `at`, was wrong.

    An agent's correction is on all its writes, whatever later rules read in them. A rule's is on
    the `misreadings` alone, so that what the mended rule reads counts.
    """

    type = "correction"
    despite_opt_out = True

    correction: str
    at: datetime
    selection: Selection
    misreadings: list[Misreading] = Field(default_factory=list)

    def unique_ids(self) -> list[str]:
        return [each.id for each in self.misreadings] or [self.correction]


class CorrectionLifted(Event):
    type = "correction-lifted"
    despite_opt_out = True

    correction: str
    at: datetime

    def unique_ids(self) -> list[str]:
        return [f"{self.correction}:undo"]
