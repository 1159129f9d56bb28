"""English wordings that name a place in the calendar."""

from afterlog.projections.extraction.money.language import any_of
from afterlog.projections.extraction.times import digits
from afterlog.projections.extraction.times.english import words
from afterlog.projections.extraction.times.english.words import (
    DAY,
    HOLIDAY,
    MONTH,
    NO_NOUN,
    OFFSET,
    OFFSETS,
    ORDINAL,
    TO,
    WEEKDAY,
    YEAR,
    day,
    month,
    place,
    weekday,
)
from afterlog.projections.extraction.times.language import Form
from afterlog.projections.extraction.times.terms import dates
from afterlog.projections.extraction.times.terms.occurrences import in_week, pinned
from afterlog.projections.extraction.times.terms.term import Term, through

_LIMIT = r"by|until|till?|since|before|after|as of"
_ON = rf"\b(?:on|{_LIMIT}|from|between|due|dated?|date is|for|starting|expires?):? "
_IN = rf"\b(?:in|during|throughout|{_LIMIT}|from|between|around|of|for) (?:the month of )?"
_DURING = r"\b(?:in|during|throughout) "
_GIVEN_NAME = "april|may|june|august|jan"
_SEASON = rf"({any_of(words.SEASONS)})\b(?! (?:sale|collection|line|colou?r|wear))"
_NOT_THE = r"(?<!\bthe )(?<!\bmy )(?<!\bour )(?<!\bhis )(?<!\bher )(?<!\byour )(?<!\btheir )"
_NOT_A_VERB = rf"(?:(?<!may)(?<!march)(?<!mar)|(?! i\b| we\b| or\b| on\b(?! \w+day)){NO_NOUN})"
_NOT_A_COUNT = (
    r"(?! ?(?:[ap]\.?m\b|%|(?:day|week|month|year|hour|minute|time|item|dollar|mile)s\b))"
)


def _pin(offset: str | None, term: Term) -> Term:
    return term if offset is None else pinned(term, OFFSETS[offset])


def _weekday(offset: str, name: str) -> Term:
    """ "This Friday" goes by the tense, as a bare weekday does."""
    if offset in ("last", "previous", "next"):
        return in_week(weekday(name), OFFSETS[offset])
    return weekday(name) if offset == "this" else _pin(offset, weekday(name))


def _season(name: str) -> Term:
    return dates.months(words.SEASONS[name], 3)


def _holiday(name: str) -> Term:
    return words.HOLIDAYS[name.replace("'", "")]


def _dated(name: str, word: str, year: str | None) -> list[Term]:
    return [month(name), day(word), *([dates.year(int(year))] if year else [])]


_ANY_YEAR = r"(?: ?,? ?'?((?<=')\d\d|(?<!\d)\d{4,6})\b(?![.,:]\d|%))?"

FORMS = (
    Form(rf"{MONTH} ?{DAY}{TO}{DAY}(?!,? {MONTH}){_NOT_A_COUNT}",
         lambda name, first, last, _: [month(name), through(day(first), day(last))]),
    Form(rf"(?<=between ){MONTH} {DAY} and (?:the )?{DAY}(?! (?:of )?{MONTH})",
         lambda name, first, last, _: [month(name), through(day(first), day(last))]),
    Form(rf"(?:the )?{DAY}{TO}(?:the )?{DAY} (?:of )?{MONTH}",
         lambda first, last, name: [month(name), through(day(first), day(last))]),
    Form(rf"(?<=between )(?:the )?{DAY} and (?:the )?{DAY} (?:of )?{MONTH}",
         lambda first, last, name: [month(name), through(day(first), day(last))]),
    Form(rf"([0-3]?\d)[-/]?{MONTH}[-/]?(\d{{4}}|\d\d)\b",
         lambda word, name, year: _dated(name, word, year)),
    Form(rf"{MONTH}[-/]([0-3]?\d)(?:[-/](\d{{4}}))?\b", _dated),
    Form(rf"(\d{{4}})[-/]{MONTH}[-/]([0-3]?\d)\b",
         lambda year, name, word: _dated(name, word, year)),
    Form(rf"(?!(?<=you )may){MONTH} ?(?:the )?{DAY}(?:(?<![a-z]{{4}})|{NO_NOUN})"
         rf"{_NOT_A_COUNT}{_ANY_YEAR}", _dated),
    Form(rf"(?<![#$.:/])(?:the )?{DAY}(?: day)?(?: of |[ -])?{MONTH}{_NOT_A_VERB}{_ANY_YEAR}",
         lambda word, name, year: _dated(name, word, year)),
    Form(rf"{_NOT_THE}{OFFSET} {MONTH}{_NOT_A_VERB}(?! \d)",
         lambda offset, name: _pin(offset, month(name))),
    Form(rf"{MONTH}(?: ?'| of (?=[4-9]))(\d\d)\b",
         lambda name, year: [month(name), dates.year(int(year))]),
    Form(rf"({_GIVEN_NAME}){NO_NOUN}(?! (?:i|we|you)\b)", month,
         after=rf"{_DURING}|\b(?:{_LIMIT}|between|from|month of) ", before=rf"{TO}{MONTH}"),
    Form(rf"({_GIVEN_NAME})\b(?!(?<=may) (?:be|have|not)\b|(?<!in may)(?<=may) i\b)", month,
         after=_DURING),
    Form(rf"{MONTH}(?!'s)(?<!may)", month, after=_IN),
    Form(rf"{_NOT_THE}{OFFSET} {WEEKDAY}(?! of\b)", _weekday),
    Form(rf"(?:{OFFSET} ){HOLIDAY}", lambda offset, name: _pin(offset, _holiday(name))),
    Form(rf"{HOLIDAY}(?! (?:gift|present|part|card|tree|sale|deal|dinner))", _holiday,
         after=rf"\b(?:on|at|over|around|during|for|{_LIMIT}) "),
    Form(rf"{WEEKDAY}(?<!weekend),? ([12]\d|3[01])\b(?<!1[0-2]){NO_NOUN}(?! (?:of|to)\b)",
         lambda name, word: [day(word), weekday(name)]),
    Form(r"(?<!black )(?<!cyber )((?:mon|tues|wednes|thurs|fri|satur|sun)day)\b", weekday),
    Form(r"(?:the )?weekend\b", dates.weekend, after=rf"\b(?:over|during|at|for|{_LIMIT}) "),
    Form(rf"{WEEKDAY}(?<!weekend)\.?", weekday, after=r"\b(?:on|by|until|till|since) "),
    Form(rf"{_NOT_THE}{OFFSET} {_SEASON}", lambda offset, name: _pin(offset, _season(name))),
    Form(rf"(?:the |(?<!by )){_SEASON}{NO_NOUN}", _season,
         after=rf"\b(?:in|during|over|{_LIMIT}) "),
    Form(rf"q([1-4])\b|(?:the )?({ORDINAL}) quarter\b",
         lambda digit, word: dates.quarter(place(digit or word)),
         after=rf"\b(?:in|during|{_LIMIT}) "),
    Form(rf"(?:the )?({ORDINAL})(?<!second)(?<!the first)(?: day(?= of th))?{NO_NOUN}"
         r"(?! of (?!this|the month|next|last|each))",
         day, after=rf"(?:\b(?:on|{_LIMIT}|due|from|between) )"),
    Form(r"(?:the )?((?:19|20)\d0)'?s\b", lambda year: dates.year(int(year), 10),
         after=rf"{_IN}(?:the )?"),
    Form(digits.MONTH_AND_DAY + NO_NOUN.replace("[-/%']", "[/%']"),
         lambda first, second: dates.in_digits(int(first), int(second)), after=_ON),
    Form(r"(?<![/.-])(0?[1-9]|1[0-2])/((?:19|20)\d\d)\b(?![-/])",
         lambda number, year: [dates.month(int(number)), dates.year(int(year))], after=_IN),
    Form(rf"(?:the )?year (?:of )?{YEAR}", lambda year: dates.year(int(year))),
    Form(rf"{words.SPELLED_YEAR}\b{NO_NOUN}", words.spelled_year, after=r"\b(?:in|since) "),
    Form(rf"(?<=between ){YEAR} and {YEAR}{NO_NOUN}",
         lambda first, last: through(dates.year(int(first)), dates.year(int(last)))),
    Form(rf"(?<![#$€£/.])(?:(?<![a-z]-)|(?<=mid-)){YEAR}"
         r"(?!-(?!(?:19|20)\d\d\b|q\d)|/| (?:[a-z]+[^\Wsia]s|usd|rmb)\b)",
         lambda year: dates.year(int(year)),
         after=rf"{_DURING}|\b(?:since|until|before|after|as of|from|(?:lat|earli)er than) "),
)  # fmt: skip
