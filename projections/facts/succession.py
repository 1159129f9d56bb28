"""Walks through what was said about one person or thing, and decides what replaced what."""

from collections import defaultdict

from afterlog.projections.facts.interval import Interval, takes_effect_us
from afterlog.projections.facts.values import value_key
from afterlog.projections.rows import Statement

SURE = 0.75
"""A contradiction that is less confident than this, and than the fact, waits."""


class Succession:
    """Give it statements in the order in which they take effect."""

    def __init__(self) -> None:
        self.intervals: list[Interval] = []
        self._open: dict[str, dict[str, Interval]] = defaultdict(dict)
        """What has not been ended, pending or not, by attribute and value."""

    def take(self, statement: Statement, confirmation: Statement | None) -> None:
        if statement.confirms:
            self._vouch_for(statement)
        elif statement.forgotten:
            self._unsettle(statement)
        elif statement.ends:
            self._end(statement)
        elif statement.value:
            self._state(statement, confirmation)

    def _state(self, statement: Statement, confirmation: Statement | None) -> None:
        moment = takes_effect_us(statement)
        rivals = self._rivals(statement)
        standing = [rival for rival in rivals if rival.status(moment) == "active"]
        if statement.implied and not standing and not confirmation:
            return
        fact = self._interval_for(statement)
        fact.confirmation = confirmation or fact.confirmation
        if confirmation or not _must_wait(statement, standing):
            self._establish(fact, statement, rivals)
        elif len(fact.statements) == 1 or fact.waits_from_us is not None:
            _challenge(fact, standing)

    def _rivals(self, statement: Statement) -> list[Interval]:
        key, attribute = value_key(statement.value), statement.attribute
        others = () if statement.many else self._open[attribute].items()
        rivals = [fact for value, fact in others if value != key]
        for name, values in self._open.items():
            fact = values.get(key) if name != attribute else None
            if fact and (name in statement.opposes or attribute in fact.statements[0].opposes):
                rivals.append(fact)
        return rivals

    def _interval_for(self, statement: Statement) -> Interval:
        """A repeat adds evidence and renews the time to live, but bridges no stated end."""
        values, key = self._open[statement.attribute], value_key(statement.value)
        fact = values.get(key)
        end = fact.statements[-1].valid_to_us if fact else None
        if fact is None or (end is not None and end < takes_effect_us(statement)):
            fact = values[key] = Interval([], statement.valid_from_us)
            self.intervals.append(fact)
        fact.statements.append(statement)
        return fact

    def _establish(self, fact: Interval, statement: Statement, rivals: list[Interval]) -> None:
        if fact.contradicts or len(fact.statements) == 1:
            # "Since last year" cannot reach back past the last time the old value was affirmed.
            affirmed = (takes_effect_us(rival.statements[-1]) for rival in rivals)
            fact.valid_from_us = max([statement.valid_from_us, *affirmed])
            start = fact.valid_from_us
        else:
            start = takes_effect_us(statement)
            # A repeat answers a doubtful challenge, but not the customer's word against a system.
            if statement.verified and statement.kind != "state":
                rivals = [rival for rival in rivals if rival not in fact.challengers]
        for rival in rivals:
            if rival not in fact.challengers:
                fact.replaces.append(rival)
            self._close(rival, start, statement)
        fact.waits_from_us, fact.contradicts = None, []

    def _close(self, fact: Interval, moment_us: int, by: Statement) -> None:
        first = fact.statements[0]
        self._open[first.attribute].pop(value_key(first.value), None)
        fact.ended_us, fact.ended_by = max(moment_us, fact.valid_from_us), by

    def _end(self, statement: Statement) -> None:
        moment, key = takes_effect_us(statement), value_key(statement.value)
        for value, fact in list(self._open[statement.attribute].items()):
            if key and value != key:
                continue
            if statement.held or _is_weaker(statement, fact, deliberate=True):
                _wait(fact, moment)
            else:
                affirmed = takes_effect_us(fact.statements[-1])
                self._close(fact, max(statement.valid_from_us, affirmed), statement)

    def _unsettle(self, blank: Statement) -> None:
        """Its value is gone, so whatever it may have replaced has to be confirmed."""
        own = [blank.attribute] if blank.ends or not blank.many else []
        for attribute in (*own, *blank.opposes):
            for fact in self._open[attribute].values():
                _wait(fact, takes_effect_us(blank))

    def _vouch_for(self, confirmation: Statement) -> None:
        """Besides settling what it covers, a confirmation is the latest word on the matter."""
        fact = self._open[confirmation.attribute].get(value_key(confirmation.value))
        if fact is None:
            return
        fact.confirmation, fact.waits_from_us = confirmation, None
        for challenger in fact.challengers:
            if challenger.ended_us is None:
                self._close(challenger, confirmation.at_us, confirmation)


def _must_wait(statement: Statement, standing: list[Interval]) -> bool:
    return (
        statement.held
        or statement.implied
        or any(_is_weaker(statement, fact, statement.correction) for fact in standing)
    )


def _is_weaker(statement: Statement, fact: Interval, deliberate: bool) -> bool:
    """`deliberate` is whether it says outright that the fact has changed."""
    held = fact.latest
    if held.verified and held.kind == "state" and not statement.verified:
        return True
    if statement.source == "llm" and (held.source != "llm" or fact.confirmation):
        return True
    if deliberate:
        return False
    outranked = held.verified or (held.kind == "constraint" and statement.kind != "constraint")
    doubtful = statement.confidence < min(SURE, fact.confidence)
    return doubtful or (outranked and not statement.verified)


def _challenge(fact: Interval, standing: list[Interval]) -> None:
    _wait(fact, fact.valid_from_us)
    for rival in standing:
        if rival not in fact.contradicts:
            fact.contradicts.append(rival)
            rival.challengers.append(fact)


def _wait(fact: Interval, moment_us: int) -> None:
    if fact.waits_from_us is None:
        fact.waits_from_us = moment_us
