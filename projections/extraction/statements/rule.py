"""Reads a user's statements and answers, and keeps track of what the agent has asked."""

from itertools import islice

from afterlog.projections.extraction.dialogue import carrying
from afterlog.projections.extraction.model import MOST_CLAIMS, Claim, Dialogue, Reading
from afterlog.projections.extraction.passage import Passage
from afterlog.projections.extraction.statements.answers import (
    asked_for,
    asks_for_a_number,
    read_answers,
    read_revision,
)
from afterlog.projections.extraction.statements.shifts import PLACES, places_in, read_shifts
from afterlog.projections.extraction.statements.speech import Speech
from afterlog.projections.extraction.statements.subjects import USER
from afterlog.projections.extraction.statements.turnabouts import only_taste, read_turnabouts
from afterlog.projections.extraction.tables.syntax import Mood
from afterlog.projections.extraction.vocabulary import described

_WANTED = "wanted"
"""By attribute, for how many more of the user's turns the agent's question stays open."""
_LAST = "last"
"""The attribute that the user's previous turn gave, if it holds one value."""
_ROLE = "role"
"""The relative that the user's previous turn was about."""
_TASTE = "taste"
"""The one thing that the user's previous turn liked or disliked."""
_PLACES = "places"
"""Which of home and employer the user has spoken of."""
_BUDGETED = "budgeted"
"""For how many more of the user's turns "raise it to" a sum with a currency means the budget."""
_PATIENCE = 2
_BUDGET_TURNS = 4


def note_questions(passage: Passage, dialogue: Dialogue) -> Dialogue:
    """After the agent's turn. Any new question closes those that the user has passed over."""
    asked = dict.fromkeys(asked_for(passage.folded), _PATIENCE)
    wanted = dialogue.get(_WANTED, {})
    if wanted and (asked or "?" in passage.folded):
        wanted = {attribute: left for attribute, left in wanted.items() if left == _PATIENCE}
    if _LAST in dialogue and asks_for_a_number(passage.folded):
        dialogue = carrying(dialogue, _LAST, None)
    return carrying(dialogue, _WANTED, wanted | asked)


def wanted_in(dialogue: Dialogue) -> list[str]:
    return list(dialogue.get(_WANTED, ()))


def read_statements(passage: Passage, dialogue: Dialogue) -> Reading:
    speech = Speech(passage, dialogue.get(_ROLE, ""))
    claims = list(islice(speech.claims(), MOST_CLAIMS))
    if wanted := dialogue.get(_WANTED):
        given = {claim.attribute for claim in claims}
        answers = read_answers(passage, [each for each in wanted if each not in given])
        claims += [each for each in answers if not _overlaps(each, claims)]
        given = {claim.attribute for claim in claims}
        left = {each: n - 1 for each, n in wanted.items() if n > 1 and each not in given}
        dialogue = carrying(dialogue, _WANTED, left)
    if not claims and (last := dialogue.get(_LAST)):
        claims += read_revision(passage, last)
        claims += _taken_back(passage, last)
    if not claims and _BUDGETED in dialogue:
        claims += (each for each in read_revision(passage, "budget") if " " in each.value)
    places = dialogue.get(_PLACES, [])
    if all(claim.ends or claim.attribute not in PLACES for claim in claims):
        claims += read_shifts(passage, places)
    if taste := only_taste(claims) if claims else dialogue.get(_TASTE):
        claims += read_turnabouts(passage, taste, claims[0].end if claims else 0)
    if claims:
        dialogue = carrying(dialogue, _PLACES, places_in(claims, places))
    dialogue = carrying(dialogue, _TASTE, only_taste(claims))
    dialogue = carrying(dialogue, _LAST, _revisable(claims))
    dialogue = carrying(dialogue, _BUDGETED, _budgeted(dialogue, claims))
    role = speech.other.role if speech.other.end and speech.other.owner == USER else ""
    return Reading(carrying(dialogue, _ROLE, role), claims=tuple(claims))


def _overlaps(claim: Claim, others: list[Claim]) -> bool:
    return any(other.start < claim.end and claim.start < other.end for other in others)


def _revisable(claims: list[Claim]) -> str:
    if not claims:
        return ""
    last = claims[-1]
    return last.attribute if last.about == USER and not (last.many or last.ends) else ""


def _budgeted(dialogue: Dialogue, claims: list[Claim]) -> int:
    if claims and any(each.attribute == "budget" and each.about == USER for each in claims):
        return _BUDGET_TURNS
    return int(dialogue.get(_BUDGETED, 1)) - 1


def _taken_back(passage: Passage, attribute: str) -> list[Claim]:
    """A turn that says no more than "just kidding"."""
    said = [clause for clause in passage.clauses if clause.start < clause.end]
    if len(said) != 1 or said[0].mood is not Mood.JOKED:
        return []
    claim = Claim(attribute, "", said[0].start, said[0].end, "statement.joke", ends=True)
    return [described(claim)]
