"""Erasures, and what asks for them or stands in their way."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from afterlog.streams.control.events.store import ControlEvent
from afterlog.streams.events.erasure import Erased

Reason = Literal["request", "retention"]


class ErasureRequested(ControlEvent):
    """From here on, every process hides what it names. A legal hold before it makes it void."""

    type = "erasure-requested"

    tenant: str
    reason: Reason
    erased: Erased
    counts: dict[str, int]
    """How many messages and facts it takes, with those of `linked`."""
    linked: list[str] = Field(default_factory=list)
    """The jobs that take the same from the subject's visitors."""
    follows: str | None = None
    """The subject's last erasure when the keys were listed, or "" if there was none.

    A later `forget` may be of a message under a newer key, which this erasure does not take. It
    decides only for marks that were logged without `mark_keys`.
    """
    mark_keys: list[str] = Field(default_factory=list)
    """For each mark, the key of what it stands for. Erasing the subject with that key frees it."""
    seen: dict[str, int] = Field(default_factory=dict)
    """By generation, how far along the subject's chain the erasure was worked out."""
    despite: list[str] = Field(default_factory=list)
    """Holds that do not void it: it is from a ledger, and was carried out before or after them."""


class ErasureKeysDestroyed(ControlEvent):
    type = "erasure-keys-destroyed"

    id: str


class ErasureCompleted(ControlEvent):
    type = "erasure-completed"

    id: str
    certificate: dict[str, Any]


class HoldPlaced(ControlEvent):
    type = "hold-placed"

    id: str
    tenant: str
    subject_hash: str | None = None
    """None for the whole tenant."""
    reason: str


class HoldReleased(ControlEvent):
    type = "hold-released"

    id: str


class RetentionSet(ControlEvent):
    type = "retention-set"

    tenant: str
    days: int | None = None


class RetentionPaused(ControlEvent):
    """In every tenant, since a restored backup lacks the legal holds that were placed after it."""

    type = "retention-paused"

    backup_taken_at: datetime


class RetentionResumed(ControlEvent):
    type = "retention-resumed"


class OptOutSet(ControlEvent):
    type = "opt-out-set"

    subject_hash: str
    opted_out: bool
