"""A view's facts as they stand at one moment, worked out once for all reads until one changes."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from afterlog.projections.facts import (
    Graph,
    Interval,
    Outdated,
    Worded,
    outdated_evidence,
    present,
    timeline,
    value_key,
    word_fact,
)
from afterlog.projections.kinds import OPEN_STATES
from afterlog.projections.rows import Episode, Statement
from afterlog.projections.sessions import Session
from afterlog.projections.sessions.session import authorised_until
from afterlog.services.views.outdated import ReplacedValues


class HeldFacts:
    def __init__(
        self, facts: Sequence[Interval], moment_us: int, episodes: Mapping[str, Episode]
    ) -> None:
        self._facts = facts
        self._episodes = episodes
        self.moment_us = moment_us
        self._worded: dict[Interval, Worded] = {}
        self._graph: Graph | None = None
        self._narrowed: tuple[list[Interval], HeldFacts] | None = None

    @cached_property
    def active(self) -> list[Interval]:
        """The most important first, and then the latest."""
        found = [fact for fact in self._facts if fact.status(self.moment_us) == "active"]
        return sorted(found, key=lambda f: (f.importance, f.statements[-1].at_us), reverse=True)

    @cached_property
    def ids(self) -> dict[Interval, str]:
        return {fact: fact.id for fact in self._facts}

    @cached_property
    def critical(self) -> list[Interval]:
        return [fact for fact in self.active if fact.kind.is_critical]

    @cached_property
    def identifiers(self) -> list[Interval]:
        return [fact for fact in self.active if fact.kind.is_identifier]

    @cached_property
    def consents(self) -> list[Interval]:
        return [fact for fact in self.active if fact.kind.is_consent]

    @cached_property
    def promises(self) -> list[Interval]:
        return [fact for fact in self.active if fact.kind.is_promise]

    @cached_property
    def requests(self) -> list[Interval]:
        return [fact for fact in self.active if fact.kind.is_task and not fact.kind.is_promise]

    @cached_property
    def by_session(self) -> dict[str, list[Interval]]:
        sessions: dict[str, list[Interval]] = {}
        for fact in self.active:
            for session in dict.fromkeys(statement.session for statement in fact.statements):
                sessions.setdefault(session, []).append(fact)
        return sessions

    @cached_property
    def questions(self) -> list[Interval]:
        return [fact for fact in self._facts if fact.is_question(self.moment_us)]

    @cached_property
    def outdated(self) -> dict[str, list[Outdated]]:
        return outdated_evidence(self._facts, self.moment_us)

    @cached_property
    def replaced(self) -> ReplacedValues:
        return ReplacedValues(self._facts, self.moment_us, self._episodes)

    @cached_property
    def still_told(self) -> set[tuple[str, str]]:
        """By message, the attributes of which it gave one of many values that is still current."""
        tasks = (f for f in self.active if f.is_task and f.state(self.moment_us) in OPEN_STATES)
        facts = (*tasks, *(fact for fact in self.active if fact.latest.many and not fact.is_task))
        return {(said.message_id, said.attribute) for fact in facts for said in fact.statements}

    def is_withdrawn(self, attribute: str, value: str) -> bool:
        """Whether an entity that was mentioned is a value that no longer holds, or part of one."""
        return (attribute, value_key(value)) in self._withdrawn or any(
            stale.fact.latest.attribute == attribute and value_key(value) in _said(stale.fact)[1]
            for stale in self.replaced.repeated_in(value)
        )

    @cached_property
    def _withdrawn(self) -> set[tuple[str, str]]:
        """The attributes and values that were corrected or retracted, and do not hold again."""
        gone = (f for f in self._facts if f.status(self.moment_us) in ("superseded", "retracted"))
        return set(map(_said, gone)) - set(map(_said, self.active))

    def within(self, session: Session, now_us: int) -> "HeldFacts":
        """Without the authorisations that hold only in other sessions."""
        moment = max(now_us, self.moment_us)
        elsewhere = [fact for fact in self.consents if authorised_until(fact, session) <= moment]
        if not elsewhere:
            return self
        if self._narrowed is None or self._narrowed[0] != elsewhere:
            rest = [fact for fact in self._facts if fact not in elsewhere]
            self._narrowed = elsewhere, HeldFacts(rest, self.moment_us, self._episodes)
        return self._narrowed[1]

    def graph(self, aliases: Mapping[str, str]) -> Graph:
        """The aliases are those of the view's tenant and generation, so they never change."""
        self._graph = self._graph or Graph(self.active, aliases)
        return self._graph

    def worded(self, fact: Interval) -> Worded:
        if fact not in self._worded:
            self._worded[fact] = word_fact(fact, self.moment_us)
        return self._worded[fact]


class FactHistory:
    def __init__(self, statements: Sequence[Statement], episodes: Mapping[str, Episode]) -> None:
        self._episodes = episodes
        self.facts = timeline(statements)
        self._last_said_us = present(statements, -(2**63))
        self._changes = sorted({moment for fact in self.facts for moment in _changes_of(fact)})
        self._held: tuple[int, HeldFacts] | None = None

    def at(self, now_us: int) -> HeldFacts:
        moment = max(now_us, self._last_said_us)
        stretch = bisect_right(self._changes, moment)
        if self._held is None or self._held[0] != stretch:
            self._held = stretch, HeldFacts(self.facts, moment, self._episodes)
        return self._held[1]


def _changes_of(fact: Interval) -> Iterator[int]:
    """Every moment from which its status or its state may be another."""
    moments = [fact.valid_from_us, fact.valid_to_us, fact.waits_from_us]
    for statement in fact.statements:
        moments += statement.valid_from_us, statement.due_us and statement.due_us + 1
    return (moment for moment in moments if moment is not None)


def _said(fact: Interval) -> tuple[str, str]:
    return fact.latest.attribute, value_key(fact.latest.value)
