"""Derives facts, with their intervals of validity, from statements.

Two things always hold:

- The history depends on when things were so, not on the order in which they were logged.
- Only the statements given are consulted, so a prefix of the log gives what was known then.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from afterlog.projections.rows import Statement

Status = Literal["active", "pending", "superseded", "retracted", "expired"]


@dataclass(slots=True)
class Interval:
    """One value holding for one stretch of time: a fact."""

    statements: list[Statement]
    """All that said so, earliest first."""
    valid_to_us: int | None = None
    replaced: bool = False
    retracted: bool = False

    @property
    def first_recorded(self) -> Statement:
        """It gives the fact its id, which so stays the same as evidence is added."""
        return min(self.statements, key=lambda statement: (statement.seq, statement.n))

    @property
    def latest(self) -> Statement:
        return self.statements[-1]

    @property
    def valid_from_us(self) -> int:
        return self.statements[0].valid_from_us

    def status(self, moment_us: int) -> Status:
        if self.retracted:
            return "retracted"
        if moment_us < self.valid_from_us:
            return "pending"
        if self.valid_to_us is None or moment_us < self.valid_to_us:
            return "active"
        return "superseded" if self.replaced else "expired"


def timeline(statements: Iterable[Statement]) -> list[Interval]:
    """Every fact there has been, by what it is about, its attribute, and then its time."""
    topics: dict[tuple[str, str], list[Statement]] = defaultdict(list)
    for statement in statements:
        topics[statement.about, statement.attribute].append(statement)
    return [interval for topic in sorted(topics) for interval in _history(topics[topic])]


def present(statements: Sequence[Statement], now_us: int) -> int:
    """The moment at which to judge what is current. What has been said is never in the future."""
    return max([now_us, *(statement.at_us for statement in statements)])


def value_key(value: str) -> str:
    """Equal for two spellings of one value."""
    return " ".join(unicodedata.normalize("NFKC", value).casefold().split())


def _history(statements: list[Statement]) -> list[Interval]:
    disbelieved = {(value_key(s.value), evidence) for s in statements for evidence in s.retracts}
    believed: list[Statement] = []
    retracted: dict[str, list[Statement]] = defaultdict(list)
    for statement in sorted(statements, key=lambda s: (s.valid_from_us, s.seq, s.n)):
        key = value_key(statement.value)
        if (key, statement.evidence_id) in disbelieved:
            retracted[key].append(statement)
        elif not statement.retracts:
            believed.append(statement)
    intervals = [*_succession(believed), *(Interval(s, retracted=True) for s in retracted.values())]
    return sorted(intervals, key=lambda interval: interval.valid_from_us)


def _succession(assertions: list[Statement]) -> Iterator[Interval]:
    """A repeat adds evidence. A new value ends the others, unless the attribute holds many."""
    holding: dict[str, Interval] = {}
    for statement in assertions:
        key, start = value_key(statement.value), statement.valid_from_us
        if not statement.many:
            for other in [other for other in holding if other != key]:
                _end(holding.pop(other), start)
        interval = holding.get(key)
        if interval is None or _ended_before(interval, start):
            interval = holding[key] = Interval([])
            yield interval
        interval.statements.append(statement)
        interval.valid_to_us = statement.valid_to_us


def _ended_before(interval: Interval, moment_us: int) -> bool:
    return interval.valid_to_us is not None and interval.valid_to_us < moment_us


def _end(interval: Interval, moment_us: int) -> None:
    if not _ended_before(interval, moment_us):
        interval.valid_to_us, interval.replaced = moment_us, True
