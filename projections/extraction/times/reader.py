"""Reads the phrases of one text in their setting: ranges, habits, bounds and tense."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import zip_longest
from typing import NamedTuple, cast

from afterlog.projections.extraction.money.numbers import CHANGED
from afterlog.projections.extraction.times.grammar import (
    Language,
    Phrase,
    compiled,
    named,
    preceding,
)
from afterlog.projections.extraction.times.model import (
    Bound,
    Interval,
    Lean,
    TimeMention,
    period,
    run_of,
)
from afterlog.projections.extraction.times.terms import Level, Term

_REACH = 100


def lean_of(folded: str, start: int, end: int, language: Language) -> Lean | None:
    """The tense of the last cue before the phrase in its clause, or else of the first after."""
    clauses = compiled(language.clause_end).split
    before = clauses(folded[max(0, start - _REACH) : start])[-1]
    earlier = list(compiled(named(language.leans_before)).finditer(before))
    if earlier:
        return cast(Lean, earlier[-1].lastgroup)
    cue = compiled(named(language.leans_after)).search(clauses(folded[end : end + _REACH])[0])
    return cast(Lean, cue.lastgroup) if cue else None


def bound_of(folded: str, phrase: Phrase, language: Language) -> Bound | None:
    """In "tomorrow before noon" the bound stands inside the phrase."""
    if own := phrase.pieces[0].form.bound:
        return own
    match = compiled(named(language.bounds_after)).match(folded, phrase.end)
    for piece in phrase.pieces if phrase.is_time_of_day else phrase.pieces[:1]:
        match = match or preceding(named(language.bounds_before), folded, piece.start)
    return cast(Bound, match.lastgroup) if match else None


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


_BY_VAGUENESS = (None, "year", "month", "week", "day")


def resolve_range(first: Phrase, last: Phrase, setting: Setting) -> Reading | None:
    """The end that says more is placed first, and the other as close to it as it can be.

    The range takes in all of its last day or month, but stops at a time of day.
    """
    forwards = _starts_from_first(first, last, setting)
    placed = resolve((first if forwards else last).terms, setting)
    if placed is None or not _are_comparable(first, last):
        return None
    near = placed.interval.start
    beside = Setting(setting.now, near, "future" if forwards else "past", firm=True)
    rest = resolve((last if forwards else first).terms, beside)
    if rest is None:
        return None
    closest = min(filter(None, rest), key=lambda one: abs(one.start - near))
    start, end = (placed.interval, closest) if forwards else (closest, placed.interval)
    finish = end.start if last.is_time_of_day else end.end
    if end.start < start.start or end == start or finish <= start.start:
        return None
    whole = Interval(start.start, finish, end.grain)
    return Reading(whole, _moved(whole, placed))


def _starts_from_first(first: Phrase, last: Phrase, setting: Setting) -> bool:
    cycles = (first.terms[0].cycle, last.terms[0].cycle)
    if cycles == ("year", "year") and setting.lean == "future":
        return False  # "I'll be away from August to October" may be said in September.
    return _BY_VAGUENESS.index(cycles[0]) <= _BY_VAGUENESS.index(cycles[1])


def _are_comparable(first: Phrase, last: Phrase) -> bool:
    """A bare time of day makes no range with a week or a month."""
    has_bare_time = "day" in (first.terms[0].cycle, last.terms[0].cycle)
    return not has_bare_time or min(first.terms[-1].level, last.terms[-1].level) >= Level.DAY


def _moved(whole: Interval, placed: Reading) -> Interval | None:
    """A range is as doubtful as the end that it hangs on."""
    if placed.alternative is None:
        return None
    step = placed.alternative.start - placed.interval.start
    return Interval(whole.start + step, whole.end + step, whole.grain)


_LEANS: dict[Bound | None, Lean] = {"by": "future", "before": "future", "since": "past"}
_LIST_GAP = len(" and ")
_WORKING_WEEK = 5


@dataclass(frozen=True, slots=True)
class Reader:
    folded: str
    language: Language
    now: datetime
    prefer: Lean | None

    def mentions(self, phrases: list[Phrase]) -> Iterator[TimeMention]:
        waiting = phrases[::-1]
        habit_end = None
        while waiting:
            first = last = waiting.pop()
            if waiting and self._is_range(first, waiting[-1]):
                last = waiting.pop()
            if not (first.certain or last.certain):
                continue
            with suppress(ValueError, OverflowError):  # Beyond the ends of the calendar.
                if self._is_habit(first, last, habit_end):
                    habit_end = last.end
                elif not compiled(self.language.not_a_time).match(self.folded, last.end):
                    yield from self._single(first) if first is last else self._range(first, last)

    def _is_range(self, first: Phrase, last: Phrase) -> bool:
        if compiled(self.language.link).fullmatch(self.folded, first.end, last.start):
            return not preceding(CHANGED, self.folded, first.start, reach=60)
        pair = compiled(self.language.pair).match(self.folded, first.end)
        return bool(
            pair
            and first.end < last.start <= pair.end()
            and preceding(self.language.pair_opening, self.folded, first.start)
        )

    def _is_habit(self, first: Phrase, last: Phrase, habit_end: int | None) -> bool:
        """Opening hours, "every Friday", and what follows those in a list."""
        if not first.terms[0].cycle:
            return False
        if habit_end is not None and first.start - habit_end <= _LIST_GAP:
            return True
        if first is not last and first.terms[0].level is Level.WEEKDAY:
            days = resolve_range(first, last, self._setting(first, last))
            if days and (days.interval.end - days.interval.start).days >= _WORKING_WEEK:
                return True
        return bool(preceding(self.language.habit, self.folded, first.start))

    def _single(self, phrase: Phrase) -> list[TimeMention]:
        bound = bound_of(self.folded, phrase, self.language)
        reading = resolve(phrase.terms, self._setting(phrase, phrase, bound))
        if reading is None:
            return []
        interval, other = reading
        if bound and phrase.is_time_of_day and interval == run_of(interval.start, "hour"):
            interval = run_of(interval.start, "minute")  # "By 5pm" does not last until six.
            other = other and run_of(other.start, "minute")
        yearless = phrase.terms[0].cycle == "year"
        return [TimeMention((phrase.start, phrase.end), *interval, bound, other, yearless)]

    def _range(self, first: Phrase, last: Phrase) -> list[TimeMention]:
        reading = resolve_range(first, last, self._setting(first, last))
        if reading is None:
            return [found for end in (first, last) if end.certain for found in self._single(end)]
        cycles = {first.terms[0].cycle, last.terms[0].cycle}
        yearless = "year" in cycles and None not in cycles
        span = (first.start, last.end)
        return [TimeMention(span, *reading.interval, None, reading.alternative, yearless)]

    def _setting(self, first: Phrase, last: Phrase, bound: Bound | None = None) -> Setting:
        lean = self.prefer
        if lean is None and (first.terms[0].cycle or first.terms[0].only or last.terms[0].cycle):
            lean = lean_of(self.folded, first.start, last.end, self.language) or _LEANS.get(bound)
        return Setting(self.now, self.now, lean, firm=self.prefer is not None)
