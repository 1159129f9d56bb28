"""Whether a document has to do with a query at all, on a scale that holds for every query."""

import numpy as np

from afterlog.services.retrieval.ranking.keywords import Matches
from afterlog.services.retrieval.ranking.model import Floats

RELEVANT = 0.3


def relevance(matches: Matches, cosines: Floats) -> Floats:
    share = matches.weights / max(matches.weights.sum(), 1e-9)
    return np.maximum(matches.total(share[matches.terms], len(cosines)), cosines).clip(0, 1)
