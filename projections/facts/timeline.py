"""Derives facts, with their intervals of validity, from statements.

Two things always hold:

- The history depends on when things were so, not on the order in which they were logged. The log
  only breaks ties between equal times, and decides between writes that expected one version.
- Only the statements given are consulted, so a prefix of the log gives what was known then.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from afterlog.projections.facts.interval import TASK_KINDS, takes_effect_us
from afterlog.projections.facts.interval import Interval as Interval
from afterlog.projections.facts.names import same_as
from afterlog.projections.facts.succession import Succession
from afterlog.projections.facts.tasks import Tasks
from afterlog.projections.facts.values import value_key as value_key
from afterlog.projections.facts.verdicts import Place, accepted, covered, place_of, topic_of
from afterlog.projections.rows import Statement


def timeline(statements: Iterable[Statement]) -> list[Interval]:
    """Every fact there has been, by what it is about, its attribute, and then its time."""
    kept, versions = accepted(statements)
    kept.sort(key=takes_effect_us)
    said = [s for s in kept if not (s.retracts or s.confirms or s.forgotten)]
    retractions = covered([s for s in kept if s.retracts], said)
    confirmations = covered([s for s in kept if s.confirms], said)
    believed = [s for s in kept if not s.retracts and place_of(s) not in retractions]
    facts = [*_believed(believed, confirmations), *_retracted(said, retractions)]
    for fact in facts:
        fact.version = versions.get(topic_of(fact.latest), 0)
    return sorted(facts, key=lambda fact: (topic_of(fact.statements[0]), fact.valid_from_us))


def present(statements: Sequence[Statement], now_us: int) -> int:
    """The moment at which to judge what is current. What has been said is never in the future."""
    return max([now_us, *(statement.at_us for statement in statements)])


def _believed(statements: list[Statement], confirmations: dict[Place, Statement]) -> list[Interval]:
    names = same_as(statements)
    values: dict[str, Succession] = defaultdict(Succession)
    tasks = Tasks()
    for statement in statements:
        about = value_key(statement.about)
        walk = tasks if statement.kind in TASK_KINDS else values[names.get(about, about)]
        walk.take(statement, confirmations.get(place_of(statement)))
    return [*tasks.intervals, *(fact for walk in values.values() for fact in walk.intervals)]


def _retracted(said: list[Statement], retractions: dict[Place, Statement]) -> list[Interval]:
    """What one call retracted is one fact."""
    facts: dict[str, Interval] = {}
    for statement in said:
        retraction = retractions.get(place_of(statement))
        if retraction and (retraction.id in facts or statement.states_a_value):
            blank = Interval([], statement.valid_from_us, retraction=retraction)
            facts.setdefault(retraction.id, blank).statements.append(statement)
    return list(facts.values())
