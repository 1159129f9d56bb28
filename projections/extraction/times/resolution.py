"""Turns the terms of a phrase into an interval."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import zip_longest
from typing import NamedTuple

from afterlog.projections.extraction.times.model import Interval, Lean
from afterlog.projections.extraction.times.periods import period
from afterlog.projections.extraction.times.terms.term import Level, Term

_CLOSE = timedelta(days=45)
"""A date this close outweighs the tense: "I ordered it for 30 May", said a week before."""


class Setting(NamedTuple):
    now: datetime
    near: datetime
    """Where to look for a phrase that comes round: now, or the other end of its range."""
    lean: Lean | None
    firm: bool
    """Whether the lean is known, rather than read off the clause."""


class Reading(NamedTuple):
    interval: Interval
    alternative: Interval | None = None


def resolve(terms: Sequence[Term], setting: Setting) -> Reading | None:
    """None if the terms name no time."""
    terms = [term for term in terms if term.only in (None, setting.lean or "future")]
    reading = _read(terms, setting) if terms else None
    if reading and any(term.other for term in terms):
        other = _read([term._replace(locate=term.other or term.locate) for term in terms], setting)
        if other and other.interval != reading.interval:
            both = (reading.interval, other.interval)
            swap = terms[0].level is Level.CLOCK and _is_only_later_today(*both, setting)
            return Reading(*(both[::-1] if swap else both))
    return reading


def _is_only_later_today(likelier: Interval, other: Interval, setting: Setting) -> bool:
    """Said at noon, "I'll call at 8:30" means this evening."""
    today = period(setting.near, "day")
    is_left = [setting.near <= one.start < today.end for one in (likelier, other)]
    return setting.lean != "past" and is_left == [False, True]


def _read(terms: Sequence[Term], setting: Setting) -> Reading | None:
    if terms[-1].level is Level.SHIFT:
        return _shifted(terms, setting)
    cycle = terms[0].cycle
    if cycle is None:
        fixed = _narrow(terms, Interval(setting.now, setting.now, "minute"))
        return Reading(fixed) if fixed else None
    # Winter starts in the year before, and 29 February may be years away.
    for offsets in (range(-1, 2), range(-4, 5)):
        cycles = (period(setting.near, cycle, offset) for offset in offsets)
        found = [one for wider in cycles if (one := _narrow(terms, wider))]
        if found and (reading := _choose(_on_named_weekday(found, terms), terms, setting)):
            return reading
    return None


def _shifted(terms: Sequence[Term], setting: Setting) -> Reading | None:
    """In "a week from Monday", the Monday is chosen before the week is added."""
    origin = _read(terms[:-1], setting)
    moved = origin and _narrow(terms[-1:], origin.interval)
    return Reading(moved) if moved else None


def _narrow(terms: Sequence[Term], interval: Interval) -> Interval | None:
    try:
        for term, narrower in zip_longest(terms, terms[1:]):
            interval = term.locate(interval)
            if narrower and term.level is Level.WEEK and interval.grain == "day":
                interval = period(interval.start, "week")  # "In two weeks, on Friday".
    except (ValueError, OverflowError):
        return None
    return interval if interval.start < interval.end else None


def _on_named_weekday(found: list[Interval], terms: Sequence[Term]) -> list[Interval]:
    """The weekday in "Friday the 13th" shows which 13th is meant."""
    named = [term for term in terms[1:] if term.level is Level.WEEKDAY]
    if not named:
        return found
    index = named[0].locate(period(found[0].start, "week")).start.weekday()
    return [one for one in found if one.start.weekday() == index] or found


def _choose(found: list[Interval], terms: Sequence[Term], setting: Setting) -> Reading | None:
    near, lean, head = setting.near, setting.lean, terms[0]
    nearest = min(found, key=lambda one: max(one.start - near, near - one.end))
    if head.cycle == "day" and not setting.firm and lean is None:
        return Reading(found[len(found) // 2])
    if lean is None and head.cycle != "week":
        return Reading(nearest)
    if lean == "past":
        ahead = [one for one in reversed(found) if one.start <= near]
    else:
        ahead = [one for one in found if one.end > near]
    if not ahead:
        return Reading(nearest) if len(found) == 1 else None
    chosen = ahead[0]
    is_today = chosen == period(setting.now, "day")
    if head.cycle == "week" and lean and is_today and near == setting.now and len(ahead) > 1:
        return Reading(ahead[1], chosen)  # Whoever means today mostly says "today".
    is_date = head.cycle == "year" and terms[-1].level >= Level.DAY
    if is_date and not setting.firm and nearest != chosen and abs(nearest.start - near) < _CLOSE:
        return Reading(nearest, chosen)
    return Reading(chosen)
