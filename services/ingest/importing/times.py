"""Turns a time as a file spells it into ISO 8601 with an offset, and never guesses."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import NamedTuple

from afterlog.api.times import from_micros
from afterlog.services.ingest.importing.entries import (
    DateOrder,
    ImportOptions,
    NeedsOptionError,
    Remarks,
    parse_zone,
    quoted,
)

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
    r"|(?<=\d)(?:st|nd|rd|th|t)\b|\b(?:at|of)\b|(?<=sep)t\b|[-/.,()年月日号]"
)
_DAY_FORMATS: dict[DateOrder | None, list[str]] = {
    None: [
        *("%Y %m %d", "%Y %b %d", "%Y %B %d", "%b %d %Y", "%B %d %Y", "%d %b %Y", "%d %B %Y"),
        *("%b %d %y", "%B %d %y", "%d %b %y", "%d %B %y"),
    ],
    "dmy": ["%d %m %Y", "%d %m %y"],
    "mdy": ["%m %d %Y", "%m %d %y"],
    "ymd": ["%y %m %d"],
}
"""Exact formats, since dateutil and dateparser swap or fill in what does not fit."""
_NUMBER = re.compile(r"([0-9]+)(\.[0-9]+)?")
_ISO = re.compile(r"\d{4}-?\d\d-?\d\d[Tt ]\d\d")
# After an hour or a minute, `fromisoformat` takes .30 for a part of a second, and -15 for a zone.
_NO_COLON = re.compile(r"(?::?\d\d)?[.,]\d|-\d\d(?!:)")
_COMPACT = re.compile(r"(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d(\d{4}|\d{6})?")
_NANOS_BY_DIGITS = {9: 10**9, 10: 10**9, 12: 10**6, 13: 10**6, 16: 1000, 19: 1}
_EXCEL_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001 - a spreadsheet has no zones.
_EXCEL_DAYS = range(30_000, 70_000)
# Only those with one common meaning. CST is both Chicago and China.
_ZONE_HOURS = {"EST": -5, "EDT": -4, "CDT": -5, "MDT": -6, "PST": -8, "PDT": -7, "CET": 1}
_ZONE_HOURS |= {"CEST": 2, "HKT": 8, "SGT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11}
_ORDER_WORDS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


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
    days = _days(" ".join(_FILLERS.sub(" ", rest.lower()).split()))
    if "年" in rest and None not in days:
        days = {None: days["ymd"]} if "ymd" in days else {}
    if not days:
        raise ValueError
    if clock is None:
        return Written(days, time(), None)
    return Written(days, _clock(clock), clock["zone"] and clock["zone"].strip())


def is_clock_alone(text: str) -> bool:
    return bool(_CLOCK.fullmatch(text))


@lru_cache(maxsize=4096)
def _days(words: str) -> dict[DateOrder | None, date]:
    days = {}
    for order, formats in _DAY_FORMATS.items():
        for format_ in formats:
            with suppress(ValueError):
                days[order] = datetime.strptime(words, format_).date()  # noqa: DTZ007
    return days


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


class Times:
    def __init__(
        self, options: ImportOptions, remarks: Remarks, all_times: Callable[[], Iterable[object]]
    ) -> None:
        """`all_times` reads the input once more. It is called only if a date is ambiguous."""
        self._options = options
        self._remarks = remarks
        self._all_times = all_times

    def read(self, value: object) -> str:
        text = str(value).strip()
        try:
            moment, zone = self._parse(text)
        except NeedsOptionError:
            raise
        except UnclearClockError as error:
            raise ValueError(f"the time {quoted(text)} {error}") from None
        except (ValueError, OverflowError):
            order = self._options.date_order
            raise ValueError(
                f"the time {quoted(text)} is not a date{f' in the order {order}' if order else ''}"
                "; write it as 2026-04-02T09:30:00+08:00"
            ) from None
        if moment.tzinfo is None:
            return self._in_zone(moment, zone, text).isoformat()
        return text.upper() if _ISO.match(text) else moment.isoformat()

    def _parse(self, text: str) -> tuple[datetime, str | None]:
        if number := _NUMBER.fullmatch(text):
            return _from_number(number[1], Decimal(text)), None
        if to_the_hour := _ISO.match(text):
            if _NO_COLON.match(text, to_the_hour.end()):
                raise UnclearClockError("is unclear after the hour; use colons, as in 21:30:00")
            with suppress(ValueError):
                return datetime.fromisoformat(text.upper()), None
        written = take_apart(text)
        return datetime.combine(self._day(written, text), written.clock), written.zone

    def _day(self, written: Written, text: str) -> date:
        order, days = self._options.date_order, set(written.days.values())
        if None in written.days or (order is None and len(days) == 1):
            return days.pop()
        order = order or self._proven_order
        if order is None:
            raise NeedsOptionError(
                f"the date in {quoted(text)} could be {' or '.join(map(str, sorted(days)))}; "
                f"say which with --date-order {' or '.join(map(str, written.days))}"
            )
        if order not in written.days:
            raise ValueError
        return written.days[order]

    @cached_property
    def _proven_order(self) -> DateOrder | None:
        """The one order in which every date of the input can be read."""
        possible: set[DateOrder | None] = {"dmy", "mdy", "ymd"}
        for value in self._all_times():
            with suppress(ValueError):
                if None not in (days := take_apart(str(value)).days):
                    possible &= days.keys()
        if len(possible) != 1 or not (order := possible.pop()):
            return None
        self._remarks.note(f"Dates are read {_ORDER_WORDS[order]}: no other order fits them all.")
        return order

    def _in_zone(self, moment: datetime, named: str | None, text: str) -> datetime:
        zone = self._options.timezone
        if named and named.isalpha() and named.upper() not in ("Z", "UTC", "GMT"):
            return self._in_abbreviated_zone(moment, named, text)
        zone = parse_zone(named) if named else zone
        if zone is None:
            raise NeedsOptionError(
                f"the time {quoted(text)} has no time zone; name it, as in "
                "--timezone Asia/Shanghai or --timezone UTC"
            )
        first, second = (moment.replace(tzinfo=zone, fold=fold) for fold in (0, 1))
        if first.utcoffset() != second.utcoffset():
            exists = first.astimezone(UTC).astimezone(zone).replace(tzinfo=None) == moment
            raise ValueError(
                f"the time {quoted(text)} {'came twice' if exists else 'never came'} in {zone}, "
                "as the clocks changed; add its UTC offset"
            )
        return first

    def _in_abbreviated_zone(self, moment: datetime, named: str, text: str) -> datetime:
        for fold in (0, 1):
            local = moment.replace(tzinfo=self._options.timezone, fold=fold)
            if local.tzname() == named:
                return local
        if named not in _ZONE_HOURS:
            raise NeedsOptionError(
                f"{named} in {quoted(text)} could be several time zones; name the one that uses "
                "it, as in --timezone Asia/Shanghai or --timezone America/Chicago"
            )
        return moment.replace(tzinfo=timezone(timedelta(hours=_ZONE_HOURS[named])))


def _from_number(whole: str, number: Decimal) -> datetime:
    """A date without separators, a spreadsheet's count of days, or a count since 1970."""
    if _COMPACT.fullmatch(whole):
        return datetime.fromisoformat(f"{whole[:8]}T{whole[8:] or '00'}")
    if int(whole) in _EXCEL_DAYS:
        return _EXCEL_EPOCH + timedelta(seconds=round(number * 86_400))
    if len(whole) not in _NANOS_BY_DIGITS:
        raise ValueError
    return from_micros(int(number * _NANOS_BY_DIGITS[len(whole)]) // 1000)
