"""The features of the linear model. weights.py says what each one means."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from afterlog.services.retrieval.ranking.conversation import NO_SESSION, Column, Shape
from afterlog.services.retrieval.ranking.evidence import Evidence
from afterlog.services.retrieval.ranking.model import Floats, Mask, Query

Features = dict[str, NDArray[Any]]
"""For each feature, its value in every row. A feature that is left out is zero throughout."""

_STANDALONE_CONTEXT = 0.5
"""A fact has no neighbours. It is scored as a turn whose neighbours match half as well as it."""

_UNRELATED_COSINE = 0.1
_UNRELATED_DOCUMENTS = 10
_BARE, _SHORT, _LONG, _LONGEST = 4, 20, 40, 300
_RECENCY_MICROSECONDS = 30 * 86_400 * 1e6


def features(query: Query, evidence: Evidence, shape: Shape) -> Features:
    return (
        _keyword_features(evidence, shape)
        | _meaning_features(evidence, shape)
        | _wording_features(shape)
        | _circumstances(query, evidence, shape)
    )


def has_signal(evidence: Evidence, shape: Shape) -> Mask:
    """Whether a row has a vector or a matching term, or a neighbour that has such a term."""
    matched = evidence.keywords > 0
    before = take(matched, shape.previous)
    near = before | take(before, shape.previous) | take(matched, shape.next)
    found: Mask = evidence.has_vector | matched | near
    return found


def take(values: NDArray[Any], rows: Column) -> NDArray[Any]:
    """The values at these rows, and zero for `NO_ROW`, which indexes the padding."""
    return np.concatenate((values, np.zeros(1, values.dtype)))[rows]


def _keyword_features(evidence: Evidence, shape: Shape) -> Features:
    own = evidence.keywords
    if not own.any():
        return {}
    standalone = shape.session == NO_SESSION
    assumed = own * standalone * _STANDALONE_CONTEXT
    before = take(own, shape.previous)
    lengths = np.bincount(shape.session, shape.length).astype(np.float64)
    sessions = evidence.matches.grouped(shape.session).bm25(lengths)
    return {
        "keywords": own / own.max(),
        "keywords_without_vector": own * ~evidence.has_vector,
        "identifier": evidence.identifiers,
        "question_keywords": take(own * shape.asks, shape.previous),
        "turns_before": np.maximum(before, take(before, shape.previous)) + assumed,
        "turn_after": take(own, shape.next) + assumed,
        "session_keywords": np.where(standalone, own, sessions[shape.session]),
    }


def _meaning_features(evidence: Evidence, shape: Shape) -> Features:
    if not evidence.has_vector.any():
        return {}
    own = _above_average(evidence.cosines, evidence.has_vector)
    sessions = np.full(shape.session.max() + 1, -np.inf)
    np.maximum.at(sessions, shape.session, own)
    return {
        "meaning": own,
        "question_meaning": take(own * shape.asks, shape.previous),
        "session_meaning": np.where(shape.session == NO_SESSION, own, sessions[shape.session]),
    }


def _above_average(cosines: Floats, has_vector: Mask) -> Floats:
    """A row without a vector counts as average. A few unrelated rows steady a tiny history's."""
    total = cosines.sum() + _UNRELATED_COSINE * _UNRELATED_DOCUMENTS
    average = total / (np.count_nonzero(has_vector) + _UNRELATED_DOCUMENTS)
    return np.where(has_vector, cosines - average, 0)


def _wording_features(shape: Shape) -> Features:
    standalone = shape.session == NO_SESSION
    # A reply to a question is often no more than the value asked for, and so is a fact.
    answers = take(shape.asks, shape.previous) > 0
    bare_value = standalone | (answers & (shape.length <= _BARE))
    size = np.log(np.minimum(shape.length, _LONGEST) + 1.0)
    return {
        "short": np.maximum(np.log(_SHORT) - size, 0) * ~(standalone | answers),
        "long": np.maximum(size - np.log(_LONG), 0),
        "asks": shape.asks,
        "tells_time": shape.tells_time,
        "first_hand": shape.first_person | bare_value,
        "from_user": shape.is_user | standalone,
    }


def _circumstances(query: Query, evidence: Evidence, shape: Shape) -> Features:
    age = np.maximum(query.now.timestamp() * 1e6 - shape.at, 0)
    found: Features = {
        "named_speaker": evidence.named_speaker,
        "same_session": evidence.same_session,
        "importance": (shape.importance - 5) / 5,
        "recency": _RECENCY_MICROSECONDS / (_RECENCY_MICROSECONDS + age),
    }
    if query.window is not None:
        start, end = query.window
        found["time_window"] = (start <= shape.at) & (shape.at < end)
    return found
