"""A term is one step from a wider interval to a narrower: "May" finds its month in a year."""

from collections.abc import Callable
from enum import IntEnum, auto
from typing import NamedTuple

from afterlog.projections.extraction.times.model import Grain, Interval, Lean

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
