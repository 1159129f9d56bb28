"""What finds one class of data."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from afterlog.projections.extraction.patterns import compiled, plain
from afterlog.projections.rulebook.schema import spans
from afterlog.projections.text.spoken import spoken_numbers
from afterlog.streams.control.events import SensitiveClass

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


Place = tuple[int, int]
Find = Callable[[str, str], Iterable[Place]]
"""Is given a text, and the same text folded."""

_NAME_PARTS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\x00-\x7f]")


@dataclass(frozen=True, slots=True)
class Detector:
    name: str
    attributes: tuple[str, ...] = ()
    """A fact, entity or field is of the class if its name holds one of these."""
    shapes: tuple[Find, ...] = ()
    """Values that are known by their look, unless the rules took them for an order's id."""
    values: tuple[Find, ...] = ()
    """Values that are known for sure, and so are withheld wherever else they stand."""
    topics: tuple[Find, ...] = ()
    """Words that give away the whole clause that they stand in."""
    questions: tuple[tuple[Find, Find], ...] = ()
    """What asks for the class in an agent's turn, and the value in the reply to that."""
    spoken_digits: int = 0
    """A number of so many digits that is read out is of the class, unless it is an order's id."""

    def names(self, field: str) -> bool:
        """`home_address` and `phoneNumber` are contact details, and `is_pregnant` is health."""
        words = _words_of(field)
        plain = fold(field.replace("_", " "))
        return any(_words_of(each) in words for each in self.attributes) or any(
            next(iter(find(text, text)), None) for find in self.topics for text in (words, plain)
        )

    def extended(self, own: SensitiveClass) -> "Detector":
        words = (matching("|".join(map(_inflected, own.words))),) if own.words else ()
        return replace(
            self,
            attributes=(*self.attributes, *own.attributes),
            values=(*self.values, *(partial(_own_pattern, each) for each in own.patterns)),
            topics=(*self.topics, *words),
        )


def matching(pattern: str, hint: str = "") -> Find:
    """On the folded text. It finds the last group that took part, or else the whole match.

    The pattern may have accents and traditional characters, which are folded like the text's. A
    slow one is tried only where the quick `hint` is found.
    """
    pattern, hint = unaccented(pattern), unaccented(hint)

    def find(text: str, folded: str) -> Iterator[Place]:
        if compiled(hint).search(folded):
            yield from (m.span(m.lastindex or 0) for m in compiled(pattern).finditer(folded))

    return find


def _own_pattern(pattern: str, text: str, folded: str) -> Iterator[Place]:
    return spans(pattern, text, most=None)


def _inflected(phrase: str) -> str:
    folded = fold(phrase).strip()
    words = r"[\s-]+".join(map(re.escape, folded.split()))
    if re.search("[a-z][ey]$", folded):
        words = words[:-1] + ("(?:y|ie[sd])" if folded[-1] == "y" else "(?:e[sd]?|ing)")
    start = "(?<![a-z0-9])" if folded[0].isascii() else ""
    return start + words + ("(?:e?s|ed|ing)?(?![a-z0-9])" if folded[-1].isascii() else "")


def _words_of(name: str) -> str:
    """With a space around each, so that `in` compares whole words."""
    words = (fold(word).removesuffix("s") for word in _NAME_PARTS.findall(unaccented(name)))
    return f" {' '.join(words) or name} "
