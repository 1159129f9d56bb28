"""What finds one class of data."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from afterlog.projections.extraction.patterns import compiled
from afterlog.projections.rulebook.patterns import spans
from afterlog.services.sensitive.spelling import fold, unaccented
from afterlog.streams.control.events.sensitive import SensitiveClass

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
