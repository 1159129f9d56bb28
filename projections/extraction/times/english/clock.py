"""English wordings for times of day."""

from afterlog.projections.extraction.money.language import any_of
from afterlog.projections.extraction.money.numbers import count_of
from afterlog.projections.extraction.times import digits
from afterlog.projections.extraction.times.english.words import (
    DAYPARTS,
    HOUR,
    MERIDIEM,
    NO_NOUN,
    TO,
    ZONES,
)
from afterlog.projections.extraction.times.language import NEVER, Form
from afterlog.projections.extraction.times.terms.clock import clock, daypart, hours, zone
from afterlog.projections.extraction.times.terms.dates import relative
from afterlog.projections.extraction.times.terms.term import Term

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


FORMS = (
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
    Form(digits.TIME_OF_DAY, digits.time_of_day, after=_AT),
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
