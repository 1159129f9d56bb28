"""Reads a bare value as the answer to the agent's question, or as a change to the last one."""

import re
from collections.abc import Iterator, Sequence

from afterlog.projections.extraction.languages import language_of
from afterlog.projections.extraction.model import Claim
from afterlog.projections.extraction.passage import Passage
from afterlog.projections.extraction.patterns import compiled
from afterlog.projections.extraction.statements.values import Value, read_values
from afterlog.projections.extraction.tables.language import Language
from afterlog.projections.extraction.tables.syntax import Mood
from afterlog.projections.extraction.vocabulary import described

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
