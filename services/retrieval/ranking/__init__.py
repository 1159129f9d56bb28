"""Exact search over one subject's history. Pure: no I/O, no clock, no model."""

from afterlog.services.retrieval.ranking.index import SearchIndex
from afterlog.services.retrieval.ranking.model import Document, Query, Scored
from afterlog.services.retrieval.ranking.relevance import RELEVANT

__all__ = ["RELEVANT", "Document", "Query", "Scored", "SearchIndex"]
