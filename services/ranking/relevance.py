"""Whether a document has to do with a query at all, on a scale that holds for every query.

A score cannot say this: some document always comes first, and it may owe that to its speaker or
its session. Nor can a fixed cosine, since the longer a history is, the closer its best chance
match comes. So there are two questions, and relevance is the lower of the answers: does the
history know the topic, and is this document among those that do?

"Any pets?" is hardly closer to "our beagle bolts" than to a history that has no answer. Such a
match is never called relevant. It is doubtful, and a context shows it with a word of caution.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from afterlog.services.ranking.conversation import Shape, take
from afterlog.services.ranking.evidence import Evidence
from afterlog.services.ranking.model import Floats, Mask, Rows

RELEVANT = 0.3
"""Below this, a document is most likely about something else. docs/ranking.md has the rates."""
DOUBTFUL = RELEVANT / 2
"""From here up to that, it may bear on the query all the same."""


class Signs(NamedTuple):
    """What says that a history knows a topic; and likewise, the weight of each in the log odds."""

    best_match: float
    best_coverage: float
    log_size: float
    constant: float = 1.0


class EncoderSigns(NamedTuple):
    """The same for a query that the multilingual encoder has read.

    In a long history it finds a close match for any query, so there the keywords have to agree.
    """

    best_match: float
    best_coverage: float
    log_size: float
    best_keywords: float
    general: float
    constant: float = 1.0


class ScopeSigns(NamedTuple):
    """The same, for whether it may hold an answer at all, where the query's scope is known."""

    best_match: float
    best_keywords: float
    log_size: float
    log_terms: float
    personal: float
    general: float
    best_aside: float
    english: float
    constant: float = 1.0


# From benchmarks/fit_relevance.py. A refit of the first two on today's examples does no better.
BY_COSINE = Signs(13.42, 2.27, -0.78, -3.23)
BY_KEYWORDS = Signs(3.23, 2.26, -1.17, 2.43)
BY_ENCODER = EncoderSigns(9.45, -0.14, -2.2, 2.36, -1.62, 6.55)
BY_SCOPE = ScopeSigns(12.01, 0.86, -1.02, -1.43, -1.82, -2.46, 6.79, 0.88, 1.67)

_GENERAL = -1.5
"""In the log odds. A fit gives more, but a history may well have answered a general question."""

_MOST_DOUBTFUL = RELEVANT - 0.01
_NEAR_THE_BEST = 8.0
"""In points of score."""
_TELLING_ASIDE = 0.1

_SMALLEST, _SMALLEST_FOR_THE_ENCODER, _LARGEST = 15, 150, 3000
"""The sizes of history between which chance matches were seen to improve."""

_FULL_KEYWORDS = 3.0
"""A higher BM25 score says no more."""

_MOST_TERMS = 40
"""The longest queries that were fitted on have about so many."""

_ANSWER = 0.9
"""How much of a question's match passes to the turn that answers it."""

_LENIENCE = 0.7
"""Without a vector, the share of terms has to speak for paraphrases too, so it is rounded up."""

_GOOD_MATCH = 0.7
"""A better match than this elsewhere makes a document no less relevant."""

_SOME_TERMS = 0.25
"""Less of a query than this is mostly its everyday words."""

_AT_THE_TIME = 1.15
"""A match from the time asked about is a little more convincing."""


def relevance(evidence: Evidence, shape: Shape, found: Mask, scores: Floats, rows: Rows) -> Floats:
    """For these rows. Only rows that could be `found` vouch for the topic."""
    own = _own_match(evidence)
    before = shape.previous[rows]
    match = np.maximum(own[rows], _ANSWER * own[before] * take(shape.asks, before))
    certain = (evidence.identifiers[rows] > 0) | evidence.related[rows]
    certain |= take(evidence.identifiers * shape.asks, before) > 0
    if evidence.nearness is not None:
        then = evidence.nearness[rows] == 1
        match = np.where(then, match * _AT_THE_TIME, match)
        certain |= then & (evidence.only_time | evidence.whole_topic[rows])
    best = min(_best(own, found), _GOOD_MATCH)
    among = np.minimum(match / best, 1) ** 2
    known = _topic_known(evidence, found)
    chances = np.minimum(among, known)
    if evidence.scope and (found & evidence.has_vector).any():
        doubt = _MOST_DOUBTFUL * _chance(BY_SCOPE, scope_signs(evidence, found))
        if not evidence.scope.english:  # The multilingual encoder blurs names and dates.
            by_keywords = min(_known_by_keywords(evidence, found), _MOST_DOUBTFUL)
            doubt = max(doubt, by_keywords * (1 - evidence.scope.general))
        near = scores[rows] >= _best(scores, found) - _NEAR_THE_BEST
        if known >= RELEVANT:
            near &= evidence.asides[rows] * evidence.in_other_words >= _TELLING_ASIDE
        elif not (found & ~evidence.has_vector & (evidence.coverage > 0)).any():
            chances = np.minimum(chances, doubt)
        chances = np.maximum(chances, doubt * near)
    return np.where(certain, 1.0, chances)


def signs(match: Floats, evidence: Evidence, found: Mask) -> Signs:
    size = min(len(found) + _SMALLEST, _LARGEST)
    return Signs(_best(match, found), _best(evidence.coverage, found), math.log(size))


def encoder_signs(evidence: Evidence, found: Mask) -> EncoderSigns:
    assert evidence.scope
    match, coverage = _best(evidence.cosines, found), _best(evidence.coverage, found)
    size = math.log(min(len(found) + _SMALLEST_FOR_THE_ENCODER, _LARGEST))
    return EncoderSigns(
        match, coverage, size, _best_keywords(evidence, found), evidence.scope.general
    )


def scope_signs(evidence: Evidence, found: Mask) -> ScopeSigns:
    assert evidence.scope
    personal, general, english, *_ = evidence.scope
    aside = math.sqrt(_best(evidence.asides, found))
    match, _, size, _ = signs(evidence.cosines, evidence, found)
    keywords = _best_keywords(evidence, found)
    terms = math.log1p(min(len(evidence.term_shares), _MOST_TERMS))
    return ScopeSigns(match, keywords, size, terms, personal, general, aside, english)


def _best(values: Floats, found: Mask) -> float:
    return float(values.max(where=found, initial=1e-9))


def _best_keywords(evidence: Evidence, found: Mask) -> float:
    return min(_best(evidence.keywords, found), _FULL_KEYWORDS)


def _own_match(evidence: Evidence) -> Floats:
    words, meaning = evidence.coverage, np.maximum(evidence.cosines, 0)
    return np.where(evidence.understood, words + meaning - words * meaning, words**_LENIENCE)


def _topic_known(evidence: Evidence, found: Mask) -> float:
    with_vector, without = found & evidence.understood, found & ~evidence.understood
    # A model may not know a rare name, but a document that holds all of the query is about it.
    chances = [_best(evidence.coverage, found) ** 4]
    if with_vector.any() and evidence.scope and not evidence.scope.english:
        chances.append(_chance(BY_ENCODER, encoder_signs(evidence, with_vector)))
    elif with_vector.any():
        general = _GENERAL * evidence.scope.general if evidence.scope else 0
        chances.append(_chance(BY_COSINE, signs(evidence.cosines, evidence, with_vector), general))
    if without.any():
        chances.append(_known_by_keywords(evidence, without))
    return max(chances)


def _known_by_keywords(evidence: Evidence, found: Mask) -> float:
    own = signs(evidence.keywords, evidence, found)
    return _chance(BY_KEYWORDS, own) * min(own.best_coverage / _SOME_TERMS, 1) ** 2


def _chance(weights: Sequence[float], values: Sequence[float], more: float = 0) -> float:
    odds = more + sum(a * b for a, b in zip(weights, values, strict=True))
    return 1 / (1 + math.exp(-odds))
