"""Whether a query names anything to look for."""

from afterlog.projections.text.terms import topic_terms

__all__ = ["topic_terms"]
