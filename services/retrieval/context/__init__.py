"""Chooses, words and packs what an agent is told. Pure: no I/O, no clock, no model."""

from afterlog.services.retrieval.context.selection import build_context

__all__ = ["build_context"]
