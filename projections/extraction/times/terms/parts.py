"""Terms that name a part of a wider one: "early", "the last week of", 中旬."""

from afterlog.projections.extraction.times.model import Grain, Interval
from afterlog.projections.extraction.times.periods import DAY, MONTHS_IN, run_of, shift
from afterlog.projections.extraction.times.terms.term import Level, Term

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
