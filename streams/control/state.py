"""The pure fold of the control log.

Two nodes may race to append, so an event that no longer makes sense has no effect.
"""

from dataclasses import dataclass, field
from datetime import datetime
from itertools import dropwhile
from typing import Any, Literal

from afterlog.streams.control.events import (
    ControlEvent,
    ExampleName,
    GenerationDropped,
    GenerationPromoted,
    GenerationStarted,
    HoldPlaced,
    HoldReleased,
    RetentionPaused,
    RetentionResumed,
    RetentionSet,
    TeachingApplied,
    TeachingSwitched,
)


@dataclass(slots=True)
class GenerationState:
    number: int
    rules: dict[str, Any]
    started_at: datetime
    embedder: dict[str, Any] | None = None
    trial: bool = False
    status: Literal["building", "live", "kept", "dropped"] = "building"


@dataclass(slots=True)
class ControlState:
    generations: dict[int, GenerationState] = field(default_factory=dict)
    switches: list[tuple[datetime, int]] = field(default_factory=list)
    """When each generation became the live one, oldest first."""

    @property
    def live(self) -> GenerationState:
        return self.generations[self.switches[-1][1]]

    @property
    def ever_live(self) -> set[int]:
        return {number for _, number in self.switches}

    @property
    def before_live(self) -> GenerationState | None:
        """Where a roll-back leads. A generation that was left for an earlier one is rejected."""
        line: list[int] = []
        for _, number in self.switches:
            line = [*(line[: line.index(number)] if number in line else line), number]
        earlier = (self.generations[number] for number in reversed(line))
        return next((state for state in earlier if state.status == "kept"), None)

    def live_at(self, moment: datetime) -> GenerationState:
        earlier = [number for at, number in self.switches if at <= moment]
        return self.generations[earlier[-1] if earlier else self.switches[0][1]]

    def witness_of(self, then: GenerationState) -> GenerationState:
        """The generation that can best say what this one knew. A rebuild stands in for it."""
        since = dropwhile(lambda number: number != then.number, (n for _, n in self.switches))
        later = (self.generations[number] for number in since)
        same = (each for each in later if each.rules == then.rules and each.status != "dropped")
        return next(same, self.live)

    def can_promote(self, number: int) -> bool:
        return self._is_spare(number) and not self.generations[number].trial

    def apply(self, event: ControlEvent) -> None:
        match event:
            case GenerationStarted() if event.number not in self.generations:
                self.generations[event.number] = GenerationState(
                    event.number, event.rules, event.at, event.embedder, event.trial
                )
                if not self.switches:
                    self._promote(event.number, event.at)
            case GenerationPromoted() if self.can_promote(event.number):
                self.live.status = "kept"
                self._promote(event.number, event.at)
            case GenerationDropped() if self._is_spare(event.number):
                self.generations[event.number].status = "dropped"

    def _is_spare(self, number: int) -> bool:
        generation = self.generations.get(number)
        return generation is not None and generation.status in ("building", "kept")

    def _promote(self, number: int, at: datetime) -> None:
        self.generations[number].status = "live"
        self.switches.append((at, number))


@dataclass(slots=True)
class TenantTeaching:
    switch: TeachingSwitched | None = None
    """The latest. Its id is part of the tenant's edition, so a roll-back is a new edition too."""
    versions: dict[int, list[ExampleName]] = field(default_factory=lambda: {0: []})
    """Those that roll-backs lead through, up to the one in force."""
    newest: int = 0

    @property
    def version(self) -> int:
        return max(self.versions)

    @property
    def examples(self) -> list[ExampleName]:
        return self.versions[self.version]

    @property
    def roll_back_to(self) -> int | None:
        return max(self.versions.keys() - {self.version}, default=None)


class Teachings:
    """It is apart from the generations, so neither's roll-back undoes the other."""

    def __init__(self) -> None:
        self.tenants: dict[str, TenantTeaching] = {}
        self.counted: set[str] = set()
        """The ids of the switches that took effect."""

    def of(self, tenant: str) -> TenantTeaching:
        return self.tenants.get(tenant) or TenantTeaching()

    def apply(self, event: ControlEvent) -> None:
        if not isinstance(event, TeachingSwitched):
            return
        taught = self.of(event.tenant)
        if event.follows != (taught.switch.id if taught.switch else ""):
            return
        if isinstance(event, TeachingApplied):
            taught.newest += 1
            taught.versions[taught.newest] = event.examples
        elif taught.version:
            del taught.versions[taught.version]
        taught.switch, self.tenants[event.tenant] = event, taught
        self.counted.add(event.id)


class Privacy:
    """What holds for whole tenants. What is of one subject is in the erasure log."""

    def __init__(self) -> None:
        self.holds: dict[str, HoldPlaced] = {}
        self.retention_days: dict[str, int] = {}
        self.awaits_ledger_from: datetime | None = None
        """Retention is paused until a ledger that is no older has been applied, or waived."""

    def apply(self, event: ControlEvent) -> None:
        match event:
            case HoldPlaced(subject_hash=None):
                self.holds[event.id] = event
            case HoldReleased():
                self.holds.pop(event.id, None)
            case RetentionSet() if event.days is None:
                self.retention_days.pop(event.tenant, None)
            case RetentionSet(days=int(days)):
                self.retention_days[event.tenant] = days
            case RetentionPaused():
                self.awaits_ledger_from = event.backup_taken_at
            case RetentionResumed():
                self.awaits_ledger_from = None
