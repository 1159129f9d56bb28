"""Chooses, words and packs what an agent is told. Pure: no I/O, no clock, no model."""

from afterlog.services.retrieval.context.brief import Brief
from afterlog.services.retrieval.context.selection import build_context

__all__ = ["Brief", "build_context"]
