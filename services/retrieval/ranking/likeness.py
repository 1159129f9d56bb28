"""Pseudo-relevance feedback: what resembles the best hits is often part of the answer too.

"Which trips did I take?" finds one trip by its wording, and the others by their likeness to it.
"""

import numpy as np

from afterlog.services.retrieval.ranking.conversation import Shape
from afterlog.services.retrieval.ranking.matching import above_average, best_in_session
from afterlog.services.retrieval.ranking.model import Features, Floats, Rows
from afterlog.services.retrieval.ranking.vectors import VectorTable

SEEDS = 3
_TEMPERATURE = 2


def likeness_features(seeds: Rows, scores: Floats, vectors: VectorTable, shape: Shape) -> Features:
    """`seeds` are the best rows so far, best first."""
    weights = np.exp((scores[seeds] - scores[seeds[0]]) / _TEMPERATURE)
    cosines = vectors.cosines(vectors.blend(seeds, weights), len(scores))
    has_vector = np.isfinite(cosines)
    alike = above_average(cosines, has_vector)
    # A seed resembles itself, which says nothing. It counts as much as the likest other row.
    alike[seeds] = 0
    alike[seeds] = alike.max()
    return {"like_best_hits": alike, "session_like_best_hits": best_in_session(alike, shape)}
