"""Terms of the calendar, from years down to days."""

from datetime import datetime

from afterlog.projections.extraction.times.model import Grain, Interval
from afterlog.projections.extraction.times.periods import DAY, period, run_of, shift
from afterlog.projections.extraction.times.terms.term import Level, Term, either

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
