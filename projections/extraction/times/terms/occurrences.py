"""Picks one occurrence of a term that comes round: "last summer", "this Friday"."""

from contextlib import suppress

from afterlog.projections.extraction.times.model import Interval
from afterlog.projections.extraction.times.periods import period
from afterlog.projections.extraction.times.terms.term import Term


def pinned(term: Term, offset: int) -> Term:
    """The last one that is over (-1), the present one (0), or the next that has not begun (1)."""

    def locate(now: Interval) -> Interval:
        found = _around(term, now)
        if offset < 0:
            return max(one for one in found if one.end <= now.start)
        if offset > 0:
            return min(one for one in found if one.start > now.start)
        present = [one for one in found if one.start <= now.start < one.end]
        return present[0] if present else term.locate(period(now.start, term.cycle or "day"))

    return Term(term.level, locate)


def in_week(term: Term, offset: int) -> Term:
    """English "next Friday" is that of next week, though some mean the first one to come."""

    def locate(now: Interval) -> Interval:
        return term.locate(period(now.start, "week", offset))

    return Term(term.level, locate, other=pinned(term, offset).locate)


def _around(term: Term, now: Interval) -> list[Interval]:
    found = []
    for offset in range(-2, 2):
        with suppress(ValueError):
            found.append(term.locate(period(now.start, term.cycle or "day", offset)))
    return found
