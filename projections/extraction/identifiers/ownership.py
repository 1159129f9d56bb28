"""Decides whether a user who mentions an identifier is giving it as their own, current one."""

import re

from afterlog.projections.extraction.identifiers.found import Found
from afterlog.projections.extraction.identifiers.labels import LINK, NAMED_AFTER, REACH
from afterlog.projections.extraction.identifiers.questions import THIRD_PARTY, Question
from afterlog.projections.extraction.languages import in_any_language

_OWN = re.compile(in_any_language(lambda language: language.identifiers.own))
_SUPPOSED = re.compile(in_any_language(lambda language: language.grammar.supposition))
_OUTDATED = re.compile(in_any_language(lambda language: language.identifiers.outdated_before))
_OUTDATED_AFTER = re.compile(in_any_language(lambda language: language.identifiers.outdated_after))
_NEGATION = in_any_language(lambda language: language.grammar.negation)
_NEGATED = re.compile(rf"{_NEGATION}[ :#\"]{{0,3}}\Z")
_ALTERNATIVE = re.compile(" ?" + in_any_language(lambda language: language.grammar.conjunction))
_HEADING_WORD = in_any_language(lambda language: language.identifiers.heading)
_HEADING = re.compile(rf"(?:{_HEADING_WORD}|{LINK}){{0,24}}+")
_SENTENCE_END = re.compile(r"[.?!](?:\s|$)|[。\n]")
_CLAUSE_END = re.compile(rf"{_SENTENCE_END.pattern}|[,;|]|\s\s|\b(?:but|and|so)\b")
_SERVICE_MAILBOX = re.compile(r"(?:no-?reply|support|help|service|info|sales|billing|orders?)@")


def is_asserted(folded: str, found: Found, after: int) -> bool:
    """Neither denied nor an example. `after` is where the previous value ended."""
    lead = _lead(folded, found, after)
    label = found.label
    denied = _NEGATED.search(lead) or (
        label
        and _NEGATED.search(folded, max(after, label.start - 16), label.start)
        and label.end >= found.candidate.start - 2
    )
    return not (denied or _SUPPOSED.search(_CLAUSE_END.split(lead)[-1]))


def is_current(folded: str, found: Found, after: int) -> bool:
    clause = _CLAUSE_END.split(_lead(folded, found, after))[-1]
    outdated = _OUTDATED.search(clause) or _OUTDATED_AFTER.match(folded, found.candidate.end)
    return not outdated and is_asserted(folded, found, after)


def _lead(folded: str, found: Found, after: int) -> str:
    start = found.candidate.start
    return folded[max(after, start - REACH) : start]


def is_speakers(folded: str, found: Found, question: Question, after: int, inherited: bool) -> bool:
    """Takes a positive sign: a wrong phone number is worse than a missing one.

    `inherited` is false if the turn's previous contact detail was someone else's.
    """
    lead = _lead(folded, found, after)
    sentence = _SENTENCE_END.split(lead)[-1]
    for owner in (_owner_after(folded, found), _last_owner(sentence)):
        if owner is not None:
            return owner
    if _SERVICE_MAILBOX.match(found.candidate.text):
        return False
    if found.kind in question.kinds:
        return not question.about_others
    if not inherited or _last_owner(lead) is False:
        return False
    return _is_headed(folded, found, after)


def is_anothers(folded: str, found: Found, after: int) -> bool:
    return _last_owner(_lead(folded, found, after)) is False


def _owner_after(folded: str, found: Found) -> bool | None:
    """As in "… is my sister's number"."""
    end = found.candidate.end
    if _OWN.match(folded, end):
        return True
    if not NAMED_AFTER.match(folded, end):
        return None
    return _last_owner(_CLAUSE_END.split(folded[end : end + 48].lstrip(", "))[0])


def _last_owner(text: str) -> bool | None:
    """Whether the last one that the text points to is the speaker; None if it points to no one."""
    own = max((match.end() for match in _OWN.finditer(text)), default=-1)
    other = max((match.end() for match in THIRD_PARTY.finditer(text)), default=-1)
    return None if own == other == -1 else own > other


def _is_bare(text: str) -> bool:
    return _HEADING.fullmatch(text) is not None


def _is_headed(folded: str, found: Found, after: int) -> bool:
    """Whether the clause holds only the value and perhaps its name, as on a form."""
    start = found.candidate.start
    label = found.label if found.label and found.label.start < start else None
    opening = label.start if label else start
    if not _is_bare(_CLAUSE_END.split(folded[max(after, opening - REACH) : opening])[-1]):
        return False
    if label:
        return _is_bare(folded[label.end : start])
    end = found.candidate.end
    rest = _CLAUSE_END.split(folded[end : end + 32])[0]
    return _is_bare(rest) or _ALTERNATIVE.match(rest) is not None
