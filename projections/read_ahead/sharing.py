"""Shares the reading of one batch between the helpers and the fold itself."""

from collections.abc import Mapping, Sequence
from functools import partial

from afterlog.projections.extraction.model import Reader
from afterlog.projections.extraction.reader import read_turn
from afterlog.projections.read_ahead.helpers import Helper
from afterlog.projections.read_ahead.parcels import (
    Foreseen,
    Parcel,
    Readings,
    Stretch,
    read_parcel,
)
from afterlog.streams.keys import Scope

_TURNS_A_PARCEL = 32


class ReadAhead:
    """Helpers work from the batch's start. Where the fold would wait, it works from the end."""

    def __init__(self, helpers: Sequence[Helper], stretches: Mapping[Scope, Stretch]) -> None:
        """`stretches` are in the order in which the fold will first ask for each."""
        self._helpers = helpers
        self._parcels: list[Parcel] = []
        self._places: dict[Scope, tuple[int, int]] = {}
        turns = _TURNS_A_PARCEL
        for scope, stretch in stretches.items():
            if turns >= _TURNS_A_PARCEL:
                self._parcels.append([])
                turns = 0
            self._places[scope] = len(self._parcels) - 1, len(self._parcels[-1])
            self._parcels[-1].append(stretch)
            turns += len(stretch.turns)
        self._first_unsent, self._last_unread = 0, len(self._parcels) - 1
        self._read: dict[int, Readings] = {}
        self._readers: dict[Scope, Reader] = {}

    def reader_of(self, scope: Scope) -> Reader:
        if place := self._places.pop(scope, None):
            number, n = place
            self._readers[scope] = Foreseen(self._parcels[number][n], self._readings(number)[n])
        return self._readers.get(scope, read_turn)

    def _readings(self, number: int) -> Readings:
        while True:
            self._exchange()
            if number in self._read:
                return self._read[number]
            if (last := self._last_unread) not in self._read:
                self._read[last] = read_parcel(self._parcels[last])
            self._last_unread -= 1

    def _exchange(self) -> None:
        for helper in self._helpers:
            helper.collect()
            while helper.has_room and (number := self._first_unsent) < self._last_unread:
                helper.send(self._parcels[number], partial(self._read.setdefault, number))
                self._first_unsent += 1
