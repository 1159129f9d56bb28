"""Values that one place has shown to be sensitive, to be found wherever else they stand.

They are a customer's words, so they are never compiled into a pattern, which `re` would cache.
"""

import re
from collections.abc import Iterator

from afterlog.projections.extraction.folding import fold
from afterlog.projections.extraction.patterns import word_set

_WORD = re.compile(r"[a-z0-9]+|[^\W\x00-\x7f]")
_ONLY_A_NUMBER = re.compile(r"[\d +().-]+")
_DIGITS = re.compile(r"\d+")
_MOST_GROUPS = 8
_SHORTEST_NUMBER = 7
_LAST_DIGITS = 10
"""A phone number is the same with or without its country's code."""
_SAYS_NOTHING = word_set(
    "yes yeah yep sure none null nil unknown true false new used good fair poor like refurbished"
    " damaged the and 是的 有的 没有 全新 未知"
)


class Known:
    def __init__(self) -> None:
        self._phrases: dict[str, dict[tuple[str, ...], str]] = {}
        """By their first word, with their class."""
        self._numbers: dict[str, str] = {}

    def __bool__(self) -> bool:
        return bool(self._phrases or self._numbers)

    def add(self, value: str, name: str) -> bool:
        """Says whether it was new."""
        folded = fold(value)
        digits = "".join(_DIGITS.findall(folded))
        if len(digits) >= _SHORTEST_NUMBER and _ONLY_A_NUMBER.fullmatch(folded):
            is_new = _number_key(digits) not in self._numbers
            self._numbers.setdefault(_number_key(digits), name)
            return is_new
        words = tuple(_singular(word) for word in _WORD.findall(folded))
        if says_nothing(folded) or len("".join(words).encode()) < (5 if digits else 3):
            return False
        if len(words) == 1 and not words[0].isascii():  # One character is part of many words.
            return False
        alike = self._phrases.setdefault(words[0], {})
        is_new = words not in alike
        alike.setdefault(words, name)
        return is_new

    def find(self, folded: str) -> Iterator[tuple[int, int, str]]:
        if self._phrases:
            yield from self._find_phrases(folded)
        if self._numbers:
            yield from self._find_numbers(folded)

    def _find_phrases(self, folded: str) -> Iterator[tuple[int, int, str]]:
        found = list(_WORD.finditer(folded))
        words = [_singular(match[0]) for match in found]
        for place, word in enumerate(words):
            for phrase, name in self._phrases.get(word, {}).items():
                if tuple(words[place : place + len(phrase)]) == phrase:
                    yield found[place].start(), found[place + len(phrase) - 1].end(), name

    def _find_numbers(self, folded: str) -> Iterator[tuple[int, int, str]]:
        """However their digits are grouped."""
        groups = list(_DIGITS.finditer(folded))
        for place, first in enumerate(groups):
            digits, end = "", first.start()
            for group in groups[place : place + _MOST_GROUPS]:
                gap = folded[end : group.start()]
                if len(gap) > 2 or gap.strip(" ().-"):
                    break
                digits, end = digits + group[0], group.end()
                if name := self._numbers.get(_number_key(digits)):
                    yield first.start(), end, name


def says_nothing(folded: str) -> bool:
    """A product's `condition` is "like new", and a customer's `allergies` are "none"."""
    return folded.strip() in _SAYS_NOTHING or _SAYS_NOTHING.issuperset(_WORD.findall(folded))


def _number_key(digits: str) -> str:
    return digits[-_LAST_DIGITS:] if len(digits) <= _LAST_DIGITS + 4 else digits


def _singular(word: str) -> str:
    return word.removesuffix("s") if len(word) > 3 else word
