"""What can happen to a subject. These shapes are the stored format.

A field may be added if it has a default. Any other change raises the event's `version` and adds
a step to `UPCASTS`, so that every event ever logged can still be read.
"""

from afterlog.api.base import Actor
from afterlog.streams.events.base import Event, Note, Versioned, decode, import_all
from afterlog.streams.events.enrichment import Enriched
from afterlog.streams.events.facts import (
    CorrectionApplied,
    CorrectionLifted,
    EventRecorded,
    FactAsserted,
    FactJudged,
)
from afterlog.streams.events.messages import MessagesAdded, TurnsRead
from afterlog.streams.events.receipts import ReadServed

__all__ = ["Actor", "AnyEvent", "Event", "Interpreted", "Note", "Versioned", "decode"]

Interpreted = (
    MessagesAdded
    | TurnsRead
    | EventRecorded
    | FactAsserted
    | FactJudged
    | CorrectionApplied
    | CorrectionLifted
    | Enriched
)
"""The events whose rows depend on a generation's rules."""
AnyEvent = Interpreted | ReadServed | Note
"""The journal takes no other, and the fold fails type checking unless it handles each."""

import_all(__name__, __path__)
