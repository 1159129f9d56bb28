"""Finds the clauses that do something about an action: ask for it, promise it, refuse it."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from afterlog.projections.extraction import quantities
from afterlog.projections.extraction.identifiers.candidates import IDS
from afterlog.projections.extraction.labels import ACTIONS
from afterlog.projections.extraction.learned import OVERRULING, PLAINLY
from afterlog.projections.extraction.marked_values import trimmed
from afterlog.projections.extraction.passage import Clause, Passage
from afterlog.projections.extraction.patterns import Hit, Table, compiled, word_set
from afterlog.projections.extraction.table_forms import Cue, Mood
from afterlog.projections.extraction.times.deadlines import deadline
from afterlog.streams.events.messages import Mark

_MOST_MOVES = 16
_GRANTED = word_set("refund return exchange replacement repair credit discount charge shipment")
"""Of these, "can you…?" may only ask whether it is possible. Of the others, it is a request."""
_SURE, _SURE_OF_VAGUE, _SURE_OF_DISCUSSED = 0.8, 0.85, 0.6
_VAGUE = word_set("change booking replacement shipment visit repair")
"""These are said in words that mostly mean something else, such as "a new one" and "arrange"."""
_STANDS_FOR = {
    "change": ("address_change", "exchange"),
    "shipment": ("replacement", "exchange", "invoice"),
    "replacement": ("exchange",),
    "exchange": ("replacement",),
    "email": ("invoice",),
    "credit": ("discount",),
}
"""The words for each may mean one of these, if that is under discussion."""
_BESIDE = 20
_ACTIONS = {"send_email": "email", "that": ""}
_USER_STATES = {"yes": "open", "no": "revoked", "done": "fulfilled"}
_AGENT_STATES = {"yes": "promised", "no": "refused", "done": "fulfilled", "offer": "offered"}
_UNMEANT = frozenset(Mood) - {Mood.STATED, Mood.ASKED}


class Move(NamedTuple):
    state: str
    action: str
    """Empty for "that" or "it"."""
    clause: Clause
    action_end: int
    is_marked: bool = False
    """Whether the learned reader found it. Its clause is then a whole sentence."""


def find_moves(
    passage: Passage, by_user: bool, may_deal: bool, discussed: Collection[str]
) -> list[Move]:
    """`may_deal` is whether the turn has any word that the rules would start from.

    A mark knows only its own turn, so its doubt which action is meant yields to one `discussed`.
    """
    found = list(islice(_moves(passage, by_user), _MOST_MOVES)) if may_deal else []
    marks = [mark for mark in passage.marks if mark.label in ACTIONS][:_MOST_MOVES]
    if passage.is_foreign:
        found = [move for move in found if any(_holds(move, mark) for mark in marks)]
    found = [move for move in found if not any(_renames(mark, move) for mark in marks)]
    moves = [move for move in found if not any(_overrules(mark, move) for mark in marks)]
    for mark in marks:
        state = (_USER_STATES if by_user else _AGENT_STATES).get(mark.stance)
        action = _meant(mark, discussed, {_ACTIONS.get(m.label, m.label) for m in marks})
        sure, least = mark.sure, _SURE_OF_VAGUE if action in _VAGUE else _SURE
        if action in discussed:
            sure, least = mark.found, _SURE_OF_DISCUSSED
        # What the customer arranges for a relative is the customer's request.
        if not state or sure * mark.stance_sure * (1 - mark.other**3) < least:
            continue
        # To end a promise wrongly loses it, and the rules know a refusal from a policy.
        if not passage.is_foreign and state == "refused" and action not in discussed:
            continue
        if by_user and action in _GRANTED and _only_asks(passage):
            continue
        if any(_is_the_same(move, mark) or move[:2] == (state, action) for move in found):
            continue
        if by_user and action == "charge" and state in ("open", "revoked"):
            state = "authorised" if state == "open" else "withdrawn"
        if sentence := _sentence(passage, mark):
            moves.append(Move(state, action, sentence, mark.end, is_marked=True))
    return sorted(moves, key=lambda move: move.action_end) if marks else moves


def _meant(mark: Mark, discussed: Collection[str], named: set[str]) -> str:
    """`named` are the actions that the turn has marks for."""
    own, *others = (_ACTIONS.get(label, label) for label in (mark.label, *mark.also[:2]))
    possible = [*_STANDS_FOR.get(own, ()), *(others if mark.sure < _SURE * mark.found else ())]
    meant = (each for each in possible if each in discussed and each not in named)
    return own if own in discussed else next(meant, own)


def _only_asks(passage: Passage) -> bool:
    """A turn that is nothing but "Could I get a refund?". After a complaint, it is a request."""
    return not passage.is_foreign and [c.mood for c in passage.clauses] == [Mood.ASKED]


def _holds(move: Move, mark: Mark) -> bool:
    return move.clause.opening < mark.end and mark.start < move.clause.end


def _is_the_same(move: Move, mark: Mark) -> bool:
    """Rather than another action further on in the clause."""
    return _holds(move, mark) and (mark.start < move.action_end + _BESIDE or not move.action)


def _renames(mark: Mark, move: Move) -> bool:
    """The rules take 退 for a refund, whatever follows."""
    is_longer = mark.start < move.action_end < mark.end and mark.sure >= PLAINLY
    return is_longer and _ACTIONS.get(mark.label, mark.label) not in ("", move.action)


def _overrules(mark: Mark, move: Move) -> bool:
    """As in "I want a refund, if it doesn't arrive"."""
    is_unmeant = mark.stance == "maybe" and mark.stance_sure >= OVERRULING and mark.found >= _SURE
    is_same = _holds(move, mark) and _ACTIONS.get(mark.label, mark.label) == move.action
    return is_unmeant and is_same and move.state in ("open", "promised")


def _sentence(passage: Passage, mark: Mark) -> Clause | None:
    """None where the rules know that the words are a joke, a role play or someone else's."""
    clauses = passage.clauses
    first = last = next((n for n, clause in enumerate(clauses) if mark.start < clause.end), -1)
    is_plain = mark.stance_sure * (1 - mark.other) >= PLAINLY
    unmeant = _UNMEANT - {Mood.SUPPOSED, Mood.REPORTED} if is_plain else _UNMEANT
    if first < 0 or (clauses[first].mood in unmeant and not passage.is_foreign):
        return None
    while first and clauses[first].continues:
        first -= 1
    while last + 1 < len(clauses) and clauses[last + 1].continues:
        last += 1
    return replace(clauses[first], start=clauses[first].opening, end=clauses[last].end)


def _moves(passage: Passage, by_user: bool) -> Iterator[Move]:
    for clause in passage.clauses:
        if clause.mood not in (Mood.STATED, Mood.ASKED) or clause.cues & Cue.HEDGED:
            continue
        words = clause.language.dealings
        leads = words.user_leads if by_user else words.agent_leads
        move = _led(passage, clause, leads) or _passive(passage, clause)
        if not move or not _is_meant(move):
            continue
        if move.state in ("asked", "urged"):
            move = move._replace(state="open")
        yield move
        yield from _joined(passage, move)


def _is_meant(move: Move) -> bool:
    if move.state in ("asked", "urged"):
        return move.state == "urged" or move.action not in _GRANTED
    return (move.state == "offered") == (move.clause.mood is Mood.ASKED)


def _led(passage: Passage, clause: Clause, leads: Table[str]) -> Move | None:
    lead = leads.match(passage.folded, clause.start, clause.end)
    if not lead or not lead.meaning:
        return None
    action = _action_at(passage, clause, lead.end)
    if not action:
        return None
    general = compiled(clause.language.dealings.general)
    if lead.meaning == "refused" and general.match(passage.folded, action.end, clause.end):
        return None
    return Move(lead.meaning, action.meaning, clause, action.end)


def _joined(passage: Passage, move: Move) -> Iterator[Move]:
    """As in "I'll cancel the order and refund you"."""
    clause = move.clause
    also = compiled(clause.language.dealings.also)
    for link in also.finditer(passage.folded, move.action_end, clause.end):
        action = _action_at(passage, clause, link.end())
        if action and action.meaning not in ("", move.action):
            yield Move(move.state, action.meaning, clause, action.end)


def _action_at(passage: Passage, clause: Clause, start: int) -> Hit[str] | None:
    words = clause.language.dealings
    gap = compiled(words.before_action).match(passage.folded, start, clause.end)
    bare = start + passage.folded.startswith(" ", start)
    for position in (bare, gap.end()) if gap and gap.end() > bare else (bare,):
        action = words.actions.match(passage.folded, position, clause.end)
        if action:
            topic = compiled(words.not_an_action).match(passage.folded, action.end, clause.end)
            return None if topic else action
    return None


def _passive(passage: Passage, clause: Clause) -> Move | None:
    """As in "Your refund has been issued" and "It was approved"."""
    words, folded = clause.language.dealings, passage.folded
    if pronoun := compiled(words.pronoun).match(folded, clause.start, clause.end):
        outcome = words.outcomes.match(folded, pronoun.end(), clause.end)
        if outcome:
            return Move(outcome.meaning, "", clause, pronoun.end())
    subject = compiled(words.subject).match(folded, clause.start, clause.end)
    noun = subject and words.nouns.match(folded, subject.end(), clause.end)
    if not noun:
        return None
    gap = compiled(words.after_subject).match(folded, noun.end, clause.end)
    outcome = words.outcomes.match(folded, gap.end() if gap else noun.end, clause.end)
    return Move(outcome.meaning, noun.meaning, clause, noun.end) if outcome else None


# The particulars of a request or a promise: what it is for, how much, and by when.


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
