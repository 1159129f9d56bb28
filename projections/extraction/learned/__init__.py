"""Makes claims of the learned reader's marks, and settles between them and the rules' claims. Pure.

A mark knows only its own turn. What ties it to the conversation is here: the agent's open question
says what a bare value is, and a correction replaces the value last given.
"""

from afterlog.projections.extraction.learned.claims import OVERRULING, PLAINLY, as_unsure, issued
from afterlog.projections.extraction.learned.dialogue import SURE, note_asked, note_given
from afterlog.projections.extraction.learned.settling import settled
from afterlog.projections.extraction.learned.values import (
    CONFIDENCE,
    marked_values,
    overlap,
    with_marked_entities,
)

__all__ = [
    "CONFIDENCE",
    "OVERRULING",
    "PLAINLY",
    "SURE",
    "as_unsure",
    "issued",
    "marked_values",
    "note_asked",
    "note_given",
    "overlap",
    "settled",
    "with_marked_entities",
]
