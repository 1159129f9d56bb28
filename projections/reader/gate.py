"""Tells from a turn's tokens alone that the heads would find nothing in it.

It is a small convolutional network, which costs little beside the encoder. It knows only the tokens
that it was trained on, and any other counts against passing a turn over. training/gate.py makes
its weights.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from afterlog.projections.embedding.encoder import Floats, Token

WEIGHTS = Path(__file__).with_name("gate.npz")
NEGLIGIBLE = {"user": 0.02, "assistant": 0.15}
"""The chance of a finding below which a turn is passed over. Customers' words vary far more."""


def screen(tokens: Sequence[Token], from_user: bool) -> tuple[float, Floats]:
    """The chance that the heads would find something, and that of each language."""
    places, weights = _weights()
    words = weights["words"][[0, *(places.get(token.id, 1) for token in tokens), 0]]
    triples = np.hstack([words[:-2], words[1:-1], words[2:]])
    strongest = (triples @ weights["filters"]).max(axis=0) + weights["roles"][int(from_user)]
    odds = np.exp((np.maximum(strongest, 0) @ weights["output"] + weights["bias"]).clip(-30, 30))
    return float(odds[0] / (1 + odds[0])), odds[1:] / odds[1:].sum()


@cache
def _weights() -> tuple[dict[int, int], dict[str, Floats]]:
    """The first two words stand for a turn's edge, and for any token that is not known."""
    with np.load(WEIGHTS) as stored:
        places = {number: place for place, number in enumerate(stored["ids"].tolist(), 2)}
        return places, {name: stored[name].astype(np.float32) for name in stored if name != "ids"}
