"""From features to scores, and from scores to the best rows."""

import numpy as np

from afterlog.services.retrieval.ranking.conversation import Column
from afterlog.services.retrieval.ranking.evidence import Evidence
from afterlog.services.retrieval.ranking.features import Features
from afterlog.services.retrieval.ranking.model import Floats, Mask, Rows
from afterlog.services.retrieval.ranking.weights import WEIGHTS

_SIMILAR_COSINE = 0.3
_MARGIN = 0.01


def score_parts(features: Features, evidence: Evidence, found: Mask) -> dict[str, Floats]:
    parts = {name: values * WEIGHTS[name] for name, values in features.items()}
    # The time asked about is no mere circumstance: the lift must not undo it.
    timeless = total({name: part for name, part in parts.items() if name != "time_window"})
    return parts | {"literal_match": _literal_lift(timeless, evidence, found)}


def total(parts: dict[str, Floats]) -> Floats:
    first, *others = parts.values()
    scores = first.copy()
    for part in others:
        scores += part
    return scores


def _literal_lift(scores: Floats, evidence: Evidence, found: Mask) -> Floats:
    """Puts the best keyword match ahead of any row that owes its lead to context or wording.

    Such a row matches the query's terms at most half as well, and is no closer in meaning.
    """
    lift = np.zeros(len(scores))
    keywords = evidence.keywords * found
    if keywords.any():
        leaders = np.flatnonzero(keywords == keywords.max())[::-1]
        best = leaders[scores[leaders].argmax()]
        weaker = (
            (keywords <= keywords[best] / 2)
            & (evidence.cosines <= max(evidence.cosines[best], _SIMILAR_COSINE))
            & (evidence.identifiers <= evidence.identifiers[best])
        )
        lift[best] = max(0, scores[weaker & found].max(initial=-np.inf) + _MARGIN - scores[best])
    return lift


def best_rows(scores: Floats, at: Column, found: Mask, limit: int) -> Rows:
    """Best first. Ties go to the more recent, and then to the later in the log."""
    rows = np.flatnonzero(found)
    if len(rows) > limit:
        rows = rows[scores[rows] >= np.partition(scores[rows], -limit)[-limit]]
    return rows[np.lexsort((rows, at[rows], scores[rows]))[::-1][:limit]]
