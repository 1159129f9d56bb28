"""One spelling of a text for the classes to match, and the way back to the text's own places."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from afterlog.projections.extraction.folding import plain
from afterlog.projections.text.spoken import spoken_numbers

_BARE_LETTERS = {
    code: base
    for code in range(0xC0, 0x250)
    if (base := unicodedata.normalize("NFD", chr(code))[0]).isascii()
} | str.maketrans("−ºª", "-oa")
_LOOSE_ACCENTS = re.compile("[\u0300-\u036f]+")
_SHORTEST_GROUP = 3
"""Of a number that is partly read out, as in "617 five five five 0194"."""


def unaccented(text: str) -> str:
    """People leave accents out. Every character keeps its place."""
    return text if text.isascii() else plain(text).translate(_BARE_LETTERS)


def fold(text: str) -> str:
    return unaccented(text).lower()


class Written:
    """A text with its spoken numbers in digits, and without accents that are characters apart."""

    def __init__(self, said: str) -> None:
        changes = [
            (start, end, digits) for start, end, digits in spoken_numbers(said, _SHORTEST_GROUP)
        ]
        self._numbers = {start for start, _, _ in changes}
        changes += [(*found.span(), "") for found in _LOOSE_ACCENTS.finditer(said)]
        self._said: list[tuple[int, int]] = []
        self._starts: list[int] = []
        self._ends: list[int] = []
        parts: list[str] = []
        done = length = 0
        for start, end, new in sorted(changes):
            if start >= done:
                parts += said[done:start], new
                length += start - done + len(new)
                self._said.append((start, end))
                self._starts.append(length - len(new))
                self._ends.append(length)
                done = end
        self.text = "".join([*parts, said[done:]])

    @property
    def spoken(self) -> Sequence[tuple[int, int]]:
        """The places in `text` of the numbers that were read out."""
        places = zip(self._said, self._starts, self._ends, strict=True)
        return [(start, end) for said, start, end in places if said[0] in self._numbers]

    def as_said(self, start: int, end: int) -> tuple[int, int]:
        """A place in `text` as one in the original. It takes in any number that it touches."""
        if (n := bisect_right(self._starts, start) - 1) >= 0:
            inside = start < self._ends[n]
            start = self._said[n][0] if inside else self._said[n][1] + start - self._ends[n]
        if (n := max(bisect_left(self._starts, end), bisect_right(self._ends, end)) - 1) >= 0:
            end = self._said[n][1] + max(end - self._ends[n], 0)
        return start, end
