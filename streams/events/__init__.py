"""What can happen to a subject. These shapes are the stored format.

A field may be added if it has a default. Any other change raises the event's `version` and adds
a step to `UPCASTS`, so that every event ever logged can still be read.
"""

from afterlog.api.base import Actor
from afterlog.streams.events.base import Event, Note, Versioned, decode, import_all

__all__ = ["Actor", "Event", "Note", "Versioned", "decode"]

import_all(__name__, __path__)
