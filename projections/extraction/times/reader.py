"""Reads the phrases of one text in their setting: ranges, habits, bounds and tense."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from afterlog.projections.extraction.money.numbers import CHANGED
from afterlog.projections.extraction.times.clauses import bound_of, lean_of
from afterlog.projections.extraction.times.language import Language
from afterlog.projections.extraction.times.model import Bound, Lean, TimeMention
from afterlog.projections.extraction.times.periods import run_of
from afterlog.projections.extraction.times.phrases import Phrase
from afterlog.projections.extraction.times.ranges import resolve_range
from afterlog.projections.extraction.times.resolution import Setting, resolve
from afterlog.projections.extraction.times.scanning import compiled, preceding
from afterlog.projections.extraction.times.terms.term import Level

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
