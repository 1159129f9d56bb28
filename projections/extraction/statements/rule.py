"""Reads a user's statements and answers, and keeps track of what the agent has asked."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from afterlog.projections.extraction.languages import language_of
from afterlog.projections.extraction.model import (
    MOST_CLAIMS,
    Claim,
    Dialogue,
    Reading,
    carrying,
    described,
)
from afterlog.projections.extraction.passage import Clause, Passage
from afterlog.projections.extraction.patterns import Hit, compiled
from afterlog.projections.extraction.statements.claims import Speech
from afterlog.projections.extraction.statements.subjects import USER
from afterlog.projections.extraction.statements.values import Value, read_values
from afterlog.projections.extraction.table_forms import Cue, Language, Mood, Shift

_TAIL = 400
_SENTENCE = re.compile(r"[^.?!。\n]+\??")
_FIELD = re.compile(r"(?:[^,;|/\n.!。]|\.(?=\w))++")
_MOST_FIELDS = 6
_LONGEST_WORD = 7
_CONFIDENCE = 0.9


def asked_for(folded: str) -> list[str]:
    """The attributes that an agent's turn asks the user for."""
    start = max(0, len(folded) - _TAIL)
    language = language_of(folded, start, len(folded))
    if not compiled(language.predicates.asked_hint).search(folded, start):
        return []
    return [
        hit.meaning
        for sentence in _SENTENCE.finditer(folded, start)
        if sentence[0].endswith("?") or compiled(language.grammar.request).search(sentence[0])
        for hit in language.predicates.asked.find_all(folded, *sentence.span())
        if hit.meaning
    ]


def asks_for_a_number(folded: str) -> bool:
    start = max(0, len(folded) - _TAIL)
    counting = language_of(folded, start, len(folded)).predicates.counting
    return bool(compiled(counting).search(folded, start))


def read_answers(passage: Passage, wanted: Sequence[str]) -> Iterator[Claim]:
    """One field of the reply answers one question: "Mia Berg, gold"."""
    clauses = passage.clauses
    if not clauses or clauses[0].mood is not Mood.STATED:
        return
    taken: set[int] = set()
    # A name has the loosest shape, so it takes what the others leave.
    for attribute in sorted(wanted, key=lambda attribute: attribute == "name"):
        for value in _answer(passage, attribute, taken):
            yield _claim(attribute, value, "answer")


def _answer(passage: Passage, attribute: str, taken: set[int]) -> list[Value]:
    folded = passage.folded
    if attribute == "address":
        found = passage.entities_in(("address",), 0, len(folded))
        denial = passage.clauses[0].language.predicates.not_an_answer
        if len(found) != 1 or compiled(denial).search(folded, 0, found[0].start):
            return []
        return [Value(found[0].value, found[0].start, found[0].end)]
    for _, field in zip(range(_MOST_FIELDS), _FIELD.finditer(folded), strict=False):
        if field.start() in taken or folded[field.end() - 1] == "?":
            continue
        language = _language(passage, field.start(), field.end())
        lead = compiled(language.predicates.answer_lead).match(folded, *field.span())
        start = lead.end() if lead else field.start()
        if values := _bare_value(passage, language, attribute, start, field.end()):
            taken.add(field.start())
            return values
    return []


def _language(passage: Passage, start: int, end: int) -> Language:
    return language_of(passage.folded, start, min(end, start + _TAIL))


def _bare_value(
    passage: Passage, language: Language, attribute: str, start: int, end: int
) -> list[Value]:
    predicates, folded = language.predicates, passage.folded
    if attribute not in predicates.answers:
        return []
    shape, pattern = predicates.answers[attribute]
    if shape in ("money", "birthday", "address", "items"):
        end = min(len(folded), start + _TAIL)  # These may hold the marks that part fields.
    match = compiled(pattern).match(folded, start, end)
    if not match:
        return []
    span = match.span(1) if match.lastindex else (match.end(), end)
    values = read_values(shape, passage, language.values, *span)
    if values and shape == "name" and not _is_bare_name(values[0].text):
        return []
    if values and compiled(predicates.answer_end).match(folded, max(values[-1].end, match.end())):
        return values
    return []


def _is_bare_name(text: str) -> bool:
    """One word in capitals is likelier a code, and one long word in small letters is no name."""
    return " " in text or not (text.isupper() or (text.islower() and len(text) > _LONGEST_WORD))


def read_revision(passage: Passage, attribute: str) -> Iterator[Claim]:
    """As in "Sorry, make that 20,000", after a turn that gave the attribute."""
    for clause in passage.clauses[:_MOST_FIELDS]:
        language = clause.language
        lead = compiled(language.predicates.revision).match(
            passage.folded, clause.opening, clause.end
        )
        if lead and (clause.mood is Mood.STATED or (lead.lastgroup and clause.mood is Mood.ASKED)):
            for value in _bare_value(passage, language, attribute, lead.end(), clause.end):
                yield _claim(attribute, value, "revision")


def _claim(attribute: str, value: Value, rule: str) -> Claim:
    claim = Claim(
        attribute,
        *value,
        rule=f"{rule}.{attribute}",
        confidence=_CONFIDENCE,
        correction=rule == "revision",
    )
    return described(claim)


# Reads a change of home or of employer that leaves some of it unsaid: "I left Porto for Ghent".


PLACES = ("home", "employer")
_FIRST_CLAUSES = 6
_RULE = "statement.shift"
_SURE, _DOUBTFUL = 0.8, 0.6


def places_in(claims: Sequence[Claim], earlier: Sequence[str]) -> list[str]:
    """Which of the two the user has spoken of in this conversation."""
    spoken = {claim.attribute for claim in claims if claim.about == USER and not claim.ends}
    return [place for place in PLACES if place in spoken or place in earlier]


def read_shifts(passage: Passage, spoken_of: Sequence[str]) -> Iterator[Claim]:
    """It counts only if the wording fits just one of the places spoken of."""
    for clause in passage.clauses[:_FIRST_CLAUSES]:
        if clause.mood is not Mood.STATED or clause.cues & (Cue.HEDGED | Cue.UNREAL):
            continue
        hit = clause.language.predicates.shifts.match(passage.folded, clause.start, clause.end)
        if hit:
            fitting = [p for p in hit.meaning.places if hit.meaning.plain or p in spoken_of]
            if len(fitting) == 1:
                yield from map(described, _claims(passage, clause, hit, fitting[0]))


def _claims(passage: Passage, clause: Clause, hit: Hit[Shift], place: str) -> list[Claim]:
    if not hit.group:
        return [Claim(place, "", hit.start, hit.end, _RULE, confidence=_SURE, ends=True)]
    sure = hit.meaning.sure
    return [
        Claim(place, *value, _RULE, confidence=_SURE if sure else _DOUBTFUL, correction=sure)
        for value in read_values("proper", passage, clause.language.values, *hit.group)
    ]


# Reads a change of taste that does not name the thing again: "I don't like them any more".


_LONGEST = 40
_CHANGED_TASTE_CONFIDENCE = 0.85


def only_taste(claims: list[Claim]) -> str:
    """What the user likes or dislikes, if the claims hold just that."""
    if len(claims) != 1 or claims[0].about != USER or not claims[0].opposes:
        return ""
    return claims[0].value if len(claims[0].value) <= _LONGEST else ""


def read_turnabouts(passage: Passage, taste: str, after: int) -> Iterator[Claim]:
    for clause in passage.clauses:
        if clause.mood is Mood.STATED and clause.start >= after:
            hit = clause.language.predicates.turnabouts.match(
                passage.folded, clause.start, clause.end
            )
            if hit:
                said = (hit.meaning, taste, hit.start, hit.end, "statement.turnabout")
                yield described(Claim(*said, confidence=_CHANGED_TASTE_CONFIDENCE, correction=True))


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
