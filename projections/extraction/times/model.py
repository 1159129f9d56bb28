"""What the parsers of time return. Every interval includes its start and excludes its end."""

from dataclasses import dataclass
from datetime import datetime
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
