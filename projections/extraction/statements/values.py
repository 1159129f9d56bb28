"""Cuts a short, clean value out of the text that follows a predicate, or refuses it."""

from collections.abc import Callable
from typing import NamedTuple

from afterlog.projections.extraction import quantities
from afterlog.projections.extraction.passage import Passage
from afterlog.projections.extraction.patterns import compiled
from afterlog.projections.extraction.statements.subjects import evident_name_end, name_end
from afterlog.projections.extraction.table_forms import Shape, ValueWords

_EDGES = " ,:-'\"*()!~、"
_ADDRESS_REACH = 4


class Value(NamedTuple):
    text: str
    start: int
    end: int


def read_values(
    shape: Shape, passage: Passage, words: ValueWords, start: int, end: int
) -> list[Value]:
    start, end = _stripped(passage.folded, start, end)
    return _READERS[shape](passage, words, start, end) if start < end else []


def _stripped(folded: str, start: int, end: int) -> tuple[int, int]:
    stretch = folded[start:end]
    start += len(stretch) - len(stretch.lstrip(_EDGES))
    return start, start + len(stretch.strip(_EDGES))


def _exact(passage: Passage, _: ValueWords, start: int, end: int) -> list[Value]:
    return [Value(" ".join(passage.text[start:end].split()), start, end)]


def _term(passage: Passage, _: ValueWords, start: int, end: int) -> list[Value]:
    return [Value(passage.folded[start:end], start, end)]


def _before_tail(folded: str, words: ValueWords, start: int, end: int) -> tuple[int, int]:
    tail = compiled(words.tail).search(folded, start, end)
    return _stripped(folded, start, tail.start() if tail else end)


def _kept(passage: Passage, words: ValueWords, start: int, end: int) -> list[Value]:
    folded = passage.folded
    if lead := compiled(words.lead).match(folded, start, end):
        start = lead.end()
    start, end = _stripped(folded, start, end)
    if start == end or compiled(words.vague).match(folded, start, end):
        return []
    return _exact(passage, words, start, end)


def _listed(folded: str, words: ValueWords, start: int, end: int) -> list[tuple[int, int]]:
    spans = []
    for separator in compiled(words.separator).finditer(folded, start, end):
        spans.append((start, separator.start()))
        start = separator.end()
    return [*spans, (start, end)]


def _choice(passage: Passage, words: ValueWords, start: int, end: int) -> list[Value]:
    """A phrase is kept whole or not at all: "hotels with casinos" must not become "hotels"."""
    folded = passage.folded
    start, end = _before_tail(folded, words, start, end)
    if end - start > words.longest_phrase * 2 // 3:
        aside = compiled(words.aside).search(folded, start, end)
        end = aside.start() if aside else end
    items = _listed(folded, words, start, end)
    if all(compiled(words.simple_item).fullmatch(folded, *item) for item in items):
        return [value for item in items for value in _kept(passage, words, *item)]
    return _kept(passage, words, start, end) if end - start <= words.longest_phrase else []


def _phrase(passage: Passage, words: ValueWords, start: int, end: int) -> list[Value]:
    if compiled(words.particular).match(passage.folded, start, end):
        return []
    return _choice(passage, words, start, end)


def _items(passage: Passage, words: ValueWords, start: int, end: int) -> list[Value]:
    folded = passage.folded
    values: list[Value] = []
    for item in _listed(folded, words, *_before_tail(folded, words, start, end)):
        if not compiled(words.item).fullmatch(folded, *item):
            break
        values += _kept(passage, words, *item)
    return values


def _proper(passage: Passage, words: ValueWords, start: int, end: int) -> list[Value]:
    start, end = _before_tail(passage.folded, words, start, end)
    proper = compiled(words.proper).match(passage.text, start, end)
    if not proper and not passage.text[:start].islower():
        return []  # Someone who uses capitals would have used them here.
    end = proper.end() if proper else name_end(passage, words, start, end)
    if end == start or compiled(words.vague).match(passage.folded, start, end):
        return []
    return _exact(passage, words, start, end)


def _name(passage: Passage, words: ValueWords, start: int, end: int) -> list[Value]:
    end = name_end(passage, words, *_before_tail(passage.folded, words, start, end))
    return _exact(passage, words, start, end) if end > start else []


def _evident_name(passage: Passage, words: ValueWords, start: int, end: int) -> list[Value]:
    end = evident_name_end(passage, words, *_before_tail(passage.folded, words, start, end))
    return _exact(passage, words, start, end) if end > start else []


def _money(passage: Passage, words: ValueWords, start: int, end: int) -> list[Value]:
    roughly = compiled(words.roughly).match(passage.folded, start, end)
    found = quantities.amount_at(passage.text, roughly.end() if roughly else start, end)
    if not found or compiled(words.counted).match(passage.folded, found[2], end):
        return []
    return [Value(*found)]


def _birthday(passage: Passage, words: ValueWords, start: int, end: int) -> list[Value]:
    lead = compiled(words.lead).match(passage.folded, start, end)
    found = quantities.birthday_at(passage.text, lead.end() if lead else start, end, passage.at)
    return [Value(*found)] if found else []


def _address(passage: Passage, _: ValueWords, start: int, end: int) -> list[Value]:
    found = passage.entities_in(("address",), start, start + _ADDRESS_REACH)
    return [Value(entity.value, entity.start, entity.end) for entity in found]


_READERS: dict[Shape, Callable[[Passage, ValueWords, int, int], list[Value]]] = {
    "phrase": _phrase,
    "choice": _choice,
    "items": _items,
    "proper": _proper,
    "name": _name,
    "evident_name": _evident_name,
    "exact": _exact,
    "term": _term,
    "money": _money,
    "birthday": _birthday,
    "address": _address,
}
