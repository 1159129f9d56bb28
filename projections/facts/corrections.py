"""Bulk corrections: the rows that mark them, and which statements those rows strike out.

A mark holds no value of the customer's, and changes no other row. So an undo only has to lift it.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from afterlog.api.corrections import Selection
from afterlog.api.ids import FACT_PREFIX, RESERVED_PREFIX, derived_id
from afterlog.api.times import to_micros
from afterlog.projections.facts.retractions import Place, place_of
from afterlog.projections.facts.values import value_key
from afterlog.projections.rows import Statement, ids_behind
from afterlog.streams.events import Actor
from afterlog.streams.events.facts import CorrectionApplied, CorrectionLifted, Misreading

APPLIED, LIFTED = "correction", "undo"
MARKS = (APPLIED, LIFTED)

_selection = lru_cache(maxsize=256)(lambda text: Selection.model_validate_json(text))
_actor = lru_cache(maxsize=1024)(lambda text: Actor.model_validate_json(text))


def marks(origin: dict[str, Any], event: CorrectionApplied | CorrectionLifted) -> list[Statement]:
    """One row for each misreading, so that forgetting one leaves the correction on the rest."""
    at_us = to_micros(event.at)
    verdict = LIFTED if isinstance(event, CorrectionLifted) else APPLIED
    mark = Statement(
        **origin,
        n=0,
        id=derived_id(FACT_PREFIX, event.correction, verdict),
        about="",
        attribute="",
        value="",
        at_us=at_us,
        utc_offset=0,
        valid_from_us=at_us,
        verdict=verdict,
        reference=event.correction,
    )
    if isinstance(event, CorrectionLifted):
        return [mark]
    mark.details = event.selection.model_dump_json(exclude_defaults=True)
    return [
        replace(
            mark, id=m.id, covers=m.evidence, source=m.source, value=m.digest, sources=m.made_from
        )
        for m in event.misreadings
    ] or [mark]


def misreading(correction: str, statement: Statement) -> Misreading:
    return Misreading(
        id=derived_id(FACT_PREFIX, correction, statement.id, statement.source),
        evidence=statement.evidence_id,
        source=statement.source,
        digest=_digest(correction, statement),
        made_from=ids_behind(statement),
    )


def selects(selection: Selection, started_us: int, statement: Statement) -> bool:
    """A doubt is never selected: it is what keeps an erasure from bringing an old value back."""
    actor = _actor(statement.actor)
    moment = statement.at_us if selection.by == "at" else statement.recorded_us
    return (
        statement.verdict not in (*MARKS, "doubt")
        and statement.recorded_us <= started_us
        and selection.agent in (None, actor.agent)
        and selection.version in (None, actor.version)
        and (selection.rule is None or _is_by(selection.rule, statement))
        and selection.rule_version in (None, statement.rule_version)
        and (not selection.sources or statement.source in selection.sources)
        and (selection.since is None or to_micros(selection.since) <= moment)
        and (selection.until is None or moment < to_micros(selection.until))
    )


def in_force(statements: Sequence[Statement]) -> list[Statement]:
    """The marks that have not been lifted. An undo counts even if it overtook its mark."""
    lifted = {s.reference for s in statements if s.verdict == LIFTED}
    return [s for s in statements if s.verdict == APPLIED and s.reference not in lifted]


def struck(applied: Iterable[Statement], statements: Sequence[Statement]) -> dict[Place, Statement]:
    """For each statement that the marks are on, the first such mark."""
    found: dict[Place, Statement] = {}
    by_evidence: dict[str, list[Statement]] = {}
    for mark in applied:
        if mark.covers:
            by_evidence = by_evidence or _by_evidence(statements)
            targets = _misread(mark, by_evidence.get(mark.covers, ()))
        else:
            targets = _written(mark, statements)
        for target in targets:
            found.setdefault(place_of(target), mark)
    return found


def _written(mark: Statement, statements: Sequence[Statement]) -> list[Statement]:
    """What an LLM read in the same message is no second witness, so it goes too."""
    selection = _selection(mark.details)
    own = [s for s in statements if selects(selection, mark.at_us, s)]
    messages = {s.message_id for s in own if s.message_id}
    return own + [s for s in statements if s.source == "llm" and s.message_id in messages]


def _misread(mark: Statement, same_evidence: Collection[Statement]) -> list[Statement]:
    """Newer rules may give the rule or the attribute another name."""
    rule = _selection(mark.details).rule or ""
    return [
        s
        for s in same_evidence
        if s.source == mark.source
        if s.id in mark.sources or (_is_by(rule, s) and _digest(mark.reference, s) == mark.value)
    ]


def _is_by(rule: str, statement: Statement) -> bool:
    return f"{statement.rule}.".startswith(f"{rule}.")


def _by_evidence(statements: Sequence[Statement]) -> dict[str, list[Statement]]:
    found: dict[str, list[Statement]] = {}
    for statement in statements:
        if not statement.verdict:
            found.setdefault(statement.evidence_id, []).append(statement)
    return found


def _digest(correction: str, statement: Statement) -> str:
    return derived_id(RESERVED_PREFIX, correction, value_key(statement.value))
