"""One subject's erasures, legal holds and opt-out: the pure fold of its part of the erasure log.

An event may come twice, and one that no longer makes sense has no effect.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import zip_longest
from typing import Any, Literal

from afterlog.streams.control.events import (
    ControlEvent,
    ErasureCompleted,
    ErasureKeysDestroyed,
    ErasureRequested,
    HoldPlaced,
    HoldReleased,
    OptOutSet,
    PinnedTurn,
)
from afterlog.streams.crypto.data_keys import dialogue_item, label_of
from afterlog.streams.events.governance import Erased, mark_of

JobState = Literal["hidden", "keys-destroyed", "done"]


@dataclass(slots=True, eq=False)
class ErasureJob:
    request: ErasureRequested
    history: "History" = field(repr=False)
    """Holding it keeps the job current."""
    offset: int
    """Of its first request, in the erasure log."""
    parts: list[Erased] = field(default_factory=list)
    state: JobState = "hidden"
    newest_generation: float = math.inf
    """A later one is built with the erasure known."""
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

    @property
    def is_cut_short(self) -> bool:
        """Its writer failed before it had logged all the parts, or has yet to."""
        return len(self.parts) < self.request.parts

    def seen_in(self, generation: int) -> int | None:
        """How far along the subject's chain it was worked out. None if nothing can have raced."""
        seen = self.request.seen
        if seen and self.request.reason == "request" and generation <= self.newest_generation:
            return seen.get(str(generation), 0)
        return seen.get(str(generation))


class History:
    """Most are empty, so what only a few have is shared until it is needed."""

    requests: Sequence[ErasureRequested] = ()
    jobs: Mapping[str, ErasureJob] = {}
    key_ids: frozenset[str] = frozenset()
    """Of the keys that are destroyed, or about to be."""
    marks: frozenset[str] = frozenset()
    """Those whose turn is odd. A subject that was erased whole may use its old ids again."""
    cuts: Mapping[str, Sequence[set[int]]] = {}
    """By key id, the labels that each erasure has cut from it."""
    pins: Mapping[tuple[str, str], PinnedTurn] = {}
    """By key id and mark."""
    holds: Mapping[str, HoldPlaced] = {}
    opted_out = False
    _choices: Sequence[ControlEvent] = ()

    def __init__(self, subject_hash: str) -> None:
        self.subject_hash = subject_hash

    def is_forgotten(self, item_id: str) -> bool:
        return bool(self.marks) and mark_of(self.subject_hash, item_id) in self.marks

    def freed_keys(self, before: float = math.inf) -> set[str]:
        """Those that were gone when it was last erased whole. Their ids may be used again."""
        erased = [r.erased for r in self.requests if self.jobs[r.erased.id].offset < before]
        while erased and erased[-1].extent != "subject":
            erased.pop()
        return {key_id for each in erased for key_id in each.key_ids}

    def turns_of_marks(self) -> dict[str, int]:
        """For each mark that the subject ever had, a number that is odd while the mark counts.

        It only rises, so a store that keeps the highest is right in whatever order it is told.
        """
        turns: dict[str, int] = {}
        key_of: dict[str, str] = {}
        destroyed: set[str] = set()
        freed: set[str] = set()  # The keys that were gone when the subject was last erased whole.
        turn = 0
        for place, request in enumerate(self.requests):
            destroyed.update(request.erased.key_ids)
            if request.erased.extent == "subject":
                turn, freed = turn + 2, set(destroyed)
                kept = _marks_unseen_by(request, self.requests[:place]) - key_of.keys()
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

    def apply(self, event: ControlEvent, offset: int = 0) -> None:
        match event:
            case ErasureRequested():
                self._request(event, offset)
            case ErasureKeysDestroyed() if (job := self.jobs.get(event.id)) and job.state != "done":
                job.state, job.keys_destroyed_at = "keys-destroyed", event.at
                job.newest_generation = min(job.newest_generation, event.newest_generation)
            case ErasureCompleted() if (job := self.jobs.get(event.id)) and job.state != "done":
                job.state, job.certificate = "done", event.certificate
            case HoldPlaced() | HoldReleased() | OptOutSet() if event not in self._choices:
                self._choices = [*self._choices, event]
                if isinstance(event, OptOutSet):
                    self.opted_out = event.opted_out
                elif isinstance(event, HoldPlaced):
                    self.holds = {**self.holds, event.id: event}
                else:
                    self.holds = {i: hold for i, hold in self.holds.items() if i != event.id}

    def _request(self, event: ErasureRequested, offset: int) -> None:
        erased = event.erased
        if erased.id not in self.jobs:
            self.jobs = {**self.jobs, erased.id: ErasureJob(event, self, offset)}
        job = self.jobs[erased.id]
        if any(part.part == erased.part for part in job.parts):
            return
        job.parts.append(erased)
        job.state, job.certificate = "hidden", None  # A part may come after the others' purge.
        self.requests = [*self.requests, event]
        self.key_ids = self.key_ids.union(erased.key_ids)
        if any(request.erased.extent == "subject" for request in self.requests):
            self.marks = frozenset(mark for mark, turn in self.turns_of_marks().items() if turn % 2)
        else:
            self.marks = self.marks.union(erased.marks)
        if erased.cuts and not (event.mark_keys and self.freed_keys() >= set(event.mark_keys)):
            self.cuts = cuts = dict(self.cuts)
            for key_id, labels in erased.labels_by_key().items():
                steps = cuts.get(key_id, ())
                cuts[key_id] = [*steps, labels | {label_of(dialogue_item(len(steps)))}]
        if event.pins:
            self.pins = {**{(pin.key_id, pin.mark): pin for pin in event.pins}, **self.pins}


Histories = Mapping[str, History]
"""By subject hash. It has no default, so a subject that was not looked up is an error."""


def stands_in_the_way(hold: HoldPlaced, request: ErasureRequested) -> bool:
    covers = hold.subject_hash in (None, request.erased.subject_hash)
    return covers and hold.tenant == request.tenant and hold.id not in request.despite


def _marks_unseen_by(request: ErasureRequested, earlier: Sequence[ErasureRequested]) -> set[str]:
    """Those that were logged while the request was being worked out."""
    marks: set[str] = set()
    for each in reversed(earlier):
        if each.erased.id == request.follows:
            return marks
        marks.update(each.erased.marks)
    return marks if request.follows == "" else set()
