"""Masks running text: a cheap look for a hint first, and a finder only where there is one."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from afterlog.projections.text.spoken import Spoken, number_words
from afterlog.services.masking import cards, passwords, questions
from afterlog.services.masking.cards import Called
from afterlog.services.masking.languages import any_of, fold, holds
from afterlog.services.masking.questions import Asked
from afterlog.services.masking.spans import MASK, Span, replace

# Matched against lower-cased text. Every shape below holds one of these (hence "kia" for
# AKIA: a rare first letter keeps the search fast).
HINT = r"_|-[a-z0-9_-]{4}|://|yj|kia|sia|za|kid|ltai|ya29|sg\.|bearer"

_VENDOR_KEY = r"""(?<![\w-])(?P<secret>
      (?:sk|xai|pplx|glpat|pypi|xox[a-z]|xapp)-(?=[a-z_-]{0,40}[A-Z0-9])
      (?=[\w-]{0,40}?[A-Za-z0-9]{10})[\w-]{16,}+
    | [sr]k_(?:live|test)_\w{8,}+
    | (?:gh[pousr]|github_pat|whsec|hf|npm|gsk|r8|shp(?:at|ss|ca)|dop_v1)_
      (?=[a-z_]{0,40}[A-Z0-9])\w{20,}+
    | (?:AKIA|ASIA)[A-Z0-9]{16}\b                 # AWS
    | AIza[\w-]{30,}+ | ya29\.[\w.-]{20,}+        # Google
    | (?:LTAI|AKID)[A-Za-z0-9]{12,}+              # Alibaba and Tencent
    | SG\.[\w-]{16,}+\.[\w-]{16,}+                # SendGrid
    | eyJ[\w-]{8,}+\.[\w-]{2,}+(?:\.[\w-]*+){1,3} # JSON Web Token
)"""
# A pasted block may have lost its last line.
_PRIVATE_KEY = r"""(?P<secret>-----BEGIN[A-Z0-9 ]{1,24}PRIVATE[ ]KEY(?:[ ]BLOCK)?-----(?:
      (?:[^-]++|-(?!----))*+-----END[A-Z0-9 ]{1,40}-----
    | (?:(?:\s|\\n)*+[A-Za-z0-9+/=]{16,}+)++
))"""
# The look-ahead spares "the bearer responsibilities".
_BEARER = r"""(?i:\bbearer)[ ]{1,4}(?=.[A-Za-z._~+/-]{0,64}?[A-Z0-9])
    (?P<secret>[\w~+/-]{6,}+(?:\.[\w~+/-]++)*+=*+)"""
_HEADER = r"""(?i:authorization["']?:[ ]?["']?(?:basic|bearer|token))[ ]
    (?P<secret>[\w.~+/-]{4,}+=*+)"""
_URL_PASSWORD = r"://[^\s:/@]{0,128}+:(?P<secret>[^\s/\"<>]{1,256})@(?=[\w\[])"
_WEBHOOK = r"://hooks\.slack\.com/services/(?P<secret>[\w/]{20,}+)"

_SHAPES = tuple(
    re.compile(shape, re.ASCII | re.VERBOSE)
    for shape in (_VENDOR_KEY, _PRIVATE_KEY, _BEARER, _HEADER, _URL_PASSWORD, _WEBHOOK)
)


def find_keys(text: str) -> Iterator[Span]:
    for shape in _SHAPES:
        for match in shape.finditer(text):
            if match["secret"] != MASK:
                yield Span(*match.span("secret"))


_hints_at_key = holds(HINT)
_hints_at_any = holds(rf"{any_of('hint')}|{passwords.INDIRECT}|{HINT}|\[card|/[2-4]\d")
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
        has_label = passwords.may_have_label(folded)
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
        yield from passwords.find_labelled(text, folded)
    if _hints_at_key(folded):
        yield from find_keys(text)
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
