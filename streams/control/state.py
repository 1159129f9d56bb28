"""The pure fold of the control log.

Two nodes may race to append, so an event that no longer makes sense has no effect.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from itertools import dropwhile, zip_longest
from typing import Any, Literal

from afterlog.streams.control.events import (
    ControlEvent,
    ErasureCompleted,
    ErasureKeysDestroyed,
    ErasureRequested,
    ExampleName,
    GenerationDropped,
    GenerationPromoted,
    GenerationStarted,
    HoldPlaced,
    HoldReleased,
    OptOutSet,
    PinnedTurn,
    RetentionPaused,
    RetentionResumed,
    RetentionSet,
    TeachingApplied,
    TeachingSwitched,
)
from afterlog.streams.crypto.data_keys import dialogue_item, label_of
from afterlog.streams.events.governance import Erased, mark_of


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


JobState = Literal["hidden", "keys-destroyed", "done"]


@dataclass(slots=True)
class ErasureJob:
    request: ErasureRequested
    newest_generation: int
    """When the request was logged. A later one is built with the erasure known."""
    parts: list[Erased] = field(default_factory=list)
    state: JobState = "hidden"
    keys_destroyed_at: datetime | None = None
    certificate: dict[str, Any] | None = None

    @property
    def id(self) -> str:
        return self.request.erased.id

    @property
    def subject_hash(self) -> str:
        return self.request.erased.subject_hash

    @property
    def key_ids(self) -> list[str]:
        return [key_id for part in self.parts for key_id in part.key_ids]

    def seen_in(self, generation: int) -> int | None:
        """How far along the subject's chain it was worked out. None if nothing can have raced."""
        seen = self.request.seen
        if seen and self.request.reason == "request" and generation <= self.newest_generation:
            return seen.get(str(generation), 0)
        return seen.get(str(generation))


class Erasures:
    def __init__(self) -> None:
        self.jobs: dict[str, ErasureJob] = {}
        self.unfinished: dict[str, ErasureJob] = {}
        self.requests: dict[str, list[ErasureRequested]] = {}
        """By subject hash."""
        self.key_ids: set[str] = set()
        self.marks: dict[str, set[str]] = {}
        """By subject hash, those whose turn is odd. One erased whole may use its old ids again."""
        self.cuts: dict[str, list[set[int]]] = {}
        """By key id, the labels that each erasure has cut from it."""
        self.pins: dict[str, dict[tuple[str, str], PinnedTurn]] = {}
        """By subject hash, and then by key id and mark."""
        self.holds: dict[str, HoldPlaced] = {}
        self.retention_days: dict[str, int] = {}
        self.awaits_ledger_from: datetime | None = None
        """Retention is paused until a ledger that is no older has been applied, or waived."""
        self.opted_out: set[str] = set()
        self.listeners: list[Callable[[Erased], None]] = []
        """Caches, which must let go of what is erased."""
        self._newest_generation = 0

    def is_forgotten(self, subject_hash: str, item_id: str) -> bool:
        marks = self.marks.get(subject_hash)
        return marks is not None and mark_of(subject_hash, item_id) in marks

    def before_fresh_start(self, subject_hash: str) -> list[Erased]:
        """The subject's erasures up to the last that took it whole. Their ids may be used again."""
        erased = [request.erased for request in self.requests.get(subject_hash, ())]
        while erased and erased[-1].extent != "subject":
            erased.pop()
        return erased

    def turns_of_marks(self, subject_hash: str) -> dict[str, int]:
        """For each mark that the subject ever had, a number that is odd while the mark counts.

        It only rises, so a store that keeps the highest is right in whatever order it is told.
        """
        turns: dict[str, int] = {}
        key_of: dict[str, str] = {}
        destroyed: set[str] = set()
        freed: set[str] = set()  # The keys that were gone when the subject was last erased whole.
        turn = 0
        requests = self.requests.get(subject_hash, [])
        for place, request in enumerate(requests):
            destroyed.update(request.erased.key_ids)
            if request.erased.extent == "subject":
                turn, freed = turn + 2, set(destroyed)
                kept = _marks_unseen_by(request, requests[:place]) - key_of.keys()
                kept |= {mark for mark, key in key_of.items() if key not in freed}
                turns = {mark: turn + (n % 2 if mark in kept else 0) for mark, n in turns.items()}
                continue
            for mark, key in zip_longest(request.erased.marks, request.mark_keys):
                # Otherwise it raced the erasure of the subject, and came second.
                if key not in freed:
                    turns[mark] = turn + 1
                    key_of.pop(mark, None)
                    key_of |= {mark: key} if key else {}
        return turns

    def hold_on(self, request: ErasureRequested) -> HoldPlaced | None:
        tenant, subject_hash = request.tenant, request.erased.subject_hash
        holds = (
            h for h in self.holds.values() if h.tenant == tenant and h.id not in request.despite
        )
        return next((hold for hold in holds if hold.subject_hash in (None, subject_hash)), None)

    def apply(self, event: ControlEvent) -> None:
        match event:
            case GenerationStarted():
                self._newest_generation = max(self._newest_generation, event.number)
            case ErasureRequested():
                self._request(event)
            case ErasureKeysDestroyed() if event.id in self.unfinished:
                job = self.jobs[event.id]
                job.state, job.keys_destroyed_at = "keys-destroyed", event.at
            case ErasureCompleted() if event.id in self.unfinished:
                job = self.unfinished.pop(event.id)
                job.state, job.certificate = "done", event.certificate
            case HoldPlaced():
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
            case OptOutSet(opted_out=True):
                self.opted_out.add(event.subject_hash)
            case OptOutSet():
                self.opted_out.discard(event.subject_hash)

    def _request(self, event: ErasureRequested) -> None:
        erased = event.erased
        if erased.id not in self.jobs:
            if self.hold_on(event):
                return
            self.jobs[erased.id] = self.unfinished[erased.id] = ErasureJob(
                event, self._newest_generation
            )
        job = self.jobs[erased.id]
        if any(part.part == erased.part for part in job.parts):
            return
        job.parts.append(erased)
        self.requests.setdefault(erased.subject_hash, []).append(event)
        self.key_ids.update(erased.key_ids)
        earlier = (request.erased for request in self.requests[erased.subject_hash])
        if any(each.extent == "subject" for each in earlier):
            self.marks.pop(erased.subject_hash, None)
            turns = self.turns_of_marks(erased.subject_hash)
            if kept := {mark for mark, turn in turns.items() if turn % 2}:
                self.marks[erased.subject_hash] = kept
        elif erased.marks:
            self.marks.setdefault(erased.subject_hash, set()).update(erased.marks)
        freed = {k for each in self.before_fresh_start(erased.subject_hash) for k in each.key_ids}
        if not (event.mark_keys and freed.issuperset(event.mark_keys)):
            for key_id, labels in erased.labels_by_key().items():
                steps = self.cuts.setdefault(key_id, [])
                steps.append(labels | {label_of(dialogue_item(len(steps)))})
        for pin in event.pins:
            self.pins.setdefault(erased.subject_hash, {}).setdefault((pin.key_id, pin.mark), pin)
        for listener in self.listeners:
            listener(erased)


def _marks_unseen_by(request: ErasureRequested, earlier: list[ErasureRequested]) -> set[str]:
    """Those that were logged while the request was being worked out."""
    marks: set[str] = set()
    for each in reversed(earlier):
        if each.erased.id == request.follows:
            return marks
        marks.update(each.erased.marks)
    return marks if request.follows == "" else set()
