"""Finds the times that a text names."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timezone

from afterlog.projections.extraction.folding import fold
from afterlog.projections.extraction.money.numbers import NUMERALS
from afterlog.projections.extraction.times.chinese import CHINESE
from afterlog.projections.extraction.times.clauses import bound_of, lean_of
from afterlog.projections.extraction.times.english import ENGLISH
from afterlog.projections.extraction.times.language import Language
from afterlog.projections.extraction.times.model import Lean, TimeMention
from afterlog.projections.extraction.times.periods import run_of
from afterlog.projections.extraction.times.phrases import Phrase, phrases
from afterlog.projections.extraction.times.resolution import Setting, resolve, resolve_range
from afterlog.projections.extraction.times.scanning import Scanner, compiled, preceding
from afterlog.projections.extraction.times.terms.term import Level

_ENGLISH, _CHINESE = Scanner(ENGLISH), Scanner(CHINESE)
_CHANGED = "|".join(table.changed for table in NUMERALS)


def find_times(text: str, anchor: datetime, *, prefer: Lean | None = None) -> list[TimeMention]:
    """Every time that the text names, in order, in the UTC offset of `anchor`.

    `anchor` is when the text was written. `prefer` settles words such as "Friday", which come
    round; without it, the tense of the clause does.
    """
    offset = anchor.utcoffset()
    if offset is None:
        raise ValueError("the anchor has no UTC offset: pass an aware datetime")
    folded = fold(text)
    mentions: list[TimeMention] = []
    for scanner in (_ENGLISH,) if folded.isascii() else (_CHINESE, _ENGLISH):
        if pieces := list(scanner.pieces(folded)):
            now = anchor.replace(tzinfo=timezone(offset))
            reader = _Reader(folded, scanner.language, now, prefer)
            mentions += reader.mentions(list(phrases(pieces, folded, scanner.language)))
    return _without_overlaps(mentions) if len(mentions) > 1 else mentions


def _without_overlaps(mentions: list[TimeMention]) -> list[TimeMention]:
    """Both languages read "15:30". The one that also read the words around it is kept."""
    kept: list[TimeMention] = []
    for mention in sorted(mentions, key=lambda one: (one.span[0], -one.span[1])):
        if not kept or mention.span[0] >= kept[-1].span[1]:
            kept.append(mention)
    return kept


class _Reader:
    def __init__(self, folded: str, language: Language, now: datetime, prefer: Lean | None) -> None:
        self._text, self._language, self._now, self._prefer = folded, language, now, prefer

    def mentions(self, found: list[Phrase]) -> Iterator[TimeMention]:
        waiting = found[::-1]
        habit_end = None
        while waiting:
            first = last = waiting.pop()
            if waiting and self._is_range(first, waiting[-1]):
                last = waiting.pop()
            if self._is_habit(first, last, habit_end):
                habit_end = last.end
            elif first.certain or last.certain:
                with suppress(ValueError, OverflowError):  # Beyond the calendar's ends.
                    yield from self._read(first, last)

    def _is_range(self, first: Phrase, last: Phrase) -> bool:
        opening, middle = self._language.pair
        if compiled(self._language.link).fullmatch(self._text, first.end, last.start):
            return not preceding(_CHANGED, self._text, first.start, reach=60)
        return bool(
            compiled(middle).fullmatch(self._text, first.end, last.start)
            and preceding(opening, self._text, first.start)
        )

    def _is_habit(self, first: Phrase, last: Phrase, habit_end: int | None) -> bool:
        """Opening hours, "every Friday", and what follows those in a list."""
        if not first.terms[0].cycle:
            return False
        if habit_end is not None and first.start - habit_end <= len(" and "):
            return True
        if first is not last and [term.level for term in first.terms] == [Level.WEEKDAY]:
            week = resolve_range(first.terms, last.terms, self._setting(first, last))
            if week and (week.interval.end - week.interval.start).days >= 5:
                return True
        return bool(preceding(self._language.habit, self._text, first.start))

    def _read(self, first: Phrase, last: Phrase) -> Iterator[TimeMention]:
        if compiled(self._language.not_a_time).match(self._text, last.end):
            return
        span, setting = (first.start, last.end), self._setting(first, last)
        cycles = {first.terms[0].cycle, last.terms[0].cycle}
        yearless = "year" in cycles and None not in cycles
        if first is not last:
            if reading := resolve_range(first.terms, last.terms, setting):
                yield TimeMention(span, *reading.interval, None, reading.alternative, yearless)
            else:
                for end in (first, last):
                    yield from self._read(end, end) if end.certain else ()
        elif reading := resolve(first.terms, setting):
            interval, bound = reading.interval, bound_of(self._text, *span, self._language)
            on_the_hour = first.terms[-1].level in (Level.CLOCK, Level.ZONE)
            if bound and on_the_hour and interval == run_of(interval.start, "hour"):
                interval = run_of(interval.start, "minute")  # "By 5pm" does not last until six.
            yield TimeMention(span, *interval, bound, reading.alternative, yearless)

    def _setting(self, first: Phrase, last: Phrase) -> Setting:
        lean = self._prefer
        if lean is None and (first.terms[0].cycle or first.terms[0].only or last.terms[0].cycle):
            lean = lean_of(self._text, first.start, last.end, self._language)
        return Setting(self._now, self._now, lean, firm=self._prefer is not None)
