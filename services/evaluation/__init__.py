"""Scores a store against questions that its user has labelled, through the public calls."""
