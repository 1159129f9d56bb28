"""Terms within a day."""

from datetime import timedelta, timezone

from afterlog.projections.extraction.times.model import Grain, Interval
from afterlog.projections.extraction.times.periods import floor, run_of
from afterlog.projections.extraction.times.terms.term import Level, Locate, Term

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
