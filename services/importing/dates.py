"""Takes apart a written time. Where the day could be several, it gives them all."""

import re
import unicodedata
from contextlib import suppress
from datetime import date, time
from typing import NamedTuple

from afterlog.services.importing.options import DateOrder

_MONTHS = "january february march april may june july august september october november december"
_CLOCK = re.compile(
    r"""(?P<half>上午|早上|凌晨|中午|下午|晚上)?\s*
    (?<!\d)(?P<hour>\d\d?)(?:[:时点](?P<minute>\d\d?)|[时点]|(?=\s?[ap]\.?m\b))
    (?:[:分](?P<second>\d\d?)(?:[.,](?P<fraction>\d+))?)?[分秒]?
    \s*(?P<meridiem>[ap]\.?m\b\.?)?
    \s*(?P<zone>(?:UTC|GMT)?\s?[+-]\d\d?(?::?\d\d)?\b|[A-Z]+/[A-Z_/]+|(?-i:[A-Z]{2,5}|Z)\b)?
    (?:\s*(?:UTC|\(.*\)|\[.*\]))?""",
    re.IGNORECASE | re.VERBOSE,
)
_FILLERS = re.compile(
    r"\b(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\b|(?:星期|周)[一二三四五六日天]"
    r"|(?<=\d)(?:st|nd|rd|th|t)\b|\b(?:at|of)\b|[-/.,()年月日号]"
)
_ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy", "ymd")


class UnclearClockError(ValueError):
    """The time of day has several readings. The message says which, and how to write it."""


class Written(NamedTuple):
    days: dict[DateOrder | None, date]
    """By the order that gives each. Under None is a day that no order could change."""
    clock: time
    zone: str | None


def take_apart(text: str) -> Written:
    """Raises ValueError unless all of the text is understood."""
    text = unicodedata.normalize("NFKC", text).replace("\u2212", "-")
    clock = _CLOCK.search(text)
    rest = f"{text[: clock.start()]} {text[clock.end() :]}" if clock else text
    days = _days(_FILLERS.sub(" ", rest.lower()).split(), year_first="年" in rest)
    if not days:
        raise ValueError
    if clock is None:
        return Written(days, time(), None)
    return Written(days, _clock(clock), clock["zone"] and clock["zone"].strip())


def is_clock_alone(text: str) -> bool:
    return bool(_CLOCK.fullmatch(text))


def _days(words: list[str], year_first: bool) -> dict[DateOrder | None, date]:
    if len(words) != 3:
        return {}
    if year_first or (len(words[0]) == 4 and words[0].isdigit()):
        return {None: _date(*words)}
    if not words[0].isdigit():
        return {None: _date(words[2], words[0], words[1])}
    if not words[1].isdigit():
        return {None: _date(words[2], words[1], words[0])}
    days: dict[DateOrder | None, date] = {}
    for order in _ORDERS:
        with suppress(ValueError):
            days[order] = _date(*(words[order.index(part)] for part in "ymd"))
    return days


def _date(year: str, month: str, day: str) -> date:
    months = enumerate(_MONTHS.split(), 1)
    named = [number for number, name in months if len(month) > 2 and name.startswith(month)]
    if len(year) not in (2, 4) or len(day) > 2 or (len(month) > 2 and not named):
        raise ValueError
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000  # As POSIX has it.
    return date(century + int(year), named[0] if named else int(month), int(day))


def _clock(found: re.Match[str]) -> time:
    hour, half = int(found["hour"]), (found["half"] or found["meridiem"] or "").lower()
    if half == "晚上" and (hour == 12 or hour < 5):
        raise UnclearClockError("could be early on that day or on the next; use the 24-hour clock")
    if hour > 23 or (half == "中午" and 5 < hour < 11):
        raise ValueError
    if half.startswith(("p", "下午", "晚上")) or (half == "中午" and hour < 11):
        hour = hour % 12 + 12
    elif half and half != "中午":
        if hour > 12:
            raise ValueError
        hour %= 12
    micros = int((found["fraction"] or "").ljust(6, "0")[:6])
    return time(hour, int(found["minute"] or 0), int(found["second"] or 0), micros)
