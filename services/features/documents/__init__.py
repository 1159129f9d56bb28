"""Keyed JSON documents: notes in the log, put together on reading."""
