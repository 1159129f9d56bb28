"""Values that one place has shown to be sensitive, to be found wherever else they stand.

They are a customer's words, so they are never compiled into a pattern, which `re` would cache.
"""

import re
from collections.abc import Iterator

from afterlog.projections.extraction.patterns import word_set
from afterlog.services.sensitive.spelling import fold

_WORD = re.compile(r"[a-z0-9ßœ]+|[^\W\x00-\x7f]")
_ONLY_A_NUMBER = re.compile(r"[\d +().-]+")
_DIGITS = re.compile(r"\d+")
_LINES = re.compile(r"\s*(?:[,;\n，、](?! ?\d+\w?\s*(?:[,;\n]|$))|(?<=[省市区县都府県]))\s*")
_NUMBERED = re.compile(r",? ?[A-Za-z]{0,2}\d+[A-Za-z]{0,2}")
_SHORTEST_STREET = 8
"""In bytes."""
_MOST_GROUPS = 8
_SHORTEST_NUMBER = 7
_LAST_DIGITS = 10
"""A phone number is the same with or without its country's code."""
_SAYS_NOTHING = word_set(
    "yes yeah yep sure none null nil unknown true false new used good fair poor like refurbished"
    " damaged the and 是的 有的 没有 全新 未知 なし 新品"
    " si ja oui sim nein non nao nada ninguna ninguno keine aucun aucune nenhuma nenhum"
)


class Known:
    def __init__(self) -> None:
        self._phrases: dict[str, dict[tuple[str, ...], str]] = {}
        """By their first word, with their class."""
        self._numbers: dict[str, str] = {}

    def __bool__(self) -> bool:
        return bool(self._phrases or self._numbers)

    def add(self, value: str, name: str, is_fact: bool = False) -> bool:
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
        # One character is part of many words, but 卵 may be all of an allergy.
        if len(words) == 1 and not (words[0].isascii() or is_fact):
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


def street_names(address: str) -> Iterator[str]:
    """An agent repeats "Tanner Row" of "6 Tanner Row, York". A town alone is no contact detail."""
    if "@" in address or not _DIGITS.search(address):
        return
    for line in _LINES.split(address):
        if _DIGITS.search(line) and not _ONLY_A_NUMBER.fullmatch(line):
            yield line
            name = max(_NUMBERED.split(line), key=len).strip(" .-")
            if len(name.encode()) >= _SHORTEST_STREET:
                yield name


def says_nothing(folded: str) -> bool:
    """A product's `condition` is "like new", and a customer's `allergies` are "none"."""
    return folded.strip() in _SAYS_NOTHING or _SAYS_NOTHING.issuperset(_WORD.findall(folded))


def _number_key(digits: str) -> str:
    return digits[-_LAST_DIGITS:] if len(digits) <= _LAST_DIGITS + 4 else digits


def _singular(word: str) -> str:
    return word.removesuffix("s") if len(word) > 3 else word
