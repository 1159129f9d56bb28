"""The work that a helper is given, and how the fold takes up what comes back."""

from contextlib import suppress
from typing import NamedTuple

from afterlog.projections.extraction.model import Dialogue, Reading, Turn
from afterlog.projections.extraction.reader import read_turn


class Stretch(NamedTuple):
    """The turns that one session has in a batch, and the dialogue before the first."""

    dialogue: Dialogue
    turns: list[Turn]


Parcel = list[Stretch]
Readings = list[list[Reading]]
"""For each stretch of a parcel, those of its turns."""


def read_parcel(parcel: Parcel) -> Readings:
    return list(map(_read_stretch, parcel))


def _read_stretch(stretch: Stretch) -> list[Reading]:
    readings, dialogue = [], stretch.dialogue
    with suppress(Exception):  # The fold meets it again, and puts that record in quarantine.
        for turn in stretch.turns:
            readings.append(read_turn(turn, dialogue))
            dialogue = readings[-1].dialogue
    return readings


class Foreseen:
    """Stands in for `read_turn` within one stretch."""

    def __init__(self, stretch: Stretch, readings: list[Reading]) -> None:
        before = [stretch.dialogue, *(reading.dialogue for reading in readings)]
        self._steps = zip(stretch.turns, before, readings, strict=False)

    def __call__(self, turn: Turn, dialogue: Dialogue) -> Reading:
        if step := next(self._steps, None):
            its_turn, its_dialogue, reading = step
            # Two times are equal if they are the same moment, but "today" goes by the offset.
            same_turn = its_turn == turn and its_turn.at.utcoffset() == turn.at.utcoffset()
            if same_turn and its_dialogue == dialogue:
                return reading
        return read_turn(turn, dialogue)
