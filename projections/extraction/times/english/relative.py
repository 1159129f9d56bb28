"""English wordings that count from now or from another time, or name a part of one."""

from typing import cast

from afterlog.projections.extraction.money.english import BELOW_HUNDRED
from afterlog.projections.extraction.money.language import any_of
from afterlog.projections.extraction.money.numbers import count_of
from afterlog.projections.extraction.times.english import words
from afterlog.projections.extraction.times.english.words import (
    LENGTH,
    OFFSET,
    OFFSETS,
    ORDINAL,
    WEEKDAY,
    WEEKDAYS,
    length,
    place,
)
from afterlog.projections.extraction.times.language import Form
from afterlog.projections.extraction.times.model import Grain
from afterlog.projections.extraction.times.terms import distances, parts
from afterlog.projections.extraction.times.terms.dates import relative, some, weekend
from afterlog.projections.extraction.times.terms.distances import away, stretch
from afterlog.projections.extraction.times.terms.term import Term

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
    return parts.nth(place(word), cast(Grain, unit), count_of(count or "1"))


FORMS = (
    Form(r"(?:the )?day (before yesterday|after tomorrow)\b",
         lambda side: relative("day", -2 if side[0] == "b" else 2)),
    Form(GREETING, lambda: ()),
    Form(rf"({any_of(words.NEAR_DAYS)})\b", lambda word: relative("day", words.NEAR_DAYS[word])),
    Form(r"the other day\b", lambda: away(length("2-7 days"), -1)),
    Form(rf"(?:the )?{_PERIOD} (before last|after next)\b(?! (?:week|month|year|\w+day))",
         lambda grain, side: relative(grain, -2 if side[0] == "b" else 2)),
    Form(r"(?:the )?(first|last) (day|week) of the (month|year)\b",
         lambda word, unit, grain: [some(grain), parts.nth(place(word), unit)]),
    Form(rf"(?:the )?({ORDINAL}|last(?<=the last)|final)(?: (\d\d?|{BELOW_HUNDRED}))?"
         rf" (day|week|month)s?{_OF}", _nth),
    Form(r"last (day|week)(?= of )", lambda unit: parts.nth(-1, unit)),
    Form(rf"{_PLACE} {WEEKDAY}(?= of | in (?!the))",
         lambda word, name: parts.nth_weekday(place(word), *WEEKDAYS[name])),
    Form(r"(?:the )?(first|1st|second|2nd|latter) half(?= of )",
         lambda word: parts.half(word not in ("first", "1st"))),
    Form(rf"(?:the )?(beginning|start|middle|end) of (?:the )?{_PERIOD}(?! of)",
         lambda word, grain: [relative(grain, 0), parts.third(words.THIRDS[word])]),
    Form(r"(?:the )?(beginning|start|middle|end)(?= of (?!(?:the )?(?:business )?day))"
         r"|(early|mid|late)\b(?![,.]| (?:morning|afternoon|evening|night))",
         lambda noun, adjective: parts.third(words.THIRDS[noun or adjective])),
    Form(rf"(earlier|later) (?:this|in the) {_PERIOD}|(?:the )?(rest) of th(?:e|is) {_PERIOD}",
         lambda side, grain, _, same: distances.rest_of(grain or same, _sign(side))),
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
    Form(rf"{LENGTH} ago today\b", lambda count: distances.day_away(length(count), -1)),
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
    Form(r"(?:the )?week (?:of|(?:starting|beginning|commencing)(?: on)?)\b", distances.week_of),
    Form(rf"the (?:{LENGTH}|(day|night|week|month)) {_SIDE}",
         lambda count, unit, side: distances.beside(length(count or f"a {unit}"), _sign(side))),
    Form(rf"(?:the|last) {WEEKDAY} {_SIDE}(?! (?:\d+(?::\d\d)? ?[ap]m|noon|last(?! \w)))",
         lambda name, side: distances.weekday_beside(_sign(side), *WEEKDAYS[name])),
    Form(rf"(?<!\bfor ){LENGTH} {_SIDE}",
         lambda count, side: distances.shifted(length(count), _sign(side))),
)  # fmt: skip
