"""A candidate whose type is settled."""

from typing import NamedTuple

from afterlog.projections.extraction.identifiers.candidates import Candidate
from afterlog.projections.extraction.identifiers.labels import Label

CONFIDENCE = {"labelled": 0.98, "shape": 0.95, "listed": 0.9, "answer": 0.9, "guess": 0.6}
"""By the rule that settled it."""


class Found(NamedTuple):
    candidate: Candidate
    kind: str
    rule: str
    label: Label | None = None
