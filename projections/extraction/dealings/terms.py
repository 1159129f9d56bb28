"""The particulars of a request or a promise: what it is for, how much, and by when."""

from datetime import datetime

from afterlog.projections.extraction import quantities
from afterlog.projections.extraction.dealings.moves import Move
from afterlog.projections.extraction.identifiers.candidates import IDS
from afterlog.projections.extraction.labels import ACTIONS
from afterlog.projections.extraction.marked_values import trimmed
from afterlog.projections.extraction.passage import Passage
from afterlog.projections.extraction.patterns import compiled
from afterlog.projections.extraction.times.deadlines import deadline
from afterlog.streams.events.readings import Mark

_PAID = frozenset(("refund", "credit", "discount", "charge"))
_REACH = 200
_NOT_DUE_REACH = 24


def terms_of(passage: Passage, move: Move) -> dict[str, str]:
    terms = {"action": move.action}
    if reference := _reference(passage, move):
        terms["reference"] = reference
    sums = passage.entities_in(("money",), move.clause.opening, move.clause.end)
    if not sums and move.state == "offered":
        # "The fee is $55. Shall I charge your card?"
        earlier = passage.entities_in(("money",), 0, move.clause.start)
        sums = earlier if len(earlier) == 1 else []
    if move.is_marked:
        # A sentence may also name the price that was paid, or another action's sum.
        marks = _nearest(passage, move, "amount")
        sums = [
            s for mark in marks for s in passage.entities_in(("money",), mark.start - 3, mark.end)
        ]
    if sums and move.action in _PAID:
        amount, _, currency = sums[0].value.partition(" ")
        terms |= {"amount": amount, "currency": currency}
    return {name: value for name, value in terms.items() if value}


def _reference(passage: Passage, move: Move) -> str:
    clause = move.clause
    ids = passage.entities_in(IDS, clause.start, clause.end)
    if ids:
        return min(ids, key=lambda entity: abs(entity.start - move.action_end)).value
    own = compiled(clause.language.dealings.reference)
    match = own.match(passage.folded, move.action_end, clause.end)
    if match:
        return match[1].upper()
    # "Order 88213 came damaged. I want a refund."
    nearby = passage.entities_in(IDS, max(0, clause.start - _REACH), clause.end + _REACH)
    return nearby[0].value if len({entity.value for entity in nearby}) == 1 else ""


def due_date(passage: Passage, move: Move) -> datetime | None:
    """It may come a clause later: "I'll refund it, and you'll have it by Friday"."""
    if move.is_marked:
        return _marked_due(passage, move)
    clause = move.clause
    not_due = compiled(clause.language.dealings.not_due)
    arrival = compiled(clause.language.dealings.arrival)
    for start, moment in quantities.deadlines(passage, clause.opening):
        if start >= clause.end and not arrival.search(passage.folded, clause.end, start + 24):
            break
        if not not_due.search(passage.folded, max(0, start - _NOT_DUE_REACH), start):
            return moment
    return _marked_due(passage, move)


def _marked_due(passage: Passage, move: Move) -> datetime | None:
    for mark in _nearest(passage, move, "due"):
        start, end = trimmed(passage.text, mark.start, mark.end, mark.label)
        return deadline(passage.text[start:end], passage.at, passage.language)
    return None


def _nearest(passage: Passage, move: Move, label: str) -> list[Mark]:
    """The mark of this label that is nearest to the action, and nearer to it than to any other."""

    def distance(mark: Mark, place: int) -> int:
        outside = not move.clause.opening <= place <= move.clause.end
        apart = outside != (not move.clause.opening <= mark.start < move.clause.end)
        return min(abs(mark.start - place), abs(mark.end - place)) + _REACH * apart

    others = [
        mark.end
        for mark in passage.marks
        if mark.label in (_PAID if label == "amount" else ACTIONS)
        and not move.clause.opening <= mark.start < move.clause.end
    ]
    own = [
        mark
        for mark in passage.marks
        if mark.label == label
        and mark.sure >= 0.5
        and all(distance(mark, move.action_end) <= distance(mark, other) for other in others)
    ]
    return sorted(own, key=lambda mark: distance(mark, move.action_end))[:1]
