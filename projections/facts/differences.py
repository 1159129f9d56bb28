"""How one subject's facts differ between two readings of its history. Pure."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from afterlog.projections.facts.fact import Interval
from afterlog.projections.facts.timeline import present, timeline
from afterlog.projections.facts.values import value_key
from afterlog.projections.rows import Statement

Topic = tuple[str, str, str]


class Side(NamedTuple):
    fact: Interval
    status: str
    state: str | None

    @property
    def standing(self) -> str:
        return ", ".join(filter(None, (self.status, self.state)))

    def __str__(self) -> str:
        return f"{self.fact.latest.value} ({self.standing})"


class FactChange(NamedTuple):
    change: Literal["added", "changed", "removed"]
    statement: Statement
    before: Side | None
    after: Side | None


def fact_changes(
    before: Sequence[Statement], after: Sequence[Statement], now_us: int
) -> Iterator[FactChange]:
    old, new = _sides(before, now_us), _sides(after, now_us)
    gone = {topic: side for topic, side in old.items() if topic not in new}
    for topic, side in new.items():
        earlier = old.get(topic) or _take_same_evidence(gone, side)
        if earlier is None:
            yield FactChange("added", side.fact.latest, None, side)
        elif topic not in old or earlier.standing != side.standing:
            yield FactChange("changed", side.fact.latest, earlier, side)
    for side in gone.values():
        yield FactChange("removed", side.fact.latest, side, None)


def _sides(statements: Sequence[Statement], now_us: int) -> dict[Topic, Side]:
    """A value that held more than once is judged by the last time."""
    moment = present(statements, now_us)
    sides = {}
    for fact in timeline(statements):
        latest = fact.latest
        topic = latest.about, latest.attribute, value_key(latest.value)
        sides[topic] = Side(fact, fact.status(moment), fact.state(moment))
    return sides


def _take_same_evidence(gone: dict[Topic, Side], side: Side) -> Side | None:
    """The same words read as another value are one change, not a removal and an addition."""
    new = side.fact.latest
    for topic, candidate in gone.items():
        old = candidate.fact.latest
        if (old.attribute, old.evidence_id) == (new.attribute, new.evidence_id):
            return gone.pop(topic)
    return None
