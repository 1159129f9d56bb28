"""What a bulk correction does to one customer's facts. Pure."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from afterlog.projections.facts import Interval, present, timeline
from afterlog.projections.facts.corrections import APPLIED, MARKS, struck
from afterlog.projections.facts.verdicts import Place, place_of
from afterlog.projections.rows import Statement
from afterlog.services.api.corrections import Effect


class Reach(NamedTuple):
    effects: list[tuple[Effect, Interval]]
    moment_us: int
    faulty: dict[str, range]
    """The ids by which a receipt would know what was wrong, and between which times it was."""


def reach_of(statements: Sequence[Statement], correction: str) -> Reach | None:
    """As things stood when its marks were logged, whatever has happened since."""
    applied = [s for s in statements if s.verdict == APPLIED and s.reference == correction]
    marked_us = max((mark.recorded_us for mark in applied), default=0)
    earlier = [
        s
        for s in statements
        if s.recorded_us <= marked_us and not (s.verdict in MARKS and s.reference == correction)
    ]
    if not (strikes := struck(applied, earlier)):
        return None
    moment = present(earlier, applied[0].at_us)
    comparison = _Comparison(timeline(earlier), timeline([*earlier, *applied]), strikes, moment)
    effects = [(effect, fact) for fact in comparison.after if (effect := comparison.on(fact))]
    # A rule's mistake is not in the message, but an agent's is.
    with_messages = not applied[0].covers
    faulty = {
        each: range(since_us, marked_us + 1)
        for effect, fact in effects
        if effect in ("retracted", "changed")
        for each, since_us in comparison.faults_of(fact, with_messages)
    }
    return Reach(effects, moment, faulty)


class _Comparison:
    def __init__(
        self, before: list[Interval], after: list[Interval], strikes: Collection[Place], moment: int
    ) -> None:
        self.after = after
        self._strikes = strikes
        self._moment = moment
        self._was = {place_of(s): fact for fact in before for s in fact.statements}
        self._standing = {place_of(s) for f in after if not f.retraction for s in f.statements}

    def on(self, fact: Interval) -> Effect | None:
        old = self._old(fact)
        if fact.retraction:
            # Where other evidence remains, the fact is reported as it stands on that.
            gone = old and self._standing.isdisjoint(map(place_of, old.statements))
            return "retracted" if old and gone and not old.retraction else None
        if fact.status(self._moment) == "active" and not (old and self._is_active(old)):
            return "restored"
        if old is None or self._standing_of(old) != self._standing_of(fact):
            return "changed"
        return "kept" if self._struck_in(old) else None

    def faults_of(self, fact: Interval, with_messages: bool) -> Iterator[tuple[str, int]]:
        old = self._old(fact)
        for statement in reversed(self._struck_in(old) if old else []):
            ids = [old.id if old else "", statement.id, statement.message_id * with_messages]
            yield from ((each, statement.recorded_us) for each in ids if each)

    def _old(self, fact: Interval) -> Interval | None:
        places = map(place_of, reversed(fact.statements))
        return next((self._was[place] for place in places if place in self._was), None)

    def _struck_in(self, fact: Interval) -> list[Statement]:
        return [statement for statement in fact.statements if place_of(statement) in self._strikes]

    def _is_active(self, fact: Interval) -> bool:
        return fact.status(self._moment) == "active"

    def _standing_of(self, fact: Interval) -> tuple[str, str, int | None]:
        return fact.status(self._moment), fact.state(self._moment), fact.due_us(self._moment)
