"""What can happen to a subject. These shapes are the stored format.

A field may be added if it has a default. Any other change raises the event's `version` and adds
a step to `UPCASTS`, so that every event ever logged can still be read.
"""

import importlib
import pkgutil

from afterlog.streams.events.base import Actor, Event, Note, Versioned, decode

__all__ = ["Actor", "Event", "Note", "Versioned", "decode"]

# Any process must be able to read any event, whichever it happens to write.
for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")
