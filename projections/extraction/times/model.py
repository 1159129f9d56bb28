"""What the parsers of time return. Every interval includes its start and excludes its end."""

from calendar import monthrange
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

Grain = Literal["minute", "hour", "day", "week", "month", "quarter", "year"]
Lean = Literal["past", "future"]
Bound = Literal["before", "by", "since", "after"]
Occasion = Literal["previous_session", "first", "latest"]


class Interval(NamedTuple):
    start: datetime
    end: datetime
    grain: Grain
    """The smallest unit that the words name."""


@dataclass(frozen=True, slots=True)
class TimeMention:
    span: tuple[int, int]
    start: datetime
    end: datetime
    grain: Grain
    bound: Bound | None = None
    """What a word such as "by" or 以后 makes of the time. It is not part of the span."""
    alternative: Interval | None = None
    """The other reading, where the words have two: 03/04/2026, or "at 7:30"."""
    yearless: bool = False
    """Whether the words name a time of year and leave the year to be inferred."""

    @property
    def ambiguous(self) -> bool:
        return self.alternative is not None


class Window(NamedTuple):
    """An interval that may be open at one end."""

    start: datetime | None
    end: datetime | None


@dataclass(frozen=True, slots=True)
class QueryTime:
    """What a question says about when. It has windows, an occasion, or both."""

    windows: tuple[Window, ...] = ()
    """One for each time that the question names."""
    alternatives: tuple[Window, ...] = ()
    """Less likely readings, such as the May before the last for "in May"."""
    occasion: Occasion | None = None
    spans: tuple[tuple[int, int], ...] = ()
    """Where the question says so."""


# Calendar arithmetic. Weeks start on Monday, and offsets are fixed, so days have 24 hours.


DAY = timedelta(days=1)
MONTHS_IN: dict[Grain, int] = {"month": 1, "quarter": 3, "year": 12}
_LENGTHS: dict[Grain, timedelta] = {
    "minute": timedelta(minutes=1),
    "hour": timedelta(hours=1),
    "day": DAY,
    "week": 7 * DAY,
}


def shift(moment: datetime, grain: Grain, count: int) -> datetime:
    """A month after 31 January is the last day of February."""
    if grain in _LENGTHS:
        return moment + count * _LENGTHS[grain]
    year, month = divmod(moment.year * 12 + moment.month - 1 + count * MONTHS_IN[grain], 12)
    day = moment.day if moment.day <= 28 else min(moment.day, monthrange(year, month + 1)[1])
    return datetime(year, month + 1, day, moment.hour, moment.minute, tzinfo=moment.tzinfo)


def shift_working_days(moment: datetime, count: int) -> datetime:
    """Counts Monday to Friday. Public holidays are not known."""
    step = DAY if count > 0 else -DAY
    weeks, rest = divmod(abs(count) - 1, 5) if count else (0, -1)
    moment += 7 * weeks * step
    for _ in range(rest + 1):
        moment += step
        while moment.weekday() >= 5:
            moment += step
    return moment


def floor(moment: datetime, grain: Grain) -> datetime:
    year, month, zone = moment.year, moment.month, moment.tzinfo
    if grain in MONTHS_IN:
        return datetime(year, month - (month - 1) % MONTHS_IN[grain], 1, tzinfo=zone)
    if grain in ("day", "week"):
        day = datetime(year, month, moment.day, tzinfo=zone)
        return day - moment.weekday() * DAY if grain == "week" else day
    minute = moment.minute if grain == "minute" else 0
    return datetime(year, month, moment.day, moment.hour, minute, tzinfo=zone)


def run_of(start: datetime, grain: Grain, count: int = 1) -> Interval:
    return Interval(start, shift(start, grain, count), grain)


def period(moment: datetime, grain: Grain, offset: int = 0) -> Interval:
    """The calendar period that holds the moment, or the one `offset` periods later."""
    start = floor(moment, grain)
    return run_of(shift(start, grain, offset) if offset else start, grain)
