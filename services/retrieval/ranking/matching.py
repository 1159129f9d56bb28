"""The features that say how a document, its neighbours and its session match a query."""

import numpy as np

from afterlog.services.retrieval.ranking.conversation import NO_ROW, Column, Shape, take
from afterlog.services.retrieval.ranking.evidence import Evidence, WordEvidence, share_of_best
from afterlog.services.retrieval.ranking.model import Features, Floats, Mask

# A few imagined documents steady the statistics of a tiny history.
_UNRELATED_DOCUMENTS = 10
_UNRELATED_COSINE = _UNRELATED_DEVIATION = 0.1

STAND_INS = ("keywords_without_vector", "session_without_vector")


def keyword_features(evidence: WordEvidence, shape: Shape) -> Features:
    """Those in `STAND_INS` are given as if no row had a vector."""
    own = evidence.keywords
    if not own.any():
        return {}
    relative = share_of_best(own)
    lengths = np.bincount(shape.session, shape.length).astype(np.float64)
    sessions = evidence.matches.grouped(shape.session).bm25(lengths)[shape.session] * ~shape.alone
    before, after = _terms_nearby(evidence, shape)
    return {
        "keywords": relative,
        "keywords_without_vector": relative,
        "coverage": evidence.coverage,
        "identifier": evidence.identifiers,
        "question_keywords": take(own * shape.asks, shape.previous),
        "turns_before": before,
        "turns_after": after,
        "session_keywords": share_of_best(sessions),
        "session_without_vector": np.where(shape.alone, own, sessions),
    }


def _terms_nearby(evidence: WordEvidence, shape: Shape) -> tuple[Floats, Floats]:
    """How much of the query a turn lacks and the two turns before it hold; then the two after."""
    matches, rows = evidence.matches, len(shape.at)
    # A cell for each term and row. The first of each term stands for `NO_ROW`.
    cells = matches.terms * (rows + 1) - NO_ROW
    held = np.zeros(len(matches.weights) * (rows + 1), np.bool_)
    held[cells + matches.rows] = True
    shares = evidence.term_shares[matches.terms]

    def lend(links: Column) -> Floats:
        near = links[matches.rows]
        gained = np.zeros(rows + 1)
        for borrowers in (near, np.where(near == NO_ROW, NO_ROW, links[near])):
            wanted = cells + borrowers
            gained += np.bincount(borrowers - NO_ROW, shares * ~held[wanted], rows + 1)
            held[wanted] = True
        return gained[1:]

    return lend(shape.next), lend(shape.previous)


def meaning_features(evidence: Evidence, shape: Shape) -> Features:
    if not evidence.has_vector.any():
        return {}
    own = above_average(evidence.cosines, evidence.has_vector)
    squares = np.square(own).sum() + _UNRELATED_DEVIATION**2 * _UNRELATED_DOCUMENTS
    deviation = np.sqrt(squares / (np.count_nonzero(evidence.has_vector) + _UNRELATED_DOCUMENTS))
    return {
        "meaning": own / deviation,
        "meaning_alone": own * shape.alone,
        "question_meaning": take(own * shape.asks, shape.previous),
        "session_meaning": best_in_session(own, shape),
    }


def above_average(cosines: Floats, has_vector: Mask) -> Floats:
    """A row without a vector counts as average."""
    total = cosines.sum(where=has_vector) + _UNRELATED_COSINE * _UNRELATED_DOCUMENTS
    average = total / (np.count_nonzero(has_vector) + _UNRELATED_DOCUMENTS)
    return np.where(has_vector, cosines - average, 0)


def best_in_session(values: Floats, shape: Shape) -> Floats:
    """Zero for a document that is alone."""
    best = np.full(shape.session.max() + 1, -np.inf)
    np.maximum.at(best, shape.session, values)
    return np.where(shape.alone, 0, best[shape.session])
