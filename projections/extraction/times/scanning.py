"""Finds the forms of one language in a text."""

import re
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple, TypeVar

from afterlog.projections.extraction.money.spotting import Spotter
from afterlog.projections.extraction.times.language import Form, Language
from afterlog.projections.extraction.times.terms.term import Term

_Key = TypeVar("_Key", bound=str)
_CAPTURE = re.compile(r"(?<!\\)\((?!\?)")
_REACH = 32
"""How far back a word can stand and still govern a phrase."""


class Piece(NamedTuple):
    start: int
    end: int
    terms: tuple[Term, ...]
    form: Form


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Compiles on first use, as a process may never meet most forms. Holds only the tables."""
    return re.compile(pattern, re.ASCII)


@cache
def _ending(pattern: str) -> re.Pattern[str]:
    return compiled(rf"(?:{pattern})\Z")


def preceding(pattern: str, text: str, place: int, reach: int = _REACH) -> re.Match[str] | None:
    """The match that ends right at a place."""
    return _ending(pattern).search(text, max(0, place - reach), place)


def named(patterns: Mapping[_Key, str]) -> str:
    """One pattern whose `lastgroup` is the key that matched."""
    return "|".join(f"(?P<{key}>{pattern})" for key, pattern in patterns.items())


class Scanner:
    def __init__(self, language: Language) -> None:
        self.language = language
        # An empty group ends each form, and tells which one matched.
        forms = "|".join(
            _CAPTURE.sub("(?:", f"(?:{form.pattern})") + "()" for form in language.forms
        )
        self._spotter = Spotter(
            f"{language.edge}(?:{forms})",
            words=language.words,
            marks=language.marks,
            idle=language.idle,
            sequel=language.sequel,
            lead=language.lead,
        )

    def pieces(self, folded: str) -> list[Piece]:
        return [self._piece(match) for match in self._spotter.matches(folded)]

    def _piece(self, match: re.Match[str]) -> Piece:
        form = self.language.forms[match.groups().index("") - 1]
        start, end = match.span(1)
        return Piece(start, end, _terms(form, match.string, start), form)


def _terms(form: Form, folded: str, start: int) -> tuple[Term, ...]:
    match = compiled(form.pattern).match(folded, start)
    try:
        meaning = form.meaning(*match.groups()) if match else ()
    except ValueError:
        return ()
    return (meaning,) if isinstance(meaning, Term) else tuple(meaning)
