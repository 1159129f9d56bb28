"""Terms that count from the anchor or from another time. A sign of -1 counts backwards."""

from afterlog.projections.extraction.times.model import Grain, Interval
from afterlog.projections.extraction.times.periods import DAY, floor, period, run_of
from afterlog.projections.extraction.times.terms.dates import relative
from afterlog.projections.extraction.times.terms.lengths import Length
from afterlog.projections.extraction.times.terms.term import Level, Term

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
