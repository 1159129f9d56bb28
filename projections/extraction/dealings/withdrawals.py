"""Takes a consent back. In doubt, nothing is authorised."""

from afterlog.projections.extraction.clauses import Clause
from afterlog.projections.extraction.dialogue import carrying
from afterlog.projections.extraction.model import Claim, Dialogue
from afterlog.projections.extraction.passage import Passage
from afterlog.projections.extraction.patterns import compiled
from afterlog.projections.extraction.tables.syntax import Mood
from afterlog.projections.extraction.vocabulary import described

_CONSENTED = "consented"
"""The action that the user last authorised, and for how many more turns "wait, no" means it."""
_PATIENCE = 3
_FIRST_CLAUSES = 4


def withdrawal(action: str, clause: Clause, rule: str) -> Claim:
    """With no action, it ends every authorisation."""
    span = clause.opening, clause.end
    return described(
        Claim("authorisation", action, *span, f"authorisation.{rule}", confidence=0.9, ends=True)
    )


def second_thoughts(passage: Passage, dialogue: Dialogue) -> Claim | None:
    if _CONSENTED not in dialogue:
        return None
    action, turns_left = dialogue[_CONSENTED]
    if passage.is_foreign and passage.clauses:
        refusals = (mark for mark in passage.marks if mark.stance == "no")
        if any(
            m.label == "that" or (m.label == "consent" and turns_left == _PATIENCE)
            for m in refusals
        ):
            return withdrawal(action, passage.clauses[0], "withdrawn")
    for clause in passage.clauses[:_FIRST_CLAUSES]:
        words = clause.language.dealings
        patterns = [words.second_thoughts, *([words.dissent] * (turns_left == _PATIENCE))]
        if clause.mood is Mood.STATED and any(
            compiled(pattern).match(passage.folded, start, clause.end)
            for pattern in patterns
            for start in (clause.opening, clause.start)
        ):
            return withdrawal(action, clause, "withdrawn")
    return None


def note_consent(dialogue: Dialogue, claims: list[Claim]) -> Dialogue:
    """After the user's turn."""
    for claim in reversed(claims):
        if claim.kind == "authorisation" and not claim.ends:
            return carrying(dialogue, _CONSENTED, [dict(claim.details)["action"], _PATIENCE])
    return aged(dialogue)


def aged(dialogue: Dialogue) -> Dialogue:
    """Also after the agent has asked something else, since a plain no then answers that."""
    if _CONSENTED not in dialogue:
        return dialogue
    action, turns_left = dialogue[_CONSENTED]
    return carrying(dialogue, _CONSENTED, [action, turns_left - 1] if turns_left > 1 else None)
