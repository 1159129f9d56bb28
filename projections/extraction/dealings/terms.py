"""The particulars of a request or a promise: what it is for, how much, and by when."""

from datetime import datetime

from afterlog.projections.extraction import quantities
from afterlog.projections.extraction.dealings.moves import Move
from afterlog.projections.extraction.identifiers.candidates import IDS
from afterlog.projections.extraction.passage import Passage
from afterlog.projections.extraction.patterns import compiled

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
    clause = move.clause
    not_due = compiled(clause.language.dealings.not_due)
    arrival = compiled(clause.language.dealings.arrival)
    for start, deadline in quantities.deadlines(passage, clause.opening):
        if start >= clause.end and not arrival.search(passage.folded, clause.end, start + 24):
            return None
        if not not_due.search(passage.folded, max(0, start - _NOT_DUE_REACH), start):
            return deadline
    return None
