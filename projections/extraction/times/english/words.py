"""English words for time, and the patterns that match them."""

import re

from afterlog.projections.extraction.money.english import BELOW_HUNDRED
from afterlog.projections.extraction.money.language import any_of
from afterlog.projections.extraction.money.numbers import count_of, parse_range
from afterlog.projections.extraction.times.terms import dates, holidays
from afterlog.projections.extraction.times.terms.lengths import Length, Unit, length_of
from afterlog.projections.extraction.times.terms.term import Term

_MONTHS = [
    "january jan", "february feb", "march mar", "april apr", "may", "june jun", "july jul",
    "august aug", "september sept sep", "october oct", "november nov", "december dec",
]  # fmt: skip
_WEEKDAYS = [
    "monday mon", "tuesday tues tue", "wednesday weds wed", "thursday thurs thur thu",
    "friday fri", "saturday sat", "sunday sun",
]  # fmt: skip
_ORDINALS = [
    "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth",
    "eleventh", "twelfth", "thirteenth", "fourteenth", "fifteenth", "sixteenth", "seventeenth",
    "eighteenth", "nineteenth", "twentieth",
]  # fmt: skip
MONTHS = {name: number for number, names in enumerate(_MONTHS, 1) for name in names.split()}
WEEKDAYS = {name: (index, 1) for index, names in enumerate(_WEEKDAYS) for name in names.split()} | {
    "weekend": (5, 2)
}
"""The first day, and how many."""
PLACES = {word: place for place, word in enumerate(_ORDINALS, 1)} | {
    "thirtieth": 30, "last": -1, "final": -1,
}  # fmt: skip
OFFSETS = {
    "last": -1, "previous": -1, "past": -1, "this past": -1, "this last": -1, "this": 0,
    "current": 0, "next": 1, "this next": 1, "coming": 1, "this coming": 1, "upcoming": 1,
    "this upcoming": 1,
}  # fmt: skip
NEAR_DAYS = {
    "today": 0, "tomorrow": 1, "tomorow": 1, "tommorow": 1, "tommorrow": 1, "tmr": 1, "tmrw": 1,
    "yesterday": -1,
}  # fmt: skip
UNITS: dict[str, Unit] = {
    "h": "hour", "minute": "minute", "min": "minute", "hour": "hour", "hr": "hour", "day": "day",
    "calendar day": "day", "night": "day", "business day": "working day",
    "working day": "working day", "work day": "working day", "workday": "working day",
    "weekday": "working day", "week": "week", "wk": "week", "month": "month",
    "quarter": "quarter", "year": "year", "yr": "year",
}  # fmt: skip
DAYPARTS = {
    "morning": (5, 12), "lunchtime": (11, 14), "afternoon": (12, 18), "evening": (17, 24),
    "night": (18, 24),
}  # fmt: skip
THIRDS = {"early": 0, "beginning": 0, "start": 0, "mid": 1, "middle": 1, "late": 2, "end": 2}
SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
ZONES = {
    "utc": 0, "gmt": 0, "bst": 1, "cet": 1, "cest": 2, "est": -5, "edt": -4, "cdt": -5,
    "mst": -7, "mdt": -6, "pst": -8, "pdt": -7, "jst": 9, "hkt": 8, "sgt": 8,
}  # fmt: skip
HOLIDAYS = {
    "new years": holidays.on(1, 1), "new years day": holidays.on(1, 1),
    "new years eve": holidays.on(12, 31), "valentines day": holidays.on(2, 14),
    "chinese new year": holidays.lunar_new_year(), "lunar new year": holidays.lunar_new_year(),
    "good friday": holidays.easter(-2), "easter": holidays.easter(),
    "easter sunday": holidays.easter(), "easter monday": holidays.easter(1),
    "mothers day": holidays.MOTHERS_DAY, "fathers day": holidays.FATHERS_DAY,
    "memorial day": holidays.on_weekday(5, 25, 0), "independence day": holidays.on(7, 4),
    "labor day": holidays.on_weekday(9, 1, 0), "halloween": holidays.on(10, 31),
    "thanksgiving": holidays.THANKSGIVING, "thanksgiving day": holidays.THANKSGIVING,
    "black friday": holidays.on_weekday(11, 22, 3, after=1),
    "cyber monday": holidays.on_weekday(11, 22, 3, after=4), "xmas": holidays.on(12, 25),
    "christmas": holidays.on(12, 25), "christmas day": holidays.on(12, 25),
    "christmas eve": holidays.on(12, 24), "boxing day": holidays.on(12, 26),
}  # fmt: skip
_VAGUE = {
    "a": (1, 1), "an": (1, 1), "half a": (0.5, 0.5), "half an": (0.5, 0.5), "a half": (0.5, 0.5),
    "a couple": (2, 3), "a couple of": (2, 3), "couple": (2, 3), "couple of": (2, 3),
    "a few": (2, 5), "few": (2, 5), "several": (3, 7),
}  # fmt: skip

FUNCTION_WORD = (
    r"(?:a[nst]?|and|or|but|so|to|of|in|on|for|with|from|by|if|when|because|that|which|the|is|was"
    r"|i|we|you|he|she|they|it|my|last|this|next|through|until|till|please|then|instead|though"
    r"|today|tomorrow|tonight|yesterday|works|would|will|\w+day|after|before|while|did|too"
    r"|around|between|about|sharp|o.clock|local)\b"
)
NO_NOUN = rf"(?! (?!{FUNCTION_WORD})[a-z]|[-/%']|[.,:]\d)"
"""Holds after a number that counts nothing."""
MONTH = rf"({any_of(MONTHS)})(?![a-z])(?:(?<=[a-z]{{3}})\.(?= ?\d))?"
WEEKDAY = rf"({any_of(WEEKDAYS)})\b"
OFFSET = rf"({any_of(OFFSETS)})"
YEAR = r"((?:19|20)\d\d)(?![\w%]|[.,:]\d)"
ORDINAL = (
    rf"(?:[0-3]?\d(?:st|nd|rd|th)|(?:(?:twenty|thirty)[ -])?{any_of([*_ORDINALS, 'thirtieth'])})\b"
)
DAY = rf"({ORDINAL}|[0-3]?\d(?![\w%]|[.:]\d|,\d{{3}}\b))"
SPELLED_YEAR = rf"((?:nineteen|twenty) {BELOW_HUNDRED}|two thousand(?: (?:and )?{BELOW_HUNDRED})?)"
HOUR = r"([0-2]?\d|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)"
MERIDIEM = r" ?([ap])(?:m\b|\. ?m\b\.?)"
HOLIDAY = "(" + re.sub(r"(?<=[re])s\b", "'?s", any_of(HOLIDAYS)) + r")\b"
TO = r"(?: ?[-~—] ?| (?:to|through|thru|till?|until) )"

_NUMBER = rf"(?:\d{{1,4}}(?:\.\d\d?)?|{BELOW_HUNDRED})"
_COUNT = rf"{_NUMBER}(?:(?: ?[-~—] ?| to | or ){_NUMBER})?|{any_of(_VAGUE)}\b"
_HALF = " and a half"
_PIECE = rf"({_COUNT})({_HALF})?(?: more| full)?[ -]?({any_of(UNITS)})s?\b({_HALF}| or two)?"
_PIECES = re.compile(_PIECE, re.ASCII)
_BARE_PIECE = re.sub(r"\((?!\?)", "(?:", _PIECE)
LENGTH = rf"((?:{_BARE_PIECE}(?:,? (?:and )?(?=\d|[a-z]+ [mhdw]))??){{1,3}})"


def length(words: str) -> Length:
    pieces = []
    for count, half, unit, extra in _PIECES.findall(words):
        ends = _VAGUE.get(count) or parse_range(count)
        if ends is None:
            raise ValueError("the range does not rise")
        least, most = (float(end) + 0.5 * (_HALF in (half, extra)) for end in ends)
        pieces.append((least, 2 if extra == " or two" else most, UNITS[unit]))
    return length_of(pieces)


def place(word: str) -> int:
    """The number in "3", "3rd" or "twenty-third". "Last" is -1."""
    if word[0].isdigit():
        return int(word.rstrip("stndrh"))
    *tens, ones = re.split("[ -]", word)
    return PLACES[ones] + sum(map(count_of, tens))


def spelled_year(words: str) -> Term:
    century, rest = words.split(" ", 1)
    in_pairs = century != "two"
    return dates.year(100 * count_of(century) + count_of(rest) if in_pairs else count_of(words))


def month(name: str) -> Term:
    return dates.month(MONTHS[name])


def day(word: str) -> Term:
    return dates.day(place(word))


def weekday(name: str) -> Term:
    return dates.weekend() if name == "weekend" else dates.weekday(WEEKDAYS[name][0])
