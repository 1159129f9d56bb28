"""Masks running text: a cheap look for a hint first, and a finder only where there is one."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from afterlog.projections.text.spoken import Spoken, number_words
from afterlog.services.masking import cards, keys, labelled, questions
from afterlog.services.masking.cards import Called
from afterlog.services.masking.languages import any_of, fold, holds
from afterlog.services.masking.questions import Asked
from afterlog.services.masking.spans import Span, replace

_hints_at_key = holds(keys.HINT)
_hints_at_any = holds(rf"{any_of('hint')}|{keys.HINT}|\[card|/[2-4]\d")
_hints_at_request = holds(f"{any_of('hint')}|{any_of('expiry')}")
_DATA_URL = re.compile(r"(data:[\w/+.;=-]{0,128};base64,[A-Za-z0-9+/]*+=*+)", re.ASCII)

# A mask can change how its neighbours read. The passes are bounded to keep the time linear.
_PASSES = 5
_WORDS_OF_A_CARD = 4
"""The fewest number words in a row that could be part of one."""


def may_hold_secret(text: str) -> bool:
    """By itself, whatever was asked."""
    folded = fold(text)
    return _hints_at_any(folded) or _may_hold_card(text, folded)


def _may_hold_card(text: str, folded: str) -> bool:
    return bool(cards.HINT.search(folded) or number_words(text, _WORDS_OF_A_CARD))


def depends_on_question(text: str) -> bool:
    """Whether `mask_prose` could give another result for some question than it does for none."""
    is_short = len(text) <= questions.LONGEST_ANSWER
    spoken = number_words(text, 1 if is_short else _WORDS_OF_A_CARD)
    for reading in (text, _InDigits(text, spoken).text) if spoken else (text,):
        folded = fold(reading)
        if cards.HINT.search(folded) or questions.may_be_answer(reading, folded):
            return True
    return False


def mask_prose(text: str, question: str | None = "", *, number: Called | None = None) -> str:
    """`question` is what the text replies to. `number` is what its field calls a long number."""
    is_short = len(text) <= questions.LONGEST_ANSWER
    if is_short and _may_ask_for_secret(question):
        asked = questions.read_question(question)
    elif not may_hold_secret(text):
        return text
    elif number or not question or not _may_hold_card(text, fold(text)):
        asked = Asked(number=number or Called.NOTHING)
    else:
        asked = questions.read_question(question)
    if ";base64," not in text:
        return _mask_until_settled(text, asked)
    pieces = _DATA_URL.split(text)
    pieces[::2] = [_mask_until_settled(piece, Asked()) for piece in pieces[::2]]
    masked = "".join(pieces)
    return text if masked == text else masked


def _may_ask_for_secret(question: str | None) -> bool:
    if not question or question == questions.SECRET_GIVEN:
        return question != ""
    return _hints_at_request(fold(question[-questions.TAIL :]))


def _mask_until_settled(text: str, asked: Asked) -> str:
    for _ in range(_PASSES):
        folded = fold(text)
        has_label = labelled.may_have_label(folded)
        spans = list(_find(text, folded, asked, has_label))
        is_expected = has_label or asked.kinds or "[card" in folded
        if spoken := number_words(text, 1 if is_expected else _WORDS_OF_A_CARD):
            typed = _InDigits(text, spoken)
            found = _find(typed.text, fold(typed.text), asked, has_label)
            spans += filter(None, map(typed.as_said, found))
        if not spans:
            break
        text = replace(text, spans)
    return text


def _find(text: str, folded: str, asked: Asked, has_label: bool) -> Iterator[Span]:
    if has_label:
        yield from labelled.find_labelled(text, folded)
    if _hints_at_key(folded):
        yield from keys.find_keys(text)
    yield from cards.find_cards(folded, asked.number)
    yield from cards.find_card_details(text, folded)
    yield from questions.find_answer(text, folded, asked)


class _InDigits:
    """A transcript as it might have been typed: its number words as digits, a space apart."""

    def __init__(self, text: str, spoken: list[Spoken]) -> None:
        self._spoken = spoken
        self._starts: list[int] = []
        self._ends: list[int] = []
        pieces, done, length = [], 0, 0
        for start, end, digits in spoken:
            pieces += [text[done:start], " ".join(digits)]
            self._starts.append(length + start - done)
            length = self._starts[-1] + len(pieces[-1])
            self._ends.append(length)
            done = end
        self.text = "".join(pieces) + text[done:]

    def as_said(self, span: Span) -> Span | None:
        """Its place in the original, with all of each number that it touches. None if with none."""
        first, last = bisect_right(self._ends, span.start), bisect_left(self._starts, span.end) - 1
        if first > last:
            return None
        start = self._spoken[first].start - max(0, self._starts[first] - span.start)
        end = self._spoken[last].end + max(0, span.end - self._ends[last])
        return Span(start, end, span.replacement)
