"""From features to scores, and from scores to the best rows.

A document's score is the sum of each feature times its weight. A point of score is a factor of e in
the odds that the document is the one wanted.
"""

import numpy as np

from afterlog.api.times import DAY_US
from afterlog.services.ranking.conversation import NO_ROW, Column, Shape
from afterlog.services.ranking.evidence import Evidence
from afterlog.services.ranking.model import Features, Floats, Mask, Query, Rows

FITTED = {  # Printed by benchmarks/fit_ranker.py.
    "keywords_without_vector": 0.73,  # BM25 as a share of the best, in place of a cosine
    "meaning": 0.39,  # cosine of the best passage, in deviations above the history's average
    "meaning_reworded": 1.37,  # the same with the likely answer, as far as no keywords match
    "meaning_alone": 0.25,  # cosine above average, where no session can speak for it
    "typical": -2.02,  # cosine with the history's mean, since what is typical resembles any query
    "aside": 3.15,  # a personal query in other words, and the user speaks of their own life
    "own_words": 3.02,  # the same query, and it is the user's at all
    "stray_words": -1.32,  # a query in other words, and it holds some of its terms all the same
    "asks_reworded": -1.92,  # a query in other words, and it is itself a question
    "opening": 0.57,  # it is among the first turns of its session, which say what that is about
    "question_keywords": 0.94,  # BM25 of a question just before
    "turns_before": 2.80,  # the share of terms that it lacks and the two turns before hold
    "turns_after": 1.05,  # the same for the two turns after
    "meaning_after": 0.82,  # cosine of the turn after
    "thought_meaning": 4.77,  # what its cosine gains from the short turns sent along with it
    "session_keywords": 0.35,  # BM25 of the whole session, as a share of the best
    "session_without_vector": 2.03,  # BM25 of the whole session, in place of a cosine
    "session_meaning": 5.21,  # the best cosine in the session
    "like_best_hits": 4.10,  # cosine with the three best hits
    "session_like_best_hits": 3.98,  # the best of that in the session
    "time_window": 6.46,  # it dates from, or speaks of, the time asked about; less if only near
    "gives_detail": 1.14,  # it has a time, a number or a name, and the query asks for one
    "short": -0.35,  # how far under 20 terms, on a log scale, unless it answers a question
    "long": -0.33,  # how far over 40 terms, on a log scale
    "asks": -0.05,  # it is itself a question
    "tells_time": 0.07,  # it says "yesterday", 上周 or the like
    "tells_deed": 0.32,  # it says "I bought", 我买了 or the like
    "first_hand": -0.01,  # it is in the first person, is a bare answer, or is not a message
}

CHOSEN = {  # The data cannot teach these, or would teach its own quirks.
    "identifier": 16.0,  # it holds the code or address asked for, which outweighs the rest
    "named_speaker": 3.0,  # the query names who said it
    "related": 3.0,  # the relation graph reached it; as telling as a named speaker
    "coverage": 2.2,  # the share of the query's terms that it holds; paraphrases would teach less
    "speaker_meant": 1.5,  # the query says "I" and it is the user's, or "you said" and it is not
    "occasion": 1.5,  # the query asks for the first or the latest, and it is an early or late match
    "from_user": 1.0,  # a fit gives more, which would bury what an agent promised
    "preference": 1.0,  # the query seeks advice, and it states a preference or a constraint
    "said_again": -1.0,  # the share of terms that its session had held; made-up histories lack it
    "importance": 0.5,  # from -0.8 for importance 1, to 1 for importance 10
    "keywords": 0.6,  # BM25 as a share of the best; a fit cannot tell it from coverage
    "question_meaning": 1.0,  # cosine of a question just before; a fit puts replies above facts
    "same_session": 0.2,  # it is from the session that asks
    "recency": 0.05,  # 1 now, a half after 30 days; it only breaks near ties
}

WEIGHTS = FITTED | CHOSEN

RERANKER = 0.6
"""For each point of a cross-encoder's log odds."""

OWN = frozenset(
    {"keywords", "keywords_without_vector", "coverage", "identifier", "meaning", "meaning_alone"}
    | {
        "meaning_reworded",
        "stray_words",
        "typical",
        "related",
        "time_window",
        "occasion",
        "preference",
        "importance",
    }
)
"""The features that a fact does not take from the message that it came from."""

_WEEK, _MONTH = 7, 30
_THIS_WEEK, _PAST_A_MONTH = 3.0, 0.3
_USUAL_IMPORTANCE = 5
_SIMILAR_COSINE = 0.3
_MARGIN = 0.01


def aged(scores: Floats, query: Query, shape: Shape) -> Floats:
    """Multiplies the scores, once they are all above zero, by the query's preset."""
    days = np.maximum(query.now.timestamp() * 1e6 - shape.at, 0) / DAY_US
    if query.recency == "decay":
        factor = np.exp(-query.decay_per_day * days) * shape.importance / _USUAL_IMPORTANCE
    else:
        factor = np.select([days <= _WEEK, days > _MONTH], [_THIS_WEEK, _PAST_A_MONTH], 1.0)
    result: Floats = np.logaddexp(0, scores) * factor
    return result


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
