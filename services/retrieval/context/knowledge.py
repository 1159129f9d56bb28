"""What is known without being asked for: tasks, state, constraints and other facts."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import groupby, takewhile

from afterlog.projections.facts import Interval, value_key
from afterlog.projections.kinds import OPEN_STATES
from afterlog.projections.rows import NoteRow
from afterlog.projections.sessions import Session, Variable
from afterlog.services.retrieval.context import brief as ageing
from afterlog.services.retrieval.context import brief as sections
from afterlog.services.retrieval.context import wording
from afterlog.services.retrieval.context.brief import POLICIES, Brief
from afterlog.services.retrieval.context.packer import OVER_BUDGET, Group, Packer
from afterlog.services.retrieval.context.turns import offer_fact
from afterlog.services.retrieval.context.wording import key_of
from afterlog.services.retrieval.policies import Relevant
from afterlog.services.views.compression import MAX_TASK_TOKENS
from afterlog.services.views.lines import Line, Part, Said, on_one_line
from afterlog.services.views.policies import policy_parts
from afterlog.services.views.reads import Reading
from afterlog.streams.events import Actor
from afterlog.streams.events.sessions import HandedOver

_LONGEST_REASON = 400
_CORE_IMPORTANCE = 7
_MOST_REFUSALS = 5
"""Once so many have not fitted, the rest are reported as left out without being worded."""
_MOST_REPORTED = 500
_MOST_POLICY_REFUSALS = 3
_MOST_OFFERED = 50


def session_lines(session: Session, section: str) -> Iterator[Line]:
    if session.labels:
        rows = [label.source for label in session.labels.values()]
        text = ", ".join(f"{name} {label.value}" for name, label in session.labels.items())
        yield Line(["- ", Said(on_one_line(text), rows)], rows[-1].id, "session", section)
    if session.handovers:
        row = session.handovers[-1]
        yield Line(["- ", *word_handover(row)], row.id, "handover", section)


def word_handover(row: NoteRow) -> list[Part]:
    note = row.event
    assert isinstance(note, HandedOver)
    text = f'by {word_actor(note.actor)} to {note.to}: "{clipped(note.reason, _LONGEST_REASON)}"'
    return [f"Handed over on {note.at.date()} ", Said(on_one_line(text), [row])]


def word_actor(actor: Actor, name: str = "") -> str:
    """`name` is the speaker's, where the actor's message has one."""
    known = " ".join(filter(None, [actor.agent, actor.version]))
    kind = "human" if actor.human else "bot"
    if name and name != actor.agent:
        return f"{name} ({kind} {known})" if known else f"{name} (human)" if actor.human else name
    return f"{known} ({kind})" if known else "a human agent" if actor.human else "an agent"


def clipped(text: str, most_bytes: int) -> str:
    start = text[:most_bytes].encode()[:most_bytes].decode(errors="ignore")
    if start == text:
        return text
    # Half of a number would pass for the whole.
    return (start.rpartition(" ")[0] if " " in start[-40:] else start.rstrip("0123456789")) + "…"


class Knowledge:
    def __init__(self, brief: Brief, packer: Packer) -> None:
        self._brief = brief
        self._packer = packer
        self._reading = brief.reading

    def offer_constraints(self) -> None:
        """They never age, and hold whatever the query is."""
        for reading in self._reading.all:
            self._offer(reading.facts.critical, reading, "constraint")

    def offer_tasks(self) -> None:
        for task in reversed(self._reading.view.working.tasks_of(self._brief.session.id)):
            if task.status == "open" and not self._packer.shows(
                wording.key_of(task.updated, task.id)
            ):
                room = min(self._packer.room * 3 // 4, MAX_TASK_TOKENS)
                self._packer.offer(
                    wording.task_group(
                        task, self._reading, self._brief, "open task", sections.TASK, room
                    )
                )

    def offer_state(self) -> None:
        """Only what the application has set. A tool's result is shown as such."""
        for n, line in enumerate(session_lines(self._brief.session, sections.STATE)):
            key = self._reading.view.subject_hash, line.id or ""
            self._packer.offer(Group(key, [line], (-1, n), "session"))
        shown = self._brief.call.required
        declared = {n: v for n, v in self._brief.state.items() if v.declared and n not in shown}
        for group in reversed(state_groups(declared, self._reading, "state", sections.STATE)):
            self._packer.offer(group)

    def offer_reference(self) -> None:
        if reference := self._brief.asked and self._brief.asked.reference:
            meant = {candidate.key for candidate in reference.candidates}
            covers = [
                fact.id
                for fact in self._reading.facts.identifiers
                if (fact.latest.attribute, value_key(fact.latest.value)) in meant
            ]
            self._packer.offer(wording.reference_group(reference, covers))

    def offer_open_matters(self, most_days: float = math.inf) -> None:
        """Those that were last spoken of within so many days."""
        facts = self._reading.facts

        def is_recent(fact: Interval) -> bool:
            return self._brief.days_since(fact.statements[-1].at_us) <= most_days

        for found in (facts.consents, facts.promises, facts.requests):
            unsettled = (f for f in found if f.state(facts.moment_us) in ("", *OPEN_STATES))
            self._offer(filter(is_recent, unsettled), self._reading, "open matter")
        # What may be an allergy is worth a question however old it is.
        doubts = (fact for fact in facts.questions if is_recent(fact) or fact.kind.is_critical)
        self._offer(doubts, self._reading, "to confirm", sections.QUESTIONS)

    def offer_core_facts(self) -> None:
        core = takewhile(
            lambda fact: fact.importance >= _CORE_IMPORTANCE, self._reading.facts.active
        )
        self._offer(core, self._reading, "fact")

    def offer_other_facts(self) -> None:
        """Of a device or an agent too. Shared memory is about everything, so it has to match."""
        self._offer(self._fresh, self._reading, "fact")
        for reading in self._reading.included:
            facts = reading.facts.active[:_MOST_REPORTED]
            if facts and not facts[0].latest.subject.startswith("shared:"):
                self._offer(facts, reading, "fact")

    @cached_property
    def _fresh(self) -> list[Interval]:
        fresh, subject_hash = [], self._reading.view.subject_hash
        for fact in self._reading.facts.active[:_MOST_REPORTED]:
            if ageing.is_fresh(fact, self._brief):
                fresh.append(fact)
            else:
                self._packer.omit((subject_hash, self._reading.facts.ids[fact]), "fact", "aged out")
        return fresh

    def _offer(
        self, facts: Iterable[Interval], reading: Reading, reason: str, section: str = ""
    ) -> None:
        packer, subject_hash = self._packer, reading.view.subject_hash
        ids, refusals = reading.facts.ids, 0
        for fact in facts:
            if packer.shows(key := (subject_hash, ids[fact])):
                continue
            if refusals >= _MOST_REFUSALS:
                packer.omit(key, "fact", OVER_BUDGET)
            elif not offer_fact(
                wording.fact_group(fact, reading, self._brief, reason, section=section),
                *(fact, reading, self._brief, packer),
            ):
                refusals += 1


def state_groups(
    variables: dict[str, Variable], reading: Reading, reason: str, section: str
) -> list[Group]:
    """One for each write that set some of them, the oldest first."""
    ordered = sorted(variables.items(), key=lambda item: (item[1].source.seq, item[1].source.n))
    writes = groupby(ordered, key=lambda item: item[1].source.id)
    return [wording.state_group(dict(write), reading, reason, section) for _, write in writes]


class Policies:
    def __init__(self, brief: Brief, packer: Packer) -> None:
        self._relevant = brief.policies[:_MOST_OFFERED]
        self._packer = packer

    def offer(self, most: int | None = None) -> None:
        """A policy goes in whole or not at all, since half of a rule is another rule."""
        refusals = 0
        for found in self._relevant[:most]:
            if self._packer.shows(key := key_of(found.version.row)):
                continue
            if refusals >= _MOST_POLICY_REFUSALS:
                self._packer.omit(key, "policy", OVER_BUDGET)
            elif not self._packer.offer(policy_group(found, POLICIES)):
                refusals += 1


def policy_group(found: Relevant, section: str) -> Group:
    row, event = found.version.row, found.version.event
    line = Line(["- ", *policy_parts(found.version)], row.id, "policy", section, found.score)
    return Group(key_of(row), [line], (-event.priority, row.seq, 0), found.reason)
