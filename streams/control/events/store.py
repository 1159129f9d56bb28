"""The store's creation, and its generations."""

from datetime import datetime
from typing import Any

from afterlog.streams.events import Actor, Versioned

STORE_FORMAT = 1


class ControlEvent(Versioned):
    at: datetime
    actor: Actor = Actor()


class StoreCreated(ControlEvent):
    """Only the first counts, so nodes that start together end up with one secret."""

    type = "store-created"

    id: str
    format: int
    partitions: int
    wrapped_secret: str
    master_fingerprint: str


class GenerationStarted(ControlEvent):
    """The first generation is live at once, since there is nothing to catch up with."""

    type = "generation-started"

    number: int
    rules: dict[str, Any]
    """The settings that its fold runs under."""


class GenerationPromoted(ControlEvent):
    type = "generation-promoted"

    number: int


class GenerationDropped(ControlEvent):
    type = "generation-dropped"

    number: int
