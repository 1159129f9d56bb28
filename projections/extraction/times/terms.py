"""What words about time can mean, in any language. The tables map wordings to these."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta, timezone
from enum import IntEnum, auto
from typing import Literal, NamedTuple

from afterlog.projections.extraction.times.model import (
    DAY,
    MONTHS_IN,
    Grain,
    Interval,
    Lean,
    floor,
    period,
    run_of,
    shift,
    shift_working_days,
)

# A term is one step from a wider interval to a narrower: "May" finds its month in a year.


Locate = Callable[[Interval], Interval]


class Level(IntEnum):
    """The order in which the terms of a phrase apply. A phrase has at most one of each."""

    STRETCH = auto()
    YEAR = auto()
    SEASON = auto()
    MONTH = auto()
    WEEK = auto()
    PART = auto()
    DAY = auto()
    WEEKDAY = auto()
    DAYPART = auto()
    CLOCK = auto()
    ZONE = auto()
    SHIFT = auto()


class Term(NamedTuple):
    """With neither `within` nor `cycle`, a term is fixed: it is located from the anchor."""

    level: Level
    locate: Locate
    """Raises ValueError if there is no such time, as with 31 February."""
    within: tuple[Level, ...] = ()
    """The levels of the terms that it can narrow."""
    cycle: Grain | None = None
    """How often it comes round, if it can stand with nothing wider."""
    other: Locate | None = None
    """A second reading."""
    only: Lean | None = None
    """Set if the reading holds for one direction alone: "in 3 days" is no date in the past."""


def through(first: Term, last: Term) -> Term:
    """A range whose ends share their wider terms, as in "3-5 May"."""

    def locate(wider: Interval) -> Interval:
        start, end = first.locate(wider), last.locate(wider)
        if end.start <= start.start:
            raise ValueError("the range does not rise")
        return Interval(start.start, end.end, end.grain)

    return first._replace(locate=locate, other=None)


def either(likelier: Term, other: Term) -> Term:
    return likelier._replace(other=other.locate)


_HOUR = timedelta(hours=1)
_DAYS = (Level.DAY, Level.WEEKDAY)
_FIRST_WAKING_HOUR = 7
"""With nothing else to go by, "at 7" is more likely morning, and "at 6" evening."""


def daypart(first_hour: int, last_hour: int) -> Term:
    def locate(day: Interval) -> Interval:
        return Interval(day.start + first_hour * _HOUR, day.start + last_hour * _HOUR, "hour")

    return Term(Level.DAYPART, locate, _DAYS, "day")


def clock(hour: int, minute: int | None = None, *, certain: bool = False) -> Term:
    """Unless `certain`, an hour up to 12 may be in either half of the day."""
    if hour > 24 or not -60 < (minute or 0) < 60:
        raise ValueError("no such time of day")
    grain: Grain = "hour" if minute is None else "minute"
    hours = [hour] if certain or not 1 <= hour <= 12 else [hour, hour + 12]
    if hour < _FIRST_WAKING_HOUR:
        hours.reverse()

    def reading(likeliest: int) -> Locate:
        def locate(wider: Interval) -> Interval:
            chosen = _hour_in(wider, hour) if wider.grain == "hour" else likeliest
            start = floor(wider.start, "day") + timedelta(hours=chosen, minutes=minute or 0)
            return run_of(start, grain)

        return locate

    other = reading(hours[1]) if len(hours) > 1 and hour != 12 else None
    return Term(Level.CLOCK, reading(hours[0]), (*_DAYS, Level.DAYPART), "day", other)


def _hour_in(daypart: Interval, hour: int) -> int:
    """The reading nearest to a part of the day. One o'clock at night is on the next day."""
    middle = daypart.start.hour + (daypart.end - daypart.start) / _HOUR / 2
    readings = range(hour % 12, 31, 12) if hour <= 12 else [hour]
    return min(reversed(readings), key=lambda reading: abs(reading - middle))


def hours(first: Term, last: Term) -> Term:
    """From one time of day up to another, which may be on the next day."""

    def locate(wider: Interval) -> Interval:
        start, end = first.locate(wider), last.locate(wider)
        finish = end.start
        while finish <= start.start:
            finish += (12 if last.other else 24) * _HOUR
        return Interval(start.start, finish, start.grain if start.grain == end.grain else "minute")

    return first._replace(locate=locate, other=None)


def zone(minutes_east: int) -> Term:
    """The time of day was given on another clock than the anchor's."""
    stated = timezone(timedelta(minutes=minutes_east))

    def locate(time: Interval) -> Interval:
        start = time.start.replace(tzinfo=stated).astimezone(time.start.tzinfo)
        return Interval(start, start + (time.end - time.start), time.grain)

    return Term(Level.ZONE, locate, (Level.CLOCK,))


YEARS = range(1900, 2100)
_LEVELS: dict[Grain, Level] = {
    "year": Level.YEAR,
    "quarter": Level.SEASON,
    "month": Level.MONTH,
    "week": Level.WEEK,
    "day": Level.DAY,
}


def relative(grain: Grain, offset: int) -> Term:
    """Today, last month, the year after next."""
    return Term(_LEVELS[grain], lambda now: period(now.start, grain, offset))


def some(grain: Grain) -> Term:
    """Whichever period fits, as in 月底, which does not say which month."""
    return Term(_LEVELS[grain], lambda wider: wider, cycle=grain)


def year(number: int, count: int = 1) -> Term:
    """Two digits name a year at most 20 years ahead."""

    def locate(now: Interval) -> Interval:
        latest = now.start.year + 20
        full = latest - (latest - number) % 100 if number < 100 else number
        if full not in YEARS:
            raise ValueError("not a likely year")
        return run_of(datetime(full, 1, 1, tzinfo=now.start.tzinfo), "year", count)

    return Term(Level.YEAR, locate)


def months(first: int, count: int, grain: Grain = "month") -> Term:
    """A season, a quarter or a half of the year."""

    def locate(wider: Interval) -> Interval:
        start = wider.start.replace(month=first)
        return Interval(start, shift(start, "month", count), grain)

    return Term(Level.SEASON, locate, (Level.YEAR,), "year")


def quarter(number: int) -> Term:
    return months(3 * number - 2, 3, "quarter")


def month(number: int) -> Term:
    return months(number, 1)._replace(level=Level.MONTH)


def day(number: int) -> Term:
    def locate(wider: Interval) -> Interval:
        return run_of(wider.start.replace(day=number), "day")

    return Term(Level.DAY, locate, (Level.MONTH,), "month")


def weekday(index: int, count: int = 1) -> Term:
    """Monday is 0."""

    def locate(wider: Interval) -> Interval:
        if wider.end - wider.start < 7 * DAY and wider.grain != "week":
            return wider  # The Friday of "Friday, 5 May" adds nothing.
        return run_of(wider.start + (index - wider.start.weekday()) % 7 * DAY, "day", count)

    return Term(Level.WEEKDAY, locate, (Level.WEEK, Level.DAY), "week")


def weekend() -> Term:
    return weekday(5, 2)._replace(within=(Level.WEEK,))


def in_digits(first: int, second: int, year_number: int | None = None) -> list[Term]:
    """A month and a day in either order. If both orders are dates, the month first is likelier."""
    terms = [] if year_number is None else [year(year_number)]
    if first > 12:
        return [*terms, month(second), day(first)]
    if second > 12:
        return [*terms, month(first), day(second)]
    return [*terms, either(month(first), month(second)), either(day(second), day(first))]


Unit = Grain | Literal["working day"]

_MINUTES: dict[Unit, float] = {
    "minute": 1, "hour": 60, "day": 1440, "working day": 1440, "week": 10080,
    "month": 43830, "quarter": 131490, "year": 525960,
}  # fmt: skip
_FINER: dict[Unit, Unit] = {
    "hour": "minute", "day": "hour", "week": "day", "month": "day", "quarter": "month",
    "year": "month",
}  # fmt: skip


class Length(NamedTuple):
    least: int
    most: int
    unit: Unit

    @property
    def grain(self) -> Grain:
        return "day" if self.unit == "working day" else self.unit

    def move(self, moment: datetime, count: int) -> datetime:
        if self.unit == "working day":
            return shift_working_days(moment, count)
        return shift(moment, self.unit, count)


def length_of(pieces: Sequence[tuple[float, float, Unit]]) -> Length:
    """Adds up pieces such as 2 hours and 30 minutes, in a unit that makes the count whole."""
    unit = min((piece[2] for piece in pieces), key=_MINUTES.__getitem__)
    if any(least % 1 or most % 1 for least, most, _ in pieces):
        unit = _FINER.get(unit, unit)
    least = sum(piece[0] * _MINUTES[piece[2]] for piece in pieces)
    most = sum(piece[1] * _MINUTES[piece[2]] for piece in pieces)
    return Length(round(least / _MINUTES[unit]), round(most / _MINUTES[unit]), unit)


# Terms that count from the anchor or from another time. A sign of -1 counts backwards.


_DATED = (Level.DAY, Level.WEEKDAY, Level.DAYPART, Level.CLOCK)


def away(length: Length, sign: int) -> Term:
    """Three days ago, or in two weeks."""
    level = Level.STRETCH
    if length.least == length.most and length.grain not in ("minute", "hour"):
        level = relative(length.grain, 0).level
    return Term(level, lambda now: _away(now, length, sign))


def day_away(length: Length, sign: int) -> Term:
    """A year ago today."""
    return Term(Level.DAY, lambda now: _away(now, length, sign, "day"))


def these_days(count: int) -> Term:
    """So many days on either side of today."""

    def locate(now: Interval) -> Interval:
        return run_of(floor(now.start, "day") - count * DAY, "day", 2 * count + 1)

    return Term(Level.STRETCH, locate)


def _away(origin: Interval, length: Length, sign: int, grain: Grain | None = None) -> Interval:
    first, last = sorted(length.move(origin.start, sign * count) for count in length[:2])
    if grain is None and length.grain == "week" and sign < 0:
        # People round "two weeks ago", so it is the seven days around that day.
        return Interval(floor(first, "day") - 3 * DAY, floor(last, "day") + 4 * DAY, "week")
    if grain is None:
        exact: dict[Grain, Grain] = {"week": "day", "hour": "hour" if sign < 0 else "minute"}
        grain = exact.get(length.grain, length.grain)
    return Interval(floor(first, grain), period(last, grain).end, grain)


def stretch(length: Length, sign: int) -> Term:
    """From the anchor to the far end of the length: the past 3 days, or within a week."""

    def locate(now: Interval) -> Interval:
        grain: Grain = "minute" if length.grain in ("minute", "hour") else "day"
        far = period(length.move(now.start, sign * length.most), grain)
        edges = (far.start, now.start) if sign < 0 else (now.start, far.end)
        return Interval(*edges, grain)

    return Term(Level.STRETCH, locate)


def rest_of(grain: Grain, sign: int) -> Term:
    """Earlier this week, or later this month. Both take in today."""

    def locate(now: Interval) -> Interval:
        whole, today = period(now.start, grain), period(now.start, "day")
        edges = (whole.start, today.end) if sign < 0 else (today.start, whole.end)
        return Interval(*edges, "day")

    return Term(Level.STRETCH, locate)


def shifted(length: Length, sign: int) -> Term:
    """Two weeks before some date."""

    def locate(origin: Interval) -> Interval:
        if length.grain in ("minute", "hour"):
            if origin.grain not in ("minute", "hour"):
                raise ValueError("hours cannot be counted from a whole day")
            return _away(origin, length, sign, "minute")
        if sign > 0 and origin.grain == "day":
            origin = run_of(origin.end - DAY, "day")
        return _away(origin, length, sign, origin.grain)

    return Term(Level.SHIFT, locate, _DATED)


def beside(length: Length, sign: int) -> Term:
    """The week before some date, or the three days after it."""

    def locate(origin: Interval) -> Interval:
        edge = floor(origin.start, "day") if sign < 0 else origin.end
        start, end = sorted((edge, length.move(edge, sign * length.most)))
        return Interval(start, end, "day")

    return Term(Level.SHIFT, locate, _DATED)


def weekday_beside(sign: int, index: int, count: int) -> Term:
    """The Friday before some date, or the weekend after it."""

    def locate(origin: Interval) -> Interval:
        day = floor(origin.start, "day") + (count if sign < 0 else 1) * sign * DAY
        return run_of(day + sign * (sign * (index - day.weekday()) % 7) * DAY, "day", count)

    return Term(Level.SHIFT, locate, _DATED)


def week_of() -> Term:
    return Term(Level.SHIFT, lambda origin: period(origin.start, "week"), _DATED)


# Month and day of the lunar festivals, a decade a line. They follow from astronomy, not a formula.
_LUNAR_YEARS = range(2000, 2050)
_NEW_YEAR = """
    0205 0124 0212 0201 0122 0209 0129 0218 0207 0126
    0214 0203 0123 0210 0131 0219 0208 0128 0216 0205
    0125 0212 0201 0122 0210 0129 0217 0206 0126 0213
    0203 0123 0211 0131 0219 0208 0128 0215 0204 0124
    0212 0201 0122 0210 0130 0217 0206 0126 0214 0202
"""
_DRAGON_BOAT = """
    0606 0625 0615 0604 0622 0611 0531 0619 0608 0528
    0616 0606 0623 0612 0602 0620 0609 0530 0618 0607
    0625 0614 0603 0622 0610 0531 0619 0609 0528 0616
    0605 0624 0612 0601 0620 0610 0530 0618 0607 0527
    0614 0603 0622 0611 0531 0619 0608 0529 0615 0604
"""
_MID_AUTUMN = """
    0912 1001 0921 0911 0928 0918 1006 0925 0914 1003
    0922 0912 0930 0919 0908 0927 0915 1004 0924 0913
    1001 0921 0910 0929 0917 1006 0925 0915 1003 0922
    0912 1001 0919 0908 0927 0916 1004 0924 0913 1002
    0920 0910 0928 0917 1005 0925 0915 1004 0922 0911
"""


def _holiday(find: Callable[[int], date], after: int = 0, days: int = 1) -> Term:
    def locate(year: Interval) -> Interval:
        first = find(year.start.year) + timedelta(days=after)
        return run_of(year.start.replace(first.year, first.month, first.day), "day", days)

    return Term(Level.DAY, locate, (Level.YEAR,), "year")


def on(month: int, day: int, days: int = 1) -> Term:
    return _holiday(lambda year: date(year, month, day), days=days)


def on_weekday(month: int, earliest: int, weekday: int, after: int = 0) -> Term:
    """The first such weekday from a day of the month: the fourth Thursday is from the 22nd."""

    def find(year: int) -> date:
        first = date(year, month, earliest)
        return first + timedelta(days=(weekday - first.weekday()) % 7)

    return _holiday(find, after)


def _lunar(table: str, after: int = 0, days: int = 1) -> Term:
    entries = table.split()

    def find(year: int) -> date:
        month, day = divmod(int(entries[_LUNAR_YEARS.index(year)]), 100)
        return date(year, month, day)

    return _holiday(find, after, days)


def lunar_new_year(after: int = 0, days: int = 1) -> Term:
    return _lunar(_NEW_YEAR, after, days)


def easter(after: int = 0) -> Term:
    return _holiday(_easter_sunday, after)


def _easter_sunday(year: int) -> date:
    """Gauss's rule, with the constants for 1900 to 2099."""
    moon = (19 * (year % 19) + 24) % 30
    sunday = (2 * (year % 4) + 4 * (year % 7) + 6 * moon + 5) % 7
    too_late = sunday == 6 and (moon == 29 or (moon == 28 and year % 19 > 10))
    return date(year, 3, 22) + timedelta(days=moon + sunday - 7 * too_late)


def _qingming(year: int) -> date:
    """The solar term drifts by a quarter of a day a year, and leap years set it back."""
    count = _LUNAR_YEARS.index(year)
    return date(year, 4, int(count * 0.2422 + 4.81) - count // 4)


DRAGON_BOAT = _lunar(_DRAGON_BOAT)
MID_AUTUMN = _lunar(_MID_AUTUMN)
QINGMING = _holiday(_qingming)
THANKSGIVING = on_weekday(11, 22, 3)
MOTHERS_DAY = on_weekday(5, 8, 6)
FATHERS_DAY = on_weekday(6, 15, 6)


# Picks one occurrence of a term that comes round: "last summer", "this Friday".


def pinned(term: Term, offset: int) -> Term:
    """The last one that is over (-1), the present one (0), or the next that has not begun (1)."""

    def locate(now: Interval) -> Interval:
        found = _around(term, now)
        if offset < 0:
            return max(one for one in found if one.end <= now.start)
        if offset > 0:
            return min(one for one in found if one.start > now.start)
        present = [one for one in found if one.start <= now.start < one.end]
        return present[0] if present else term.locate(period(now.start, term.cycle or "day"))

    return Term(term.level, locate)


def in_week(term: Term, offset: int) -> Term:
    """English "next Friday" is that of next week, though some mean the first one to come."""

    def locate(now: Interval) -> Interval:
        return term.locate(period(now.start, "week", offset))

    return Term(term.level, locate, other=pinned(term, offset).locate)


def _around(term: Term, now: Interval) -> list[Interval]:
    found = []
    for offset in range(-2, 2):
        with suppress(ValueError):
            found.append(term.locate(period(now.start, term.cycle or "day", offset)))
    return found


# Terms that name a part of a wider one: "early", "the last week of", 中旬.


_LONG = (Level.YEAR, Level.SEASON, Level.MONTH)


def third(index: int) -> Term:
    """The early (0), middle (1) or late (2) part. A month divides after the 10th and the 20th."""

    def locate(wider: Interval) -> Interval:
        days = (wider.end - wider.start).days
        if days <= 7:
            first, last = ((0, 3), (1, 4), (3, 7))[index]
            return Interval(wider.start + first * DAY, wider.start + last * DAY, "day")
        if days >= 365:
            first, count = ((0, 3), (4, 4), (9, 3))[index]
            return run_of(shift(wider.start, "month", first), "month", count)
        if days > 31:
            return _share(wider, index, 3)
        start = wider.start + 10 * index * DAY
        return Interval(start, wider.end if index == 2 else start + 10 * DAY, "day")

    return Term(Level.PART, locate, (*_LONG, Level.WEEK))


def half(index: int) -> Term:
    def locate(wider: Interval) -> Interval:
        if (wider.end - wider.start).days > 31:
            return _share(wider, index, 2)
        edges = (wider.start, wider.start + 15 * DAY, wider.end)
        return Interval(edges[index], edges[index + 1], "day")

    return Term(Level.PART, locate, _LONG)


def _share(wider: Interval, index: int, shares: int) -> Interval:
    months = round((wider.end - wider.start).days / 30.44)
    first, last = index * months // shares, -(-(index + 1) * months // shares)
    return Interval(shift(wider.start, "month", first), shift(wider.start, "month", last), "month")


def nth(place: int, grain: Grain, count: int = 1) -> Term:
    """The first week of May is its first seven days. Place -1 counts from the end."""

    def locate(wider: Interval) -> Interval:
        edge, steps = (wider.end, -count) if place < 0 else (wider.start, (place - 1) * count)
        return _inside(run_of(shift(edge, grain, steps), grain, count), wider)

    if count == 1 and grain not in MONTHS_IN:
        return Term(Level.WEEK if grain == "week" else Level.DAY, locate, _LONG)
    return Term(Level.PART, locate, _LONG)


def nth_weekday(place: int, index: int, count: int = 1) -> Term:
    """The first Monday, or the last weekend."""

    def locate(wider: Interval) -> Interval:
        week = wider.end - 7 * DAY if place < 0 else wider.start + 7 * (place - 1) * DAY
        start = week + (index - week.weekday()) % 7 * DAY
        return run_of(_inside(run_of(start, "day"), wider).start, "day", count)

    return Term(Level.DAY, locate, _LONG)


def _inside(part: Interval, wider: Interval) -> Interval:
    if not wider.start <= part.start < wider.end:
        raise ValueError("the period has no such part")
    return part._replace(end=min(part.end, wider.end))
