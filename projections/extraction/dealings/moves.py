"""Finds the clauses that do something about an action: ask for it, promise it, refuse it."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from afterlog.projections.extraction.clauses import Clause
from afterlog.projections.extraction.passage import Passage
from afterlog.projections.extraction.patterns import Hit, Table, compiled, word_set
from afterlog.projections.extraction.tables.syntax import Cue, Mood

_MOST_MOVES = 16
_GRANTED = word_set("refund return exchange replacement repair credit discount charge shipment")
"""Of these, "can you…?" may only ask whether it is possible. Of the others, it is a request."""


class Move(NamedTuple):
    state: str
    action: str
    """Empty for "that" or "it"."""
    clause: Clause
    action_end: int


def find_moves(passage: Passage, by_user: bool) -> Iterator[Move]:
    return islice(_moves(passage, by_user), _MOST_MOVES)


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
