"""Patterns that are compiled when first used, so that start-up does not pay for the rules."""

import re
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Generic, NamedTuple, TypeVar

Meaning = TypeVar("Meaning")


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Only for the tables' patterns, as the cache has no bound."""
    return re.compile(pattern)


def one_of(words: str) -> str:
    """A pattern for any of the words, longest first. An underscore stands for a space."""
    longest_first = sorted(words.split(), key=len, reverse=True)
    return "(?:" + "|".join(longest_first).replace("_", " ") + ")"


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


class Hit(NamedTuple, Generic[Meaning]):
    meaning: Meaning
    start: int
    end: int
    group: tuple[int, int] | None
    """The span of the row's first group that took part."""
    row: int


class Table(Generic[Meaning]):
    """Rows of a meaning and its pattern, tried in order, in one pass of the regex engine.

    `before` and `after` surround every row, and have no groups.
    """

    def __init__(self, *rows: tuple[Meaning, str], before: str = "", after: str = "") -> None:
        self.rows = rows
        # An empty, named group closes each row, and tells which one matched.
        marked = (f"(?:{pattern})(?P<r{row}>)" for row, (_, pattern) in enumerate(rows))
        self._source = f"{before}(?:{'|'.join(marked) or '(?!)'}){after}"

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(self._source)

    @cached_property
    def _rows_by_mark(self) -> dict[int | None, tuple[int, range]]:
        marks = [0, *self._pattern.groupindex.values()]
        return {mark: (row, range(marks[row] + 1, mark)) for row, mark in enumerate(marks[1:])}

    def match(self, text: str, start: int, end: int) -> Hit[Meaning] | None:
        match = self._pattern.match(text, start, end)
        return self._hit(match) if match else None

    def search(self, text: str, start: int, end: int) -> Hit[Meaning] | None:
        match = self._pattern.search(text, start, end)
        return self._hit(match) if match else None

    def find_all(self, text: str, start: int, end: int) -> Iterator[Hit[Meaning]]:
        return map(self._hit, self._pattern.finditer(text, start, end))

    def _hit(self, match: re.Match[str]) -> Hit[Meaning]:
        row, groups = self._rows_by_mark[match.lastindex]
        span = None
        for group in groups:
            if match.start(group) >= 0:
                span = match.span(group)
                break
        return Hit(self.rows[row][0], match.start(), match.end(), span, row)
