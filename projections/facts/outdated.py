"""Finds the passages of messages that no longer say what is so."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from afterlog.projections.facts.interval import Interval
from afterlog.projections.facts.kinds import UNSETTLED_STATES
from afterlog.projections.facts.values import value_key
from afterlog.projections.facts.verdicts import topic_of
from afterlog.projections.rows import Statement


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
