"""Reads what a clause says of its subject."""

from typing import NamedTuple

from afterlog.projections.extraction.clauses import Clause
from afterlog.projections.extraction.passage import Passage
from afterlog.projections.extraction.patterns import Hit, Table, compiled
from afterlog.projections.extraction.statements.values import Value, read_values
from afterlog.projections.extraction.tables.statements import Frame, Predicates
from afterlog.projections.extraction.tables.syntax import Cue

_MOST_MODIFIERS = 7


class Predication(NamedTuple):
    frame: Frame
    values: list[Value]
    cues: int
    end: int


def read_predicate(passage: Passage, clause: Clause, start: int, cues: int) -> Predication | None:
    """Steps over auxiliaries and adverbs, gathering their cues, until a predicate matches."""
    folded, end = passage.folded, clause.end
    predicates, modifiers = clause.language.predicates, clause.language.syntax.modifiers
    for _ in range(_MOST_MODIFIERS):
        for table in _tables(predicates, cues):
            hit = table.match(folded, start, end)
            if hit and (found := complete(passage, clause, hit, cues)):
                return found
        modifier = modifiers.match(folded, start, end)
        if not modifier:
            return None
        # Two denials cancel out: 不是不喜欢, "I don't not like it".
        if modifier.meaning & cues & Cue.NOT:
            return None
        start, cues = modifier.end, cues | modifier.meaning
    return None


def _tables(predicates: Predicates, cues: int) -> tuple[Table[Frame], ...]:
    if cues & Cue.BE:
        return predicates.after_be, predicates.verbs
    return (predicates.after_have, predicates.verbs) if cues & Cue.HAVE else (predicates.verbs,)


def complete(
    passage: Passage, clause: Clause, hit: Hit[Frame] | None, cues: int
) -> Predication | None:
    """Adds the values to a predicate, if it has any."""
    if not hit:
        return None
    frame, language = hit.meaning, clause.language
    start, end = hit.group or (hit.end, clause.end)
    values = read_values(frame.shape, passage, language.values, start, end)
    if not values or (cues & frame.cues & Cue.NOT):
        return None
    end = max(hit.end, values[-1].end)
    if compiled(language.syntax.changed).match(passage.folded, end, clause.end):
        cues |= Cue.CORRECTION
    return Predication(frame, values, cues | frame.cues, end)
