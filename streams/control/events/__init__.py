"""What can happen to the store as a whole. These shapes are the stored format.

Control events are signed but not sealed, so they name a subject only by its hash.
"""

from afterlog.streams.control.events.store import (
    STORE_FORMAT,
    ControlEvent,
    GenerationDropped,
    GenerationPromoted,
    GenerationStarted,
    StoreCreated,
)
from afterlog.streams.events.base import import_all

__all__ = [
    "STORE_FORMAT",
    "ControlEvent",
    "GenerationDropped",
    "GenerationPromoted",
    "GenerationStarted",
    "StoreCreated",
]

import_all(__name__, __path__)
