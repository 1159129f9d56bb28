"""The form of a language's table of times, and how its wordings are found in a text."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import NamedTuple, TypeVar

from afterlog.projections.extraction.patterns import Spotter
from afterlog.projections.extraction.times import terms as clock
from afterlog.projections.extraction.times import terms as dates
from afterlog.projections.extraction.times.model import Bound, Lean, Occasion
from afterlog.projections.extraction.times.terms import Level, Term

NEVER = "(?!)"


@dataclass(frozen=True, slots=True)
class Form:
    """One wording. Where several match at the same place, the first in the table wins."""

    pattern: str
    meaning: Callable[..., Term | Sequence[Term]]
    """Takes the pattern's groups. Raises ValueError if they name no time."""
    after: str | None = None
    before: str | None = None
    """A form with `after` or `before` could be something else, as "may" can. It counts only if it
    comes after the one, or before the other, or is part of a longer phrase."""
    bound: Bound | None = None
    """Set if the wording holds its own bound, as "more than a week ago" does."""

    @property
    def doubtful(self) -> bool:
        return self.after is not None or self.before is not None


@dataclass(frozen=True, slots=True)
class Language:
    forms: Sequence[Form]
    words: Sequence[str]
    marks: str
    """Every form holds one of the ASCII `words`, or a match of `marks`."""
    idle: str
    """Matches at such a word or mark that is not worth a look, as in "have a nice day"."""
    lead: int
    """The most characters from the start of a form to such a word or mark."""
    sequel: str
    """Follows a form where the next may hold no such word or mark, as in "Friday at 5"."""
    edge: str
    """Holds wherever a form can start."""
    glue: str
    """May stand between the terms of one phrase."""
    link: str
    """Stands between the ends of a range."""
    pair: str
    pair_opening: str
    """A range with no link has `pair` between its ends, and this before them."""
    bounds_before: Mapping[Bound, str]
    bounds_after: Mapping[Bound, str]
    leans_before: Mapping[Lean, str]
    leans_after: Mapping[Lean, str]
    """Show which way a clause looks, from before a phrase or from after it."""
    clause_end: str
    """No cue reaches across this."""
    habit: str
    """Ends right before a phrase that comes round, and makes it no single time: "every"."""
    not_a_time: str
    """Starts right after a phrase, and shows that it is none."""
    occasions: Mapping[Occasion, str]
    """How a question asks for an occasion. The first in the table wins."""


_START = r"(?<![\w#$€£¥￥/])(?<!\w[-.:])"
_END = r"(?![\w%/]|[.:]\d|-(?!\d{1,4}[/:.-])\w)"
_RANGE_START = r"(?:(?<=[/:.]\d\d-)|(?<=/\d-)|(?<=/\d{4}-)|" + _START + ")"


def _year_first(year: str, month: str, day: str) -> list[Term]:
    return [dates.year(int(year)), dates.month(int(month)), dates.day(int(day))]


def _stamp(
    year: str, month: str, day: str, hour: str, minute: str, offset: str | None
) -> list[Term]:
    terms = [*_year_first(year, month, day), clock.clock(int(hour), int(minute), certain=True)]
    if offset is None:
        return terms
    hours, minutes = (0, 0) if offset == "z" else (int(offset[1:3]), int(offset[-2:]))
    return [*terms, clock.zone((60 * hours + minutes) * (-1 if offset[0] == "-" else 1))]


def _year_last(first: str, second: str, year: str) -> list[Term]:
    return dates.in_digits(int(first), int(second), int(year))


def time_of_day(hour: str, minute: str | None) -> Term:
    """A leading zero shows a 24-hour clock."""
    return clock.clock(int(hour), None if minute is None else int(minute), certain=hour[0] == "0")


TIME_OF_DAY = rf"{_RANGE_START}([0-2]?\d):([0-5]\d)(?::[0-5]\d)?(?![\d:]|\.\d)"
MONTH_AND_DAY = rf"{_RANGE_START}([0-3]?\d)/([0-3]?\d){_END}"
DATES = (
    Form(
        rf"{_START}(\d{{4}})-(\d\d)-(\d\d)(?:t| (?=\d\d:\d\d(?![:\d]* ?[ap]m|-)))(\d\d):(\d\d)"
        r"(?::\d\d(?:\.\d{1,9})?)?(z\b|[+-]\d\d:?\d\d)?",
        _stamp,
    ),
    Form(
        rf"{_RANGE_START}(?=\d+(?:-\d+-|/\d+/|\.\d+\.))((?:19|20)\d\d).([01]?\d).([0-3]?\d){_END}",
        _year_first,
    ),
    Form(
        rf"{_RANGE_START}(?=\d+(?:/\d+/|-\d+-\d{{4}}|\.\d+\.\d{{4}}))"
        rf"([0-3]?\d).([0-3]?\d).((?:19|20)?\d\d){_END}",
        _year_last,
    ),
)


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


_MOST_PIECES = 6


class Phrase(NamedTuple):
    pieces: Sequence[Piece]
    terms: Sequence[Term]
    """The widest first."""
    certain: bool
    """False for words that may be something else, and have nothing around them to settle it."""

    @property
    def start(self) -> int:
        return self.pieces[0].start

    @property
    def end(self) -> int:
        return self.pieces[-1].end

    @property
    def is_time_of_day(self) -> bool:
        return self.terms[-1].level in (Level.CLOCK, Level.ZONE)


def phrases(pieces: Sequence[Piece], folded: str, language: Language) -> Iterator[Phrase]:
    """From left to right, each the longest run of pieces whose terms fit together."""
    index = 0
    while index < len(pieces):
        run = _run(pieces[index : index + _MOST_PIECES], folded, language)
        while (terms := _fitted(run)) is None and len(run) > 1:
            run.pop()
        if terms and (terms[0].cycle or not terms[0].within):
            certain = len(run) > 1 or _is_certain(run[0], folded)
            yield Phrase(run, terms, certain)
        index += len(run)


def _run(pieces: Sequence[Piece], folded: str, language: Language) -> list[Piece]:
    run = [pieces[0]]
    for piece in pieces[1:]:
        if not compiled(language.glue).fullmatch(folded, run[-1].end, piece.start):
            break
        # "First, may I" is two doubtful words, not a date.
        parted = "," in folded[run[-1].end : piece.start] and not folded[piece.start].isdigit()
        if parted and run[-1].form.doubtful and piece.form.doubtful:
            break
        run.append(piece)
    return run


def _fitted(run: Sequence[Piece]) -> list[Term] | None:
    """The terms in order, if each narrows the one before it."""
    if len(run) == 1:
        return sorted(run[0].terms, key=lambda term: term.level)
    if not all(piece.terms for piece in run):
        return None
    terms = sorted((term for piece in run for term in piece.terms), key=lambda term: term.level)
    fit = all(wider.level in term.within for wider, term in pairwise(terms))
    return terms if fit else None


def _is_certain(piece: Piece, folded: str) -> bool:
    after, before = piece.form.after, piece.form.before
    return bool(
        not piece.form.doubtful
        or (after and preceding(after, folded, piece.start))
        or (before and compiled(before).match(folded, piece.end))
    )
