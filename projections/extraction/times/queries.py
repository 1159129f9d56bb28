"""Reads what a search query says about when."""

from datetime import datetime

from afterlog.projections.extraction.times.grammar import compiled
from afterlog.projections.extraction.times.mentions import for_reading
from afterlog.projections.extraction.times.model import (
    Bound,
    Interval,
    Occasion,
    QueryTime,
    TimeMention,
    Window,
    shift,
)
from afterlog.projections.extraction.times.translated import (
    times_in_any_language,
    translated_occasion,
)

_Span = tuple[int, int]


def query_time(text: str, now: datetime) -> QueryTime | None:
    """The windows and the occasion that a question asks about, or None if it names neither.

    Questions are taken to be about the past, so "on Friday" is the last one.
    """
    mentions = times_in_any_language(text, now, "past")
    occasion, said_at = _occasion(text)
    if not mentions and occasion is None:
        return None
    return QueryTime(
        windows=tuple(_window(_interval(mention), mention.bound) for mention in mentions),
        alternatives=tuple(
            _window(interval, mention.bound)
            for mention in mentions
            for interval in _other_readings(mention)
        ),
        occasion=occasion,
        spans=tuple(sorted([*said_at, *(mention.span for mention in mentions)])),
    )


def _occasion(text: str) -> tuple[Occasion | None, list[_Span]]:
    if found := translated_occasion(text):
        return found[0], [found[1]]
    folded, scanners = for_reading(text)
    for scanner in scanners:
        for occasion, pattern in scanner.language.occasions.items():
            if match := compiled(pattern).search(folded):
                return occasion, [match.span()]
    return None, []


def _interval(mention: TimeMention) -> Interval:
    return Interval(mention.start, mention.end, mention.grain)


def _window(interval: Interval, bound: Bound | None) -> Window:
    start, end, _ = interval
    open_ended = {
        "before": Window(None, start),
        "by": Window(None, end),
        "since": Window(start, None),
        "after": Window(end, None),
    }
    return open_ended[bound] if bound else Window(start, end)


def _other_readings(mention: TimeMention) -> list[Interval]:
    readings = [mention.alternative] if mention.alternative else []
    if mention.yearless and mention.start.year > 1:
        start = shift(mention.start, "year", -1)
        readings.append(Interval(start, start + (mention.end - mention.start), mention.grain))
    return readings
