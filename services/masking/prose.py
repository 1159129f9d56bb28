"""Masks running text: a cheap look for a hint first, and a finder only where there is one."""

import re
from collections.abc import Iterator

from afterlog.services.masking import cards, keys, labelled, questions
from afterlog.services.masking.spans import Span, replace

_KEY_HINT = re.compile(keys.HINT)
_LABEL_HINT = re.compile(labelled.HINT)
_ANY_HINT = re.compile(f"{labelled.HINT}|{keys.HINT}")
_DATA_URL = re.compile(r"(data:[\w/+.;=-]{0,128};base64,[A-Za-z0-9+/]*+=*+)", re.ASCII)

# A mask can change how its neighbours read. The passes are bounded to keep the time linear.
_PASSES = 4


def may_hold_secret(text: str) -> bool:
    return bool(_ANY_HINT.search(text.lower()) or cards.HINT.search(text))


def depends_on_question(text: str) -> bool:
    return bool(cards.HINT.search(text)) or (_may_be_answer(text, None) and questions.is_bare(text))


def mask_prose(text: str, question: str | None = "") -> str:
    """`question` is what the text replies to."""
    if not (may_hold_secret(text) or _may_be_answer(text, question)):
        return text
    if ";base64," not in text:
        return _mask_until_settled(text, question)
    pieces = _DATA_URL.split(text)
    pieces[::2] = [_mask_until_settled(piece, "") for piece in pieces[::2]]
    masked = "".join(pieces)
    return text if masked == text else masked


def _mask_until_settled(text: str, question: str | None) -> str:
    for _ in range(_PASSES):
        spans = list(_find(text, question))
        if not spans:
            break
        text = replace(text, spans)
    return text


def _find(text: str, question: str | None) -> Iterator[Span]:
    lowered = text.lower()
    if _LABEL_HINT.search(lowered):
        yield from labelled.find_labelled(text)
    if _KEY_HINT.search(lowered):
        yield from keys.find_keys(text)
    if cards.HINT.search(text):
        expected = questions.asks_for_identifier(question or "")
        yield from cards.find_cards(text, identifier_expected=expected)
    if _may_be_answer(text, question):
        yield from questions.find_answer(text, question)


def _may_be_answer(text: str, question: str | None) -> bool:
    is_short = len(text) <= questions.LONGEST_ANSWER and text.count(" ") <= 10
    if question is None:
        return is_short
    return bool(question and is_short and _LABEL_HINT.search(question[-questions.TAIL :].lower()))
