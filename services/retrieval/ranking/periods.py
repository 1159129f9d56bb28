"""How near each document is to the time that a query asks about."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta, timezone

import numpy as np

from afterlog.projections.extraction.times import QueryTime, Window, query_time
from afterlog.projections.extraction.times.translated import times_in_any_language
from afterlog.services.retrieval.ranking.conversation import Column
from afterlog.services.retrieval.ranking.cues import HEAD
from afterlog.services.retrieval.ranking.model import Document, Floats, Query
from afterlog.streams.times import DAY_US, from_micros, to_micros

Period = tuple[int, int]
"""`start <= at < end`, in microseconds since the epoch."""

_FOR_EVER = 2**61
_JUST_OUTSIDE = 0.75
_FADING = 7 * DAY_US
"""People misremember by days, and tell of a thing a little before or after it happens."""

_MOST_PERIODS = 8
_BEST_MATCHES = 40
"""Reading dates is slow, so only this many documents are read for them."""


def asked_time(query: Query, offset: int) -> QueryTime | None:
    """A clock in UTC says nothing of where the speaker's day begins. Their own offset does."""
    now = query.now
    if offset and not now.utcoffset():
        with suppress(OverflowError):  # At the calendar's ends.
            now = now.astimezone(timezone(timedelta(seconds=offset)))
    return query_time(query.text[:HEAD], now)


def asked_periods(query: Query, asked: QueryTime | None, at: Column) -> list[Period]:
    """Less likely readings count only if nothing dates from the likely ones."""
    if query.window is not None:
        return [query.window]
    if asked is None:
        return []
    periods = _periods(asked.windows)
    if any(((start <= at) & (at < end)).any() for start, end in periods):
        return periods
    return periods + _periods(asked.alternatives)


def _periods(windows: Sequence[Window]) -> list[Period]:
    def micros(moment: datetime | None, default: int) -> int:
        return default if moment is None else to_micros(moment)

    return [(micros(a, -_FOR_EVER), micros(b, _FOR_EVER)) for a, b in windows[:_MOST_PERIODS]]


class Calendar:
    """The times that documents speak of, read when first needed."""

    def __init__(self) -> None:
        self._documents: list[Document] = []
        self._spoken_of: dict[int, list[Period]] = {}

    def extend(self, documents: Sequence[Document]) -> None:
        self._documents += documents

    def nearness(self, periods: list[Period], at: Column, match: Floats) -> Floats:
        """1 for what was said in a period or speaks of it, and less the further away."""
        gaps = np.min([np.maximum(start - at, at - end + 1) for start, end in periods], axis=0)
        near = np.where(gaps <= 0, 1, _JUST_OUTSIDE * np.exp(-np.maximum(gaps, 0) / _FADING))
        for row in np.argsort(-match, kind="stable")[:_BEST_MATCHES].tolist():
            if near[row] < 1 and match[row] > 0 and self._speaks_of(row, periods):
                near[row] = 1
        return near

    def _speaks_of(self, row: int, periods: list[Period]) -> bool:
        """A mention of a year is too vague to count as speaking of one day in it."""
        if row not in self._spoken_of:
            document = self._documents[row]
            said = from_micros(document.at, document.offset)
            mentions = times_in_any_language(document.text[:HEAD], said)
            self._spoken_of[row] = [(to_micros(one.start), to_micros(one.end)) for one in mentions]
        return any(
            first < end and start < last and last - first <= end - start + _FADING
            for first, last in self._spoken_of[row]
            for start, end in periods
        )
