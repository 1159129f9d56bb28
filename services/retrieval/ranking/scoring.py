"""From features to scores, and from scores to the best rows."""

import numpy as np

from afterlog.services.retrieval.ranking.conversation import NO_ROW, Column, Shape
from afterlog.services.retrieval.ranking.evidence import Evidence
from afterlog.services.retrieval.ranking.model import Features, Floats, Mask, Query, Rows
from afterlog.services.retrieval.ranking.recency import aged
from afterlog.services.retrieval.ranking.weights import OWN, RERANKER, WEIGHTS

_SIMILAR_COSINE = 0.3
_MARGIN = 0.01


class Scores:
    """Every row's score, with the named parts that it is the sum of."""

    def __init__(self, shape: Shape) -> None:
        self._shape = shape
        self._parts: dict[str, Floats] = {}
        self.total = np.zeros(len(shape.at))

    def copy(self) -> "Scores":
        other = Scores(self._shape)
        other._parts, other.total = dict(self._parts), self.total.copy()
        return other

    def weigh(self, features: Features) -> None:
        """A fact takes on its message's surroundings and wording, and keeps its own match."""
        for name, values in features.items():
            inherited = name not in OWN and self._shape.has_sources
            self._add(name, (values[self._shape.origin] if inherited else values) * WEIGHTS[name])

    def adjust(self, query: Query, evidence: Evidence, found: Mask) -> None:
        """Applies the rules that no weight can express."""
        # What the caller pointed at is no mere circumstance: the lift must not undo it.
        meant = sum(self._parts.get(name, 0) for name in ("time_window", "related", "occasion"))
        self._add("literal_match", _literal_lift(self.total - meant, evidence, found))
        if query.reranked:
            self._add("reranker", _reranking(query, len(self.total)))
        if query.recency != "ties":
            self._add(f"recency_{query.recency}", aged(self.total, query, self._shape) - self.total)
        if self._shape.has_sources:
            self._add("after_its_message", self._behind_sources(evidence, found))

    def explain(self, rows: Rows) -> list[dict[str, float]]:
        table = np.array([part[rows] for part in self._parts.values()]).T.tolist()
        return [{name: x for name, x in zip(self._parts, line, strict=True) if x} for line in table]

    def _add(self, name: str, part: Floats) -> None:
        self._parts[name] = part
        self.total += part

    def _behind_sources(self, evidence: Evidence, found: Mask) -> Floats:
        """A fact only repeats its message, unless it holds more of the query's terms."""
        origin = self._shape.origin
        repeats = (self._shape.source != NO_ROW) & found[origin]
        repeats &= evidence.coverage <= evidence.coverage[origin]
        drop: Floats = np.minimum(self.total[origin] - _MARGIN - self.total, 0) * repeats
        return drop


def _reranking(query: Query, rows: int) -> Floats:
    """Never negative, so that a row that was judged stays ahead of those that were not."""
    part = np.zeros(rows)
    odds = np.array(list(query.reranked.values()))
    part[list(query.reranked)] = RERANKER * (odds - odds.min())
    return part


def _literal_lift(scores: Floats, evidence: Evidence, found: Mask) -> Floats:
    """Puts the best keyword match ahead of any row that owes its lead to context or wording.

    Such a row matches the query's terms at most half as well, and is no closer in meaning.
    """
    lift = np.zeros(len(scores))
    keywords = evidence.keywords * found
    if keywords.any():
        leaders = np.flatnonzero(keywords == keywords.max())[::-1]
        best = leaders[scores[leaders].argmax()]
        as_close = evidence.cosines[best] if evidence.has_vector[best] else _SIMILAR_COSINE
        weaker = (
            (keywords <= keywords[best] / 2)
            & (evidence.cosines <= as_close)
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
