"""Facts: statements as they are folded, and their history as it is derived on reading."""

from afterlog.api.facts import Status
from afterlog.projections.facts.fact import Interval
from afterlog.projections.facts.graph import Graph, Path
from afterlog.projections.facts.timeline import Outdated, outdated_evidence, present, timeline
from afterlog.projections.facts.values import value_key
from afterlog.projections.facts.wording import Worded, word_fact

__all__ = [
    "Graph",
    "Interval",
    "Outdated",
    "Path",
    "Status",
    "Worded",
    "outdated_evidence",
    "present",
    "timeline",
    "value_key",
    "word_fact",
]
