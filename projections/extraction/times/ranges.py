"""Turns two phrases into the interval from one to the other."""

from afterlog.projections.extraction.times.model import Interval
from afterlog.projections.extraction.times.phrases import Phrase
from afterlog.projections.extraction.times.resolution import Reading, Setting, resolve
from afterlog.projections.extraction.times.terms.term import Level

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
