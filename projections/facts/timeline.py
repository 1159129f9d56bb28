"""Derives facts, with their intervals of validity, from statements.

Two things always hold:

- The history depends on when things were so, not on the order in which they were logged. The log
  only breaks ties between equal times, and decides between writes that expected one version.
- Only the statements given are consulted, so a prefix of the log gives what was known then.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from afterlog.api.times import DAY_US
from afterlog.projections.facts.corrections import APPLIED, MARKS, in_force, struck
from afterlog.projections.facts.fact import Interval, takes_effect_us
from afterlog.projections.facts.retractions import (
    Place,
    accepted,
    covered,
    place_of,
    topic_of,
    without_withdrawn,
)
from afterlog.projections.facts.supersession import Supersession
from afterlog.projections.facts.tasks import Tasks
from afterlog.projections.facts.values import name_key, renamed, same_as, value_key
from afterlog.projections.kinds import UNSETTLED_STATES, kind_of
from afterlog.projections.rows import Statement

_FURTHEST_AHEAD_US = 6 * DAY_US
"""Less than the week for which a state holds by default."""


def timeline(statements: Iterable[Statement]) -> list[Interval]:
    """Every fact there has been, by what it is about, its attribute, and then its time."""
    kept, versions = accepted(statements)
    kept.sort(key=takes_effect_us)
    strikes = struck(in_force(kept), kept)
    # A verdict that a bulk correction struck is void. What it struck of the rest is retracted.
    kept = [s for s in kept if not (s.verdict in MARKS or (s.verdict and place_of(s) in strikes))]
    kept = without_withdrawn(kept)
    for renaming in sorted((s for s in kept if s.renames), key=place_of):
        if place_of(renaming) not in strikes:
            kept = [renamed(s, renaming) if s.seq < renaming.seq else s for s in kept]
    said = [s for s in kept if not s.verdict]
    targets = covered([s for s in kept if s.verdict], said)
    vouched_for = _by_target(kept, targets, "confirmation")
    retractions = {place: mark for place, mark in strikes.items() if place not in vouched_for}
    retractions |= _by_target(kept, targets, "retraction")
    believed = [s for s in kept if place_of(s) not in retractions]
    facts = [*_believed(believed, targets), *_retracted(said, retractions)]
    for fact in facts:
        fact.version = versions.get(topic_of(fact.latest), 0)
    return sorted(facts, key=lambda fact: (topic_of(fact.statements[0]), fact.valid_from_us))


def present(statements: Sequence[Statement], now_us: int) -> int:
    """The moment at which to judge what is current. What has been said is never in the future.

    But a date far ahead of its own recording is a mistake, and must not age the other facts. If
    all are so dated, the subject runs on a clock of its own, as in a simulation.
    """
    said = [s for s in statements if s.verdict not in ("retraction", "withdrawal", *MARKS)]
    timely = [s.at_us for s in said if s.at_us - s.recorded_us < _FURTHEST_AHEAD_US]
    return max([now_us, *(timely or (s.at_us for s in said))])


def _by_target(
    statements: list[Statement], targets: dict[Place, list[Statement]], verdict: str
) -> dict[Place, Statement]:
    verdicts = (s for s in statements if s.verdict == verdict)
    return {place_of(target): v for v in verdicts for target in targets[place_of(v)]}


def _believed(statements: list[Statement], targets: dict[Place, list[Statement]]) -> list[Interval]:
    names, confirmations = same_as(statements), _by_target(statements, targets, "confirmation")
    values: dict[str, Supersession] = defaultdict(Supersession)
    tasks = Tasks()
    homes: dict[Place, tuple[Interval, Supersession | Tasks]] = {}
    for statement in statements:
        place, about = place_of(statement), name_key(statement.about)
        if statement.verdict:
            for home in filter(None, (homes.get(place_of(t)) for t in targets[place])):
                _judge(statement, *home)
            continue
        walk = tasks if kind_of(statement).is_task else values[names.get(about, about)]
        if fact := walk.take(statement, confirmations.get(place)):
            homes[place] = fact, walk
    return [*tasks.intervals, *(fact for walk in values.values() for fact in walk.intervals)]


def _judge(verdict: Statement, fact: Interval, walk: Supersession | Tasks) -> None:
    """A confirmation counts from when the thing was said, and is also the latest word on it."""
    if verdict.verdict == "doubt":
        fact.wait_from(verdict.valid_from_us)
    elif verdict.verdict == "confirmation" and fact.ended_us is None:
        fact.confirmation, fact.waits_from_us = verdict, None
        if isinstance(walk, Supersession):
            walk.dismiss_challengers(fact, verdict)


def _retracted(said: list[Statement], retractions: dict[Place, Statement]) -> list[Interval]:
    """What one call retracted is one fact. A bulk correction retracts one for each value."""
    facts: dict[tuple[str, ...], Interval] = {}
    for statement in said:
        if not (retraction := retractions.get(place_of(statement))):
            continue
        key: tuple[str, ...] = (retraction.id,)
        begins = statement.states_a_value
        if retraction.verdict == APPLIED:
            key = retraction.reference, *topic_of(statement), value_key(statement.value)
            begins = begins and not statement.implied
        if key in facts or begins:
            empty = Interval(statement.valid_from_us, retraction=retraction)
            facts.setdefault(key, empty).add(statement)
    return list(facts.values())


class Outdated(NamedTuple):
    start: int
    end: int
    reason: str
    """superseded, retracted, expired or disputed, or the state that settled a task."""
    fact: Interval


def outdated_evidence(facts: Sequence[Interval], moment_us: int) -> dict[str, list[Outdated]]:
    """By message id. A value that was replaced, and holds again, is not outdated."""
    holding = {_said(fact.latest) for fact in facts if fact.status(moment_us) == "active"}
    spans: dict[str, list[Outdated]] = defaultdict(list)
    for fact in facts:
        if fact.is_task or _said(fact.latest) not in holding:
            for statement, reason in _overtaken(fact, moment_us):
                if statement.message_id:
                    span = Outdated(statement.span_start, statement.span_end, reason, fact)
                    spans[statement.message_id].append(span)
    return dict(spans)


def _overtaken(fact: Interval, moment_us: int) -> Iterator[tuple[Statement, str]]:
    status, deciding = fact.status(moment_us), fact.deciding(moment_us)
    for statement in fact.statements:
        if status in ("superseded", "retracted"):
            yield statement, status
        elif not fact.is_task:
            if status == "expired":
                yield statement, status
        elif statement is fact.claim(moment_us):
            yield statement, "disputed"
        elif statement.state != deciding.state and deciding.state not in UNSETTLED_STATES:
            yield statement, deciding.state


def _said(statement: Statement) -> tuple[str, str, str]:
    return *topic_of(statement), value_key(statement.value)
