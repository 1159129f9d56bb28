"""Whether a document has to do with a query at all, on a scale that holds for every query.

A score cannot say this: some document always comes first, and it may owe that to its speaker or
its session. Relevance looks only at the document's own words, and at the question it answers.
"""

import numpy as np

from afterlog.services.retrieval.ranking.conversation import Shape, take
from afterlog.services.retrieval.ranking.evidence import Evidence
from afterlog.services.retrieval.ranking.model import Floats, Rows

RELEVANT = 0.3
"""Below this, a document is most likely about something else. docs/ranking.md has the rates."""

_ANSWER = 0.9
"""How much of a question's relevance passes to the turn that answers it."""

_LENIENCE = 0.7
"""Without a vector, the share of terms has to speak for paraphrases too, so it is rounded up."""


def relevance(evidence: Evidence, shape: Shape, rows: Rows) -> Floats:
    """For these rows."""
    share = evidence.coverage
    own = _own(evidence, share, rows)
    before = shape.previous[rows]
    asked = _own(evidence, share, before) * take(shape.asks, before)
    best: Floats = np.maximum(own, _ANSWER * asked)
    return best.clip(0, 1)


def _own(evidence: Evidence, share: Floats, rows: Rows) -> Floats:
    words, meaning = share[rows], evidence.cosines[rows].clip(0, 1)
    either = np.where(
        evidence.has_vector[rows], words + meaning - words * meaning, words**_LENIENCE
    )
    return np.where(evidence.identifiers[rows] > 0, 1.0, either)
