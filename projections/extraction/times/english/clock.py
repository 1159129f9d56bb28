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
_DAYPART = rf"({any_of(DAYPARTS)})\b"
_AT = r"(?:\b(?:at|by|until|till?|before|after|around|from|since|between|for|about) |@ ?)"


def _time(hour: str, minute: str | None, meridiem: str | None) -> Term:
    number, minutes = count_of(hour), None if minute is None else int(minute)
    if meridiem and number <= 12:
        number = number % 12 + 12 * (meridiem == "p")
    return clock(number, minutes, certain=meridiem is not None)


def _hours(hour: str, minute: str | None, last: str, last_minute: str | None, half: str) -> Term:
    """In "9-5pm" the first hour is in the other half of the day, and in "2-5pm" in the same."""
    same = count_of(hour) % 12 <= count_of(last) % 12
    first = _time(hour, minute, half if same else "ap".replace(half, ""))
    return hours(first, _time(last, last_minute, half))


def _past_or_to(words: str, side: str, hour: str, meridiem: str | None) -> Term:
    minutes = 30 if words == "half" else 15
    return _time(hour, str(-minutes if side == "to" else minutes), meridiem)


FORMS = (
    Form(rf"{_TIME}(?:{TO}|(?:(?<=between \d)|(?<=between \d\d)) and ){_TIME}{MERIDIEM}", _hours),
    Form(rf"(?:a )?(half|quarter) (past|after|to) {HOUR}\b(?:{MERIDIEM})?", _past_or_to),
    Form(rf"{_TIME}{MERIDIEM}(?:(?<! am)|(?! (?:i|not|a|so)\b))", _time),
    Form(rf"{HOUR} ?o'? ?clock\b(?:{MERIDIEM})?", lambda hour, half: _time(hour, None, half)),
    Form(digits.TIME_OF_DAY, digits.time_of_day, after=_AT),
    Form(r"(?:12 )?(?:noon|midday)\b", lambda: clock(12, 0, certain=True), after=_AT),
    Form(r"(?:12 )?midnight\b(?! (?:blue|black))", lambda: clock(24, 0), after=_AT),
    Form(rf"(?<=\bat ){HOUR}\b{NO_NOUN}", lambda hour: _time(hour, None, None), after=NEVER),
    Form(rf"{HOUR}(?= in the (?:morning|afternoon|evening)| at night| tonight)",
         lambda hour: _time(hour, None, None), after=NEVER),
    Form(r"(?:tonight|tonite)\b", lambda: [relative("day", 0), daypart(*DAYPARTS["night"])]),
    Form(r"(?<!\bthe )(?<!\bmy )(?<!\bour )last (night|evening)\b",
         lambda name: [relative("day", -1), daypart(*DAYPARTS[name])]),
    Form(rf"this {_DAYPART}", lambda name: [relative("day", 0), daypart(*DAYPARTS[name])]),
    Form(rf"(?<!good ){_DAYPART}", lambda name: daypart(*DAYPARTS[name]), after=NEVER),
    Form(r"(?:the )?end of (?:the )?(?:business )?day\b|eod\b|close of business\b",
         lambda: daypart(17, 24), after=r"\b(?:by|before|until) "),
    Form(rf"({any_of(ZONES)})\b(?:([+-]\d\d?)\b)?",
         lambda name, extra: zone(60 * (ZONES[name] + int(extra or 0)))),
)  # fmt: skip
