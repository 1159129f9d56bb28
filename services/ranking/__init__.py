"""Exact search over one subject's history. Pure: no I/O, no clock, no model."""

from afterlog.services.ranking.index import Begun, SearchIndex
from afterlog.services.ranking.model import DECAY_PER_DAY, Document, Query, Scored, TimeRead
from afterlog.services.ranking.relevance import DOUBTFUL, RELEVANT

RERANKED = 30
"""How many of the best rows a cross-encoder is asked about."""

__all__ = [
    "DECAY_PER_DAY",
    "DOUBTFUL",
    "RELEVANT",
    "RERANKED",
    "Begun",
    "Document",
    "Query",
    "Scored",
    "SearchIndex",
    "TimeRead",
]
