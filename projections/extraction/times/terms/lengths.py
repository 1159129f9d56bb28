"""Lengths of time, such as "3-5 business days" or 一个半小时."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from afterlog.projections.extraction.times.model import Grain
from afterlog.projections.extraction.times.periods import shift, shift_working_days

Unit = Grain | Literal["working day"]

_MINUTES: dict[Unit, float] = {
    "minute": 1, "hour": 60, "day": 1440, "working day": 1440, "week": 10080,
    "month": 43830, "quarter": 131490, "year": 525960,
}  # fmt: skip
_FINER: dict[Unit, Unit] = {
    "hour": "minute", "day": "hour", "week": "day", "month": "day", "quarter": "month",
    "year": "month",
}  # fmt: skip


class Length(NamedTuple):
    least: int
    most: int
    unit: Unit

    @property
    def grain(self) -> Grain:
        return "day" if self.unit == "working day" else self.unit

    def move(self, moment: datetime, count: int) -> datetime:
        if self.unit == "working day":
            return shift_working_days(moment, count)
        return shift(moment, self.unit, count)


def length_of(pieces: Sequence[tuple[float, float, Unit]]) -> Length:
    """Adds up pieces such as 2 hours and 30 minutes, in a unit that makes the count whole."""
    unit = min((piece[2] for piece in pieces), key=_MINUTES.__getitem__)
    if any(least % 1 or most % 1 for least, most, _ in pieces):
        unit = _FINER.get(unit, unit)
    least = sum(piece[0] * _MINUTES[piece[2]] for piece in pieces)
    most = sum(piece[1] * _MINUTES[piece[2]] for piece in pieces)
    return Length(round(least / _MINUTES[unit]), round(most / _MINUTES[unit]), unit)
