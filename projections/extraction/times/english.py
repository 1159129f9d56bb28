"""English wordings of dates, times and periods."""

import re
from typing import cast

from afterlog.projections.extraction.money.english import BELOW_HUNDRED
from afterlog.projections.extraction.money.model import any_of
from afterlog.projections.extraction.money.numbers import count_of, parse_range
from afterlog.projections.extraction.times import grammar, terms
from afterlog.projections.extraction.times.grammar import NEVER, Form, Language
from afterlog.projections.extraction.times.model import Grain
from afterlog.projections.extraction.times.terms import (
    Length,
    Term,
    Unit,
    away,
    clock,
    daypart,
    hours,
    in_week,
    length_of,
    pinned,
    relative,
    some,
    stretch,
    through,
    weekend,
    zone,
)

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
    "new years": terms.on(1, 1), "new years day": terms.on(1, 1),
    "new years eve": terms.on(12, 31), "valentines day": terms.on(2, 14),
    "chinese new year": terms.lunar_new_year(), "lunar new year": terms.lunar_new_year(),
    "good friday": terms.easter(-2), "easter": terms.easter(),
    "easter sunday": terms.easter(), "easter monday": terms.easter(1),
    "mothers day": terms.MOTHERS_DAY, "fathers day": terms.FATHERS_DAY,
    "memorial day": terms.on_weekday(5, 25, 0), "independence day": terms.on(7, 4),
    "labor day": terms.on_weekday(9, 1, 0), "halloween": terms.on(10, 31),
    "thanksgiving": terms.THANKSGIVING, "thanksgiving day": terms.THANKSGIVING,
    "black friday": terms.on_weekday(11, 22, 3, after=1),
    "cyber monday": terms.on_weekday(11, 22, 3, after=4), "xmas": terms.on(12, 25),
    "christmas": terms.on(12, 25), "christmas day": terms.on(12, 25),
    "christmas eve": terms.on(12, 24), "boxing day": terms.on(12, 26),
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
    return terms.year(100 * count_of(century) + count_of(rest) if in_pairs else count_of(words))


def month(name: str) -> Term:
    return terms.month(MONTHS[name])


def day(word: str) -> Term:
    return terms.day(place(word))


def weekday(name: str) -> Term:
    return terms.weekend() if name == "weekend" else terms.weekday(WEEKDAYS[name][0])


_TIME = rf"(?<![$#.:]){HOUR}(?:[:.]([0-5]\d)(?::[0-5]\d)?)?"
_BARE = rf"\b(?! a\.m){NO_NOUN}"
_MINUTES = r"([1-2]?[05]|five|ten|twenty(?:[ -]five)?)"
_DAYPART = rf"({any_of(DAYPARTS)})\b"
_AT = r"(?:\b(?:at|by|until|till?|before|after|around|from|between|since|for|about) |@ ?)"


def _time(hour: str, minute: str | None, meridiem: str | None) -> Term:
    return _at(count_of(hour), None if minute is None else count_of(minute), meridiem)


def _at(hour: int, minutes: int | None, meridiem: str | None) -> Term:
    if meridiem and hour <= 12:
        hour = hour % 12 + 12 * (meridiem == "p")
    return clock(hour, minutes, certain=meridiem is not None)


def _hours(
    hour: str, minute: str | None, last: str, last_minute: str | None, half: str | None = None
) -> Term:
    """In "9-5pm" the first hour is in the other half of the day, and in "2-5pm" in the same."""
    same = (count_of(hour) % 12, minute or "") <= (count_of(last) % 12, last_minute or "")
    first = _time(hour, minute, half if same or not half else "ap".replace(half, ""))
    return hours(first, _time(last, last_minute, half))


def _past_or_to(words: str, side: str, hour: str, meridiem: str | None) -> Term:
    minutes = {"half": 30, "quarter": 15}.get(words) or count_of(words)
    return _at(count_of(hour), -minutes if side == "to" else minutes, meridiem)


_CLOCK_FORMS = (
    Form(rf"{_TIME}{TO}{_TIME}{MERIDIEM}", _hours),
    Form(rf"(?<=between ){_TIME} and {_TIME}{MERIDIEM}", _hours),
    Form(rf"(?<=between ){_TIME} and {_TIME}{_BARE}", _hours, after=NEVER),
    Form(rf"(?<=from ){_TIME}{TO}{_TIME}{_BARE}", _hours, after=NEVER),
    Form(rf"(?:a )?(half|quarter) (past|after|to) {HOUR}\b(?:{MERIDIEM})?", _past_or_to),
    Form(rf"{_MINUTES}(?: min(?:ute)?s?)? (past) {HOUR}\b(?:{MERIDIEM}| o'clock|{NO_NOUN})",
         _past_or_to),
    Form(rf"(?=[a-z]){HOUR}[ -](fifteen|thirty|forty[ -]five)(?:{MERIDIEM}|{NO_NOUN})", _time,
         after=r"\bat "),
    Form(rf"{_TIME}{MERIDIEM}(?:(?<! am)|(?! (?:i|not|a|so)\b))", _time),
    Form(rf"{HOUR} ?o'? ?clock\b(?:{MERIDIEM})?", lambda hour, half: _time(hour, None, half)),
    Form(grammar.TIME_OF_DAY, grammar.time_of_day, after=_AT),
    Form(r"(?:12 )?(?:noon|midday)\b", lambda: clock(12, 0, certain=True), after=_AT),
    Form(r"(?:12 )?midnight\b(?! (?:blue|black))", lambda: clock(24, 0), after=_AT),
    Form(rf"(?:(?<=\bat )|(?<=\baround )){HOUR}\b(?<!one){NO_NOUN}",
         lambda hour: _time(hour, None, None), after=NEVER),
    Form(rf"{HOUR}(?= in the (?:morning|afternoon|evening)| at night| tonight)",
         lambda hour: _time(hour, None, None), after=NEVER),
    Form(r"(?:tonight|tonite)\b", lambda: [relative("day", 0), daypart(*DAYPARTS["night"])]),
    Form(r"(?<!\bthe )(?<!\bmy )(?<!\bour )last (night|evening)\b",
         lambda name: [relative("day", -1), daypart(*DAYPARTS[name])]),
    Form(rf"this {_DAYPART}", lambda name: [relative("day", 0), daypart(*DAYPARTS[name])]),
    Form(rf"(?<!good )(?:early |late )?{_DAYPART}",
         lambda name: daypart(*DAYPARTS[name]), after=NEVER),
    Form(r"(?:the )?end of (?:the )?(?:business )?day\b|eod\b|close of business\b",
         lambda: daypart(17, 24), after=r"\b(?:by|before|until) "),
    Form(rf"({any_of(ZONES)})\b(?:([+-]\d\d?)\b)?",
         lambda name, extra: zone(60 * (ZONES[name] + int(extra or 0)))),
)  # fmt: skip


_LIMIT = r"by|until|till?|since|before|after|as of"
_ON = rf"\b(?:on|{_LIMIT}|from|between|due|dated?|date is|for|starting|expires?):? "
_IN = rf"\b(?:in|during|throughout|{_LIMIT}|from|between|around|of|for) (?:the month of )?"
_DURING = r"\b(?:in|during|throughout) "
_GIVEN_NAME = "april|may|june|august|jan"
_SEASON = rf"({any_of(SEASONS)})\b(?! (?:sale|collection|line|colou?r|wear))"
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
    return terms.months(SEASONS[name], 3)


def _holiday(name: str) -> Term:
    return HOLIDAYS[name.replace("'", "")]


def _dated(name: str, word: str, year: str | None) -> list[Term]:
    return [month(name), day(word), *([terms.year(int(year))] if year else [])]


_ANY_YEAR = r"(?: ?,? ?'?((?<=')\d\d|(?<!\d)\d{4,6})\b(?![.,:]\d|%))?"

_DATE_FORMS = (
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
         lambda name, year: [month(name), terms.year(int(year))]),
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
    Form(r"(?:the )?weekend\b", terms.weekend, after=rf"\b(?:over|during|at|for|{_LIMIT}) "),
    Form(rf"{WEEKDAY}(?<!weekend)\.?", weekday, after=r"\b(?:on|by|until|till|since) "),
    Form(rf"{_NOT_THE}{OFFSET} {_SEASON}", lambda offset, name: _pin(offset, _season(name))),
    Form(rf"(?:the |(?<!by )){_SEASON}{NO_NOUN}", _season,
         after=rf"\b(?:in|during|over|{_LIMIT}) "),
    Form(rf"q([1-4])\b|(?:the )?({ORDINAL}) quarter\b",
         lambda digit, word: terms.quarter(place(digit or word)),
         after=rf"\b(?:in|during|{_LIMIT}) "),
    Form(rf"(?:the )?({ORDINAL})(?<!second)(?<!the first)(?: day(?= of th))?{NO_NOUN}"
         r"(?! of (?!this|the month|next|last|each))",
         day, after=rf"(?:\b(?:on|{_LIMIT}|due|from|between) )"),
    Form(r"(?:the )?((?:19|20)\d0)'?s\b", lambda year: terms.year(int(year), 10),
         after=rf"{_IN}(?:the )?"),
    Form(grammar.MONTH_AND_DAY + NO_NOUN.replace("[-/%']", "[/%']"),
         lambda first, second: terms.in_digits(int(first), int(second)), after=_ON),
    Form(r"(?<![/.-])(0?[1-9]|1[0-2])/((?:19|20)\d\d)\b(?![-/])",
         lambda number, year: [terms.month(int(number)), terms.year(int(year))], after=_IN),
    Form(rf"(?:the )?year (?:of )?{YEAR}", lambda year: terms.year(int(year))),
    Form(rf"{SPELLED_YEAR}\b{NO_NOUN}", spelled_year, after=r"\b(?:in|since) "),
    Form(rf"(?<=between ){YEAR} and {YEAR}{NO_NOUN}",
         lambda first, last: through(terms.year(int(first)), terms.year(int(last)))),
    Form(rf"(?<![#$€£/.])(?:(?<![a-z]-)|(?<=mid-)){YEAR}"
         r"(?!-(?!(?:19|20)\d\d\b|q\d)|/| (?:[a-z]+[^\Wsia]s|usd|rmb)\b)",
         lambda year: terms.year(int(year)),
         after=rf"{_DURING}|\b(?:since|until|before|after|as of|from|(?:lat|earli)er than) "),
)  # fmt: skip


_PERIOD = r"(week|month|quarter|year)\b"
_ROUGHLY = r"(?:(?:about|around|approximately|roughly|just|only|another) )?"
_PLACE = rf"(?:the )?({ORDINAL}|last|final)"
_OF = r"(?= (?:of|in) (?!my|our|his|her|their|a\b))"
_FROM_AN_EVENT = r"(?! (?:of|after|from|following|before|prior|since|once)\b)"
_SIDE = r"(before|prior to|after|from|following)\b"
_RECENT = rf"(past|last|previous|next|coming|upcoming) {LENGTH}(?! of\b| before)"
_OWNED = r"(?<!\bmy )(?<!\bour )(?<!\bhis )(?<!\bher )(?<!\byour )(?<!\btheir )"
GREETING = (
    r"(?:(?<=help you |you with )|(?<=assist you |do for you )|(?<=are you |all for )"
    r"|(?<=help |else )|(?<=contacting us )"
    r"|(?<=help with |you doing ))"
    r"(?:today|tonight|this (?:morning|afternoon|evening))\b(?! [a-z])"
)
"""The end of "How can I help you today?", which is about no day."""


def _sign(side: str | None) -> int:
    return -1 if side in ("before", "prior to", "earlier") else 1


def _ahead(term: Term) -> Term:
    return term._replace(only="future")


def _stretch(offset: str, count: str | None, unit: str | None) -> Term:
    return stretch(length(count or f"a {unit}"), OFFSETS[offset])


def _nth(word: str, count: str | None, unit: str) -> Term:
    return terms.nth(place(word), cast(Grain, unit), count_of(count or "1"))


_RELATIVE_FORMS = (
    Form(r"(?:the )?day (before yesterday|after tomorrow)\b",
         lambda side: relative("day", -2 if side[0] == "b" else 2)),
    Form(GREETING, lambda: ()),
    Form(rf"({any_of(NEAR_DAYS)})\b", lambda word: relative("day", NEAR_DAYS[word])),
    Form(r"the other day\b", lambda: away(length("2-7 days"), -1)),
    Form(rf"(?:the )?{_PERIOD} (before last|after next)\b(?! (?:week|month|year|\w+day))",
         lambda grain, side: relative(grain, -2 if side[0] == "b" else 2)),
    Form(r"(?:the )?(first|last) (day|week) of the (month|year)\b",
         lambda word, unit, grain: [some(grain), terms.nth(place(word), unit)]),
    Form(rf"(?:the )?({ORDINAL}|last(?<=the last)|final)(?: (\d\d?|{BELOW_HUNDRED}))?"
         rf" (day|week|month)s?{_OF}", _nth),
    Form(r"last (day|week)(?= of )", lambda unit: terms.nth(-1, unit)),
    Form(rf"{_PLACE} {WEEKDAY}(?= of | in (?!the))",
         lambda word, name: terms.nth_weekday(place(word), *WEEKDAYS[name])),
    Form(r"(?:the )?(first|1st|second|2nd|latter) half(?= of )",
         lambda word: terms.half(word not in ("first", "1st"))),
    Form(rf"(?:the )?(beginning|start|middle|end) of (?:the )?{_PERIOD}(?! of)",
         lambda word, grain: [relative(grain, 0), terms.third(THIRDS[word])]),
    Form(r"(?:the )?(beginning|start|middle|end)(?= of (?!(?:the )?(?:business )?day))"
         r"|(early|mid|late)\b(?![,.]| (?:morning|afternoon|evening|night))",
         lambda noun, adjective: terms.third(THIRDS[noun or adjective])),
    Form(rf"(earlier|later) (?:this|in the) {_PERIOD}|(?:the )?(rest) of th(?:e|is) {_PERIOD}",
         lambda side, grain, _, same: terms.rest_of(grain or same, _sign(side))),
    Form(rf"the {_RECENT}", lambda offset, count: _stretch(offset, count, None)),
    # "Our codes last 7 days", and "it is past 30 days".
    Form(_RECENT, lambda offset, count: _stretch(offset, count, None),
         after=r"(?:^|[.,?!] |\b(?:in|within|over|for|from|during|these|this) )"),
    Form(r"(?:(?:the|this) (past|coming|upcoming)|the (last|next)(?:(?<=in the last)"
         r"|(?<=in the next)|(?<=over the last)|(?<=over the next)|(?<=for the last)"
         r"|(?<=for the next)|(?<=ing the last))) (hour|day|week|month|quarter|year)\b(?! of\b)",
         lambda offset, other, unit: _stretch(offset or other, None, unit)),
    Form(r"(?:by |on |the )next (?:business|working) day\b",
         lambda: _ahead(away(length("1 business day"), 1))),
    Form(rf"{_OWNED}(?<!\bthe ){OFFSET} {_PERIOD}",
         lambda offset, grain: relative(grain, OFFSETS[offset])),
    Form(rf"(?:more than|over|at least) {LENGTH} ago\b", lambda count: away(length(count), -1),
         bound="by"),
    Form(rf"{LENGTH} ago today\b", lambda count: terms.day_away(length(count), -1)),
    Form(rf"(\d|{BELOW_HUNDRED}) weekends ago\b|the weekend before last\b",
         lambda count: [relative("week", -count_of(count or "2")), weekend()]),
    Form(rf"(?:less than|under) {LENGTH} ago\b", lambda count: stretch(length(count), -1)),
    Form(rf"(?<![.,$]){LENGTH}(?: or so)? (?:ago|back(?! (?:to|in|at|home|and)\b))\b",
         lambda count: away(length(count), -1)),
    Form(rf"(?:in )?{LENGTH}(?: from now|'?s?'? time)\b", lambda count: away(length(count), 1)),
    Form(rf"within {_ROUGHLY}(?>{LENGTH}){_FROM_AN_EVENT}",
         lambda count: _ahead(stretch(length(count), 1))),
    Form(rf"(?:in|(?:(?<=will )|(?<=should )|(?<=ll ))take|(?<=please )allow) (up to )?{_ROUGHLY}"
         rf"(?>{LENGTH}){_FROM_AN_EVENT}(?!-| old)(?<! in a year)",
         lambda most, count: _ahead((stretch if most else away)(length(count), 1))),
    Form(r"(?:the )?week (?:of|(?:starting|beginning|commencing)(?: on)?)\b", terms.week_of),
    Form(rf"the (?:{LENGTH}|(day|night|week|month)) {_SIDE}",
         lambda count, unit, side: terms.beside(length(count or f"a {unit}"), _sign(side))),
    Form(rf"(?:the|last) {WEEKDAY} {_SIDE}(?! (?:\d+(?::\d\d)? ?[ap]m|noon|last(?! \w)))",
         lambda name, side: terms.weekday_beside(_sign(side), *WEEKDAYS[name])),
    Form(rf"(?<!\bfor ){LENGTH} {_SIDE}",
         lambda count, side: terms.shifted(length(count), _sign(side))),
)  # fmt: skip


_UNITS = [unit.split()[-1] + plural for unit in UNITS for plural in ("", "s")]
_PAST_VERBS = (
    "was|were|did|didn'?t|wasn'?t|had|came|went|got|bought|sent|paid|made|took|saw|said|told|left"
    "|met|spoke|gave|lost|broke|began|wrote|flew|ran|won|found|ate|born|been|haven'?t|hasn'?t|since"
)
_PAST = rf"\b(?:{_PAST_VERBS}|[a-z]{{2,}}[a-df-z]ed)\b"
_FUTURE = (
    r"\b(?:will|won'?t|shall|should|gonna|going to|(?:need|want)s? (?:it|them|this)|can|be [a-z]+"
    r"|expect(?:s|ing)?|plan(?:s|ning)?|let'?s|arrives|leaves|starts|expires|coming"
    r"|(?:am|is|are) (?:due|[a-z]+ing|scheduled|expected|supposed|booked))\b"
    r"|'ll\b|'(?:m|s|re) (?:due|[a-z]+ing|scheduled|expected|supposed|booked)\b"
)
_STARTS_NO_FORM = (
    "i|it|is|you|your|we|me|my|to|and|was|for|that|have|of|with|be|will|can|so|but|not|are|do|if"
)

ENGLISH = Language(
    forms=(*grammar.DATES, *_RELATIVE_FORMS, *_CLOCK_FORMS, *_DATE_FORMS),
    words=[
        *MONTHS, *WEEKDAYS, *NEAR_DAYS, *DAYPARTS, *SEASONS, *_UNITS,
        *(name for name in HOLIDAYS if " " not in name), *ZONES,
        "tonight", "tonite", "noon", "midday", "midnight", "clock", "oclock", "pm", "eod",
        "weekends", "past", "nineteen", "thousand", "thirty", "fifteen",
    ],
    marks=(
        r"\d(?<!\w\d)\d{0,3}+(?:[/:]\d|[-.]\d\d?[-.]\d|(?:st|nd|rd|th)\b| ?[ap]\.?m\b"
        r"|(?<=(?:19|20)\d\d)(?![-\d]\d{5}|\d))|\d(?<=q\d)"
    ),
    idle=(
        r"may (?:i|be|have|not)\b(?<!in may i)|(?:(?<=good |nice )|(?<=great )|(?<=wonderful )"
        rf"|(?<=of your ))(?:day|morning|afternoon|evening|night)\b|{GREETING}"
    ),
    lead=36,
    sequel=r",? (?:at|around|from|between|the|\d)",
    edge=rf"\b(?=\w)(?!(?:{_STARTS_NO_FORM})\b)",
    glue=(
        r"[ ,]{0,2}(?:(?:on|at|of|in|around|about|from|by|before|after|between|@) ){0,2}(?:the )?"
        r"|-|'s "
    ),
    link=rf"{TO}(?:the )?",
    pair=r",? and (?:the )?",
    pair_opening=r"\bbetween (?:the )?",
    bounds_before={
        "by": r"\b(?:by|until|till?|through|as of|no later than|on or before|up to) (?:the )?",
        "before": r"\b(?:before|prior to|earlier than) (?:the |around )?",
        "since": r"\b(?:since|(?:starting|beginning)(?: from| on| in)?|on or after) (?:the )?",
        "after": r"\b(?:after|later than) (?:the |around )?",
    },
    bounds_after={
        "since": r" (?:onwards?|(?:or|and) later(?! [a-z]))\b",
        "by": r" (?:at the latest|(?:or|and) (?:earlier|sooner))\b",
    },
    leans_before={"future": rf"{_FUTURE}|\b(?:for|to) (?:the )?$", "past": _PAST},
    leans_after={"future": _FUTURE, "past": _PAST},
    clause_end=r"[.!?](?: |$)|[!?;\n]",
    habit=(
        r"\b(?:(?:every|each)(?: other| [a-z]+ (?:at|on|from))?|(?:usually|always)(?: [a-z]+){0,2}"
        r"|(?:daily|weekly|[a-z]+days|open|opens|closes?)(?: at| from| on| between)?"
        r"|hours(?: are| of|:)|an?|happy) "
    ),
    not_a_time=(
        r" (?:et|pt|ct|cst|ist|eastern|pacific|central)\b"
        r"| (?:of )?(?:every|each) (?:day|week|month|year|morning|night)| (?:street|st|ave|road)\b"
        r"|,? (?:of )?(?:the (?:following|same|next|previous)|that) (?:year|month|week|day)\b"
    ),
    occasions={
        "latest": (
            r"\b(?:most recent(?:ly)?|latest|newest|when (?:was|is) the last time"
            r"|when did \w+ last|(?:my|our|his|her|their) (?:last|previous)"
            r"(?! (?:name|time|conversation|chat|session|call|talk|discussion)))\b"
        ),
        "previous_session": (
            r"\b(?:(?:last|previous) time|(?:last|previous|earlier|prior) "
            r"(?:conversation|chat|session|call|talk|discussion)|we last (?:spoke|talked|chatted)"
            r"|where we left off)\b"
        ),
        "first": (
            r"\b(?:first time|earliest|very first|(?:my|our|his|her|their|'s) first(?! name| class)"
            r"|(?:did|when) \w+ first|originally)\b"
        ),
    },
)  # fmt: skip
