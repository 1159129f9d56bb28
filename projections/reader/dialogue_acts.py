"""Tells a turn that leaves its topic unsaid from one that has its own, in any language.

It is a linear classifier on what the reader's encoder makes of a turn, so for a turn that has just
been read it costs next to nothing. `python -m training.recall` makes the weights.
"""

from functools import cache
from pathlib import Path
from typing import Literal, get_args

import numpy as np

from afterlog.projections.embedding.embedder import readable_part
from afterlog.projections.embedding.encoder import Encoder, Floats

Act = Literal["follow-up", "reference", "courtesy", "other"]
"""As "Any news?", "Can I cancel it?", "Thanks" and "My kettle leaks" are."""

ACTS: tuple[Act, ...] = get_args(Act)
POINTING = ("follow-up", "reference")
WEIGHTS = Path(__file__).with_name("dialogue_acts.npy")
LONGEST = 160
"""In characters. A longer turn says what it is about."""

_POINTS_BACK = 0.45
_ONLY_COURTESY = 0.8
"""A question that is taken for a greeting gets no search at all."""


def act_of(text: str, encoder: Encoder) -> Act:
    if len(text) > LONGEST or not (text := readable_part(text, multilingual=True).strip()):
        return "other"
    odds = np.exp(np.vecdot(_weights(), encoder.wording(text)))
    follow_up, reference, courtesy, _ = odds / odds.sum()
    if follow_up + reference >= _POINTS_BACK:
        return "follow-up" if follow_up > reference else "reference"
    return "courtesy" if courtesy >= _ONLY_COURTESY else "other"


@cache
def _weights() -> Floats:
    weights: Floats = np.load(WEIGHTS)
    return weights
