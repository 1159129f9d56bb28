"""Whether a document has to do with a query at all, on a scale that holds for every query.

A score cannot say this: some document always comes first, and it may owe that to its speaker or
its session. Nor can a fixed cosine, since the longer a history is, the closer its best chance
match comes. So there are two questions, and relevance is the lower of the answers: does the
history know the topic, and is this document among those that do?
"""

import math
from typing import NamedTuple

import numpy as np

from afterlog.services.ranking.conversation import Shape, take
from afterlog.services.ranking.evidence import Evidence
from afterlog.services.ranking.model import Floats, Mask, Rows

RELEVANT = 0.3
"""Below this, a document is most likely about something else. docs/ranking.md has the rates."""


class Signs(NamedTuple):
    """What says that a history knows a topic; and likewise, the weight of each in the log odds."""

    best_match: float
    best_coverage: float
    log_size: float
    constant: float = 1.0


# Printed by benchmarks/fit_relevance.py.
BY_COSINE = Signs(19.12, 5.68, -2.02, 1.33)
BY_KEYWORDS = Signs(4.12, 4.01, -0.97, 0.59)

_SMALLEST, _LARGEST = 15, 3000
"""The sizes of history between which chance matches were seen to improve."""

_ANSWER = 0.9
"""How much of a question's match passes to the turn that answers it."""

_LENIENCE = 0.7
"""Without a vector, the share of terms has to speak for paraphrases too, so it is rounded up."""

_GOOD_MATCH = 0.7
"""A better match than this elsewhere makes a document no less relevant."""

_AT_THE_TIME = 1.15
"""A match from the time asked about is a little more convincing."""


def relevance(evidence: Evidence, shape: Shape, found: Mask, rows: Rows) -> Floats:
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
    return np.where(certain, 1.0, np.minimum(among, _topic_known(evidence, found)))


def signs(match: Floats, evidence: Evidence, found: Mask) -> Signs:
    size = min(len(found) + _SMALLEST, _LARGEST)
    return Signs(_best(match, found), _best(evidence.coverage, found), math.log(size))


def _best(values: Floats, found: Mask) -> float:
    return float(values.max(where=found, initial=1e-9))


def _own_match(evidence: Evidence) -> Floats:
    words, meaning = evidence.coverage, np.maximum(evidence.cosines, 0)
    return np.where(evidence.understood, words + meaning - words * meaning, words**_LENIENCE)


def _topic_known(evidence: Evidence, found: Mask) -> float:
    with_vector, without = found & evidence.understood, found & ~evidence.understood
    # A model may not know a rare name, but a document that holds all of the query is about it.
    chances = [_best(evidence.coverage, found) ** 4]
    if with_vector.any():
        chances.append(_chance(BY_COSINE, signs(evidence.cosines, evidence, with_vector)))
    if without.any():
        chances.append(_chance(BY_KEYWORDS, signs(evidence.keywords, evidence, without)))
    return max(chances)


def _chance(weights: Signs, values: Signs) -> float:
    return 1 / (1 + math.exp(-sum(a * b for a, b in zip(weights, values, strict=True))))
