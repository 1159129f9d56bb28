"""Exact search over one subject's history. Pure: no I/O, no clock, no model."""

from afterlog.services.retrieval.ranking.index import SearchIndex
from afterlog.services.retrieval.ranking.model import (
    DECAY_PER_DAY,
    Document,
    Query,
    Recency,
    Scored,
)
from afterlog.services.retrieval.ranking.relevance import RELEVANT

__all__ = ["DECAY_PER_DAY", "RELEVANT", "Document", "Query", "Recency", "Scored", "SearchIndex"]
