"""Decides which value supersedes which, and which must wait to be confirmed."""

import re
from collections import defaultdict

from afterlog.projections.facts.fact import Interval, takes_effect_us
from afterlog.projections.facts.values import mentions, value_key
from afterlog.projections.kinds import kind_of
from afterlog.projections.rows import Statement

SURE = 0.75
"""A contradiction that is less confident than this, and than the fact, waits."""
_FAMILIAR = re.compile("^[老小阿](?=.$)|(?:先生|女士|小姐|太太|老师|师傅|总|さん|様)$")
_HAN = "\u2e80"


class Supersession:
    """Give it statements in the order in which they take effect."""

    def __init__(self) -> None:
        self.intervals: list[Interval] = []
        self._open: dict[str, dict[str, Interval]] = defaultdict(dict)
        """What has not been ended, pending or not, by attribute and value."""

    def take(self, statement: Statement, confirmation: Statement | None) -> Interval | None:
        """Gives the fact that it has become evidence of."""
        if statement.ends:
            self._end(statement)
            return None
        return self._state(statement, confirmation) if statement.value else None

    def dismiss_challengers(self, fact: Interval, confirmation: Statement) -> None:
        for challenger in fact.challengers:
            if challenger.ended_us is None and fact in challenger.contradicts:
                self._close(challenger, confirmation.at_us, confirmation)

    def _state(self, statement: Statement, confirmation: Statement | None) -> Interval | None:
        moment = takes_effect_us(statement)
        rivals = self._rivals(statement)
        standing = [rival for rival in rivals if rival.status(moment) == "active"]
        if statement.implied and not standing and not confirmation:
            return None
        if not confirmation and any(_is_short_for(statement, fact) for fact in standing):
            return None
        fact = self._interval_for(statement)
        fact.confirmation = confirmation or fact.confirmation
        if confirmation or not _must_wait(statement, standing):
            self._establish(fact, statement, rivals)
        elif len(fact.statements) == 1 or fact.waits_from_us is not None:
            _challenge(fact, standing)
        return fact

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
            fact = values[key] = Interval(statement.valid_from_us)
            self.intervals.append(fact)
        fact.add(statement)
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
            if statement.verified and not kind_of(statement).is_status:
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
            # Taking back "refund" takes back "refund R17": in doubt, nothing is authorised.
            is_part = kind_of(statement).is_consent and mentions(value, key)
            if key and value != key and not is_part:
                continue
            if statement.held or _is_weaker(statement, fact, deliberate=True):
                fact.wait_from(moment)
            else:
                affirmed = takes_effect_us(fact.statements[-1])
                self._close(fact, max(statement.valid_from_us, affirmed), statement)


def _is_short_for(statement: Statement, fact: Interval) -> bool:
    """Ana Ruiz signs a mail "Ana", "Annie" or "A. Ruiz", and has not changed her name."""
    is_name = statement.attribute == "name"
    if not (is_name or fact.kind.is_identifier) or statement.source != "user":
        return False
    short, whole = _words(statement), _words(fact.latest)
    if not is_name:  # As in "the account ending 3456".
        digits = "".join(short)
        return digits.isdigit() and len(digits) <= 4 and "".join(whole).endswith(digits)
    if statement.correction:
        return False
    bare = _FAMILIAR.sub("", "".join(short))
    if not bare.isascii() and bare in "".join(whole) and len(short) == 1:
        return True
    is_informal = len(short) == 1 or any(len(word) == 1 for word in short)
    if is_informal and len(whole) > 1 and statement.rule == "reader.name":
        return True
    return all(w in whole or any(w == other[0] for other in whole) for w in short)


def _words(statement: Statement) -> list[str]:
    return re.findall(r"\w+", value_key(statement.value))


def _must_wait(statement: Statement, standing: list[Interval]) -> bool:
    return (
        statement.held
        or statement.implied
        or any(_is_weaker(statement, fact, statement.correction) for fact in standing)
    )


def _is_weaker(statement: Statement, fact: Interval, deliberate: bool) -> bool:
    """`deliberate` is whether it says outright that the fact has changed."""
    held = fact.latest
    if held.verified and fact.kind.is_status and not statement.verified:
        return True
    if statement.source == "llm" and (held.source != "llm" or fact.confirmation):
        return True
    if deliberate:  # But to put a surname right is not to give up the first name.
        is_name = (statement.attribute, statement.source) == ("name", "user") and not statement.ends
        return (
            is_name and len(_words(statement)) == 1 < len(_words(held)) and statement.value < _HAN
        )
    outranked = held.verified or (fact.kind.is_critical and not kind_of(statement).is_critical)
    doubtful = statement.confidence < min(SURE, fact.confidence)
    return doubtful or (outranked and not statement.verified)


def _challenge(fact: Interval, standing: list[Interval]) -> None:
    fact.wait_from(fact.valid_from_us)
    for rival in standing:
        if rival not in fact.contradicts:
            fact.contradicts.append(rival)
            rival.challengers.append(fact)
