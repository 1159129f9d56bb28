"""Retracting in bulk what an agent or a rule wrote, and undoing that."""

from datetime import datetime
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from afterlog.api.arguments import Many, argument
from afterlog.api.base import Access, Actor, Call, Result, Retriable
from afterlog.api.facts import Fact
from afterlog.api.ids import Id
from afterlog.api.methods import Calls, Face, method
from afterlog.api.times import When

Source = Literal["user", "assistant", "application", "event", "tool", "llm"]
Timed = Literal["recorded_at", "at"]
CorrectionState = Literal["dry-run", "applying", "applied", "undoing", "undone"]
Effect = Literal["retracted", "kept", "restored", "changed"]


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


class Counts(Result):
    customers: int = 0
    retracted: int = 0
    kept: int = 0
    restored: int = 0
    changed: int = 0
    receipts: int = 0


class Correction(Result):
    id: str | None
    """A dry run has none."""
    state: CorrectionState
    """One that stays `applying` or `undoing` was cut short. The same call again finishes it."""
    selection: Selection
    reason: str | None
    actor: Actor
    started_at: datetime
    finished_at: datetime | None = None
    undone_by: Actor | None = None
    undone_at: datetime | None = None
    counts: Counts | None = None
    """Of all that it reached. A dry run counts on its first page only."""


class FactReached(Result):
    effect: Effect
    """retracted; kept, on other evidence; restored, as what had displaced it is gone; or changed
    in another way, such as a promise that is open again."""
    fact: Fact
    """As it stood just after the correction."""


class CustomerReached(Result):
    subject: str
    facts: list[FactReached]
    receipts: list[str]
    """Of the reads that served one of the faulty facts before the correction, oldest first."""


class CorrectionReport(Correction):
    customers: list[CustomerReached]
    cursor: str | None
    """Where the next page of customers starts, if there is one."""
    warnings: list[str] = Field(default_factory=list)


class RetractInBulk(Retriable, Call[CorrectionReport]):
    """Retracts all that an agent version or a rule wrote within a time range.

    It reports the first `limit` customers that it reached, and `corrections.report` gives the rest.
    If it is cut short, the same call again finishes it.
    """

    name = "corrections.retract"
    access = Access.ADMINISTER

    agent: Id | None = None
    """All that this agent wrote."""
    version: Id | None = None
    """The agent's. Without it, all its versions."""
    rule: Id | None = None
    """As a fact's evidence names it. `identifier` stands for every `identifier.…` too."""
    rule_version: Id | None = None
    """The rule's. Without it, all its versions."""
    sources: Many[Source] = argument(default=[], max_length=6)
    """Only what came from these. Leave out `user` to keep what customers said to the agent."""
    since: When = argument(default=None)
    until: When = argument(default=None)
    """Up to, and not including. What is written after the correction starts is never taken."""
    by: Timed = "recorded_at"
    """Whether the range is of when the log took a write, or of its own `at`."""
    reason: Id | None = None
    """It is kept for ever, so put no customer's name in it."""
    dry_run: bool = False
    """Report what it would do, and change nothing."""
    limit: int = argument(default=100, ge=1, le=1000)
    """How many customers to report. It does not limit the correction."""
    cursor: Id | None = None
    """For a dry run's next page."""

    @model_validator(mode="after")
    def _selects_something(self) -> Self:
        if not (self.agent or self.rule):
            raise ValueError("give the agent, or the rule, whose writes are to be retracted")
        if self.version and not self.agent:
            raise ValueError("version needs the agent whose version it is")
        if self.rule_version and not self.rule:
            raise ValueError("rule_version needs the rule whose version it is")
        if self.since and self.until and self.until <= self.since:
            raise ValueError("until must be later than since")
        if self.cursor and not self.dry_run:
            raise ValueError("cursor is for a dry run; page a correction with corrections.report")
        return self

    @property
    def selection(self) -> Selection:
        given = self.model_dump(include=set(Selection.model_fields))
        return Selection.model_validate(given | {"sources": sorted(set(self.sources))})


class UndoCorrection(Call[Correction]):
    """Puts back what a correction retracted. What has been said or retracted since still counts."""

    name = "corrections.undo"
    access = Access.ADMINISTER

    id: Id = argument(kw_only=False)
    """The correction's id, as listed."""


class ReportCorrection(Call[CorrectionReport]):
    """The customers, facts and receipts that a correction reached."""

    name = "corrections.report"
    access = Access.AUDIT

    id: Id = argument(kw_only=False)
    """The correction's id, as listed."""
    limit: int = argument(default=100, ge=1, le=1000)
    """How many customers to report."""
    cursor: Id | None = None


class CorrectionList(Result):
    items: list[Correction]


class ListCorrections(Call[CorrectionList]):
    """The tenant's bulk corrections, newest first."""

    name = "corrections.list"
    access = Access.AUDIT


class CorrectionCalls(Calls[Face]):
    """Retracts in bulk what an agent or a rule wrote, and undoes that."""

    retract = method(RetractInBulk)
    undo = method(UndoCorrection)
    report = method(ReportCorrection)
    list = method(ListCorrections, lambda result: result.items)
