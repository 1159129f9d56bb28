"""Dates and times in digits alone, which every language shares."""

from afterlog.projections.extraction.times.language import Form
from afterlog.projections.extraction.times.terms import clock, dates
from afterlog.projections.extraction.times.terms.term import Term

_START = r"(?<![\w#$€£¥￥/])(?<!\w[-.:])"
_END = r"(?![\w%/]|[.:]\d|-(?!\d{1,4}[/:.-])\w)"
_RANGE_START = r"(?:(?<=[/:.]\d\d-)|(?<=/\d-)|(?<=/\d{4}-)|" + _START + ")"


def _year_first(year: str, month: str, day: str) -> list[Term]:
    return [dates.year(int(year)), dates.month(int(month)), dates.day(int(day))]


def _stamp(
    year: str, month: str, day: str, hour: str, minute: str, offset: str | None
) -> list[Term]:
    terms = [*_year_first(year, month, day), clock.clock(int(hour), int(minute), certain=True)]
    if offset is None:
        return terms
    hours, minutes = (0, 0) if offset == "z" else (int(offset[1:3]), int(offset[-2:]))
    return [*terms, clock.zone((60 * hours + minutes) * (-1 if offset[0] == "-" else 1))]


def _year_last(first: str, second: str, year: str) -> list[Term]:
    return dates.in_digits(int(first), int(second), int(year))


def time_of_day(hour: str, minute: str | None) -> Term:
    """A leading zero shows a 24-hour clock."""
    return clock.clock(int(hour), None if minute is None else int(minute), certain=hour[0] == "0")


TIME_OF_DAY = rf"{_RANGE_START}([0-2]?\d):([0-5]\d)(?::[0-5]\d)?(?![\d:]|\.\d)"
MONTH_AND_DAY = rf"{_RANGE_START}([0-3]?\d)/([0-3]?\d){_END}"
DATES = (
    Form(
        rf"{_START}(\d{{4}})-(\d\d)-(\d\d)(?:t| (?=\d\d:\d\d(?![:\d]* ?[ap]m|-)))(\d\d):(\d\d)"
        r"(?::\d\d(?:\.\d{1,9})?)?(z\b|[+-]\d\d:?\d\d)?",
        _stamp,
    ),
    Form(
        rf"{_RANGE_START}(?=\d+(?:-\d+-|/\d+/|\.\d+\.))((?:19|20)\d\d).([01]?\d).([0-3]?\d){_END}",
        _year_first,
    ),
    Form(
        rf"{_RANGE_START}(?=\d+(?:/\d+/|-\d+-\d{{4}}|\.\d+\.\d{{4}}))"
        rf"([0-3]?\d).([0-3]?\d).((?:19|20)?\d\d){_END}",
        _year_last,
    ),
)
