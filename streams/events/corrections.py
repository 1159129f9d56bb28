"""Bulk corrections, as each subject's own log records them."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from afterlog.streams.events.base import Event

Source = Literal["user", "assistant", "application", "event", "tool", "llm"]
Timed = Literal["recorded_at", "at"]


class Selection(BaseModel):
    """Whose writes a correction is on, and from when. All that is given must hold."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    agent: str | None = None
    version: str | None = None
    rule: str | None = None
    rule_version: str | None = None
    sources: tuple[Source, ...] = ()
    since: datetime | None = None
    until: datetime | None = None
    by: Timed = "recorded_at"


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
