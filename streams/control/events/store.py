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


class MasterKeyRotated(ControlEvent):
    """Every data key is now wrapped under this master key, and here is the store's secret too."""

    type = "master-key-rotated"

    wrapped_secret: str
    master_fingerprint: str


class GenerationStarted(ControlEvent):
    """The first generation is live at once, since there is nothing to catch up with."""

    type = "generation-started"

    number: int
    rules: dict[str, Any]
    """The settings that its fold runs under."""
    embedder: dict[str, Any] | None = None
    """The model that every process is to use with it. Otherwise each uses its own setting."""
    trial: bool = False
    """It is a dry run's, and can never be live."""


class GenerationPromoted(ControlEvent):
    type = "generation-promoted"

    number: int


class GenerationDropped(ControlEvent):
    type = "generation-dropped"

    number: int
