"""The presets under which age counts for more than a tie-break."""

import numpy as np

from afterlog.services.retrieval.ranking.conversation import Shape
from afterlog.services.retrieval.ranking.model import Floats, Query
from afterlog.streams.times import DAY_US

_WEEK, _MONTH = 7, 30
_THIS_WEEK, _PAST_A_MONTH = 3.0, 0.3
_USUAL_IMPORTANCE = 5


def aged(scores: Floats, query: Query, shape: Shape) -> Floats:
    """Multiplies the scores, once they are all above zero, by the query's preset."""
    days = np.maximum(query.now.timestamp() * 1e6 - shape.at, 0) / DAY_US
    if query.recency == "decay":
        factor = np.exp(-query.decay_per_day * days) * shape.importance / _USUAL_IMPORTANCE
    else:
        factor = np.select([days <= _WEEK, days > _MONTH], [_THIS_WEEK, _PAST_A_MONTH], 1.0)
    result: Floats = np.logaddexp(0, scores) * factor
    return result
