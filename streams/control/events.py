"""What can happen to the store as a whole. These shapes are the stored format.

Control events are signed but not sealed, so they name a subject only by its hash.
"""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from afterlog.api.admin import Role
from afterlog.api.corrections import Selection
from afterlog.streams.events import Actor, Versioned
from afterlog.streams.events.governance import Erased

STORE_FORMAT = 2
"""In format 1, a fleet has all its keys in one partition."""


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


class ExampleName(BaseModel):
    """Where an example is, which says nothing of it."""

    model_config = ConfigDict(frozen=True)

    subject_hash: str
    id: str
    key_id: str


class TeachingSwitched(ControlEvent):
    id: str
    tenant: str
    follows: str
    """The id of the tenant's switch before, or "". It is void if another has come between."""


class TeachingApplied(TeachingSwitched):
    type = "teaching-applied"

    examples: list[ExampleName]


class TeachingRolledBack(TeachingSwitched):
    type = "teaching-rolled-back"


class TenantCreated(ControlEvent):
    type = "tenant-created"

    tenant: str


class TenantRevoked(ControlEvent):
    """Revokes all its keys, and refuses new ones until it is created again."""

    type = "tenant-revoked"

    tenant: str


class ApiKeyCreated(ControlEvent):
    type = "api-key-created"

    id: str
    digest: str
    """SHA-256 of the key, which is itself stored nowhere."""
    tenant: str
    role: Role
    subject_hash: str | None = None
    label: str | None = None
    grants: tuple[str, ...] = ()
    expires_at: datetime | None = None


class ApiKeyRevoked(ControlEvent):
    type = "api-key-revoked"

    id: str


class ReceiptsRequiredSet(ControlEvent):
    type = "receipts-required-set"

    tenant: str
    required: bool


class BackupStarted(ControlEvent):
    """It holds every tenant's records, so every tenant's auditors are shown it."""

    type = "backup-started"

    id: str


# The course of a bulk correction. What it does to each subject is in that subject's own log.


class CorrectionStarted(ControlEvent):
    type = "correction-started"

    id: str
    tenant: str
    selection: Selection
    reason: str | None = None


class CorrectionFinished(ControlEvent):
    type = "correction-finished"

    id: str
    counts: dict[str, int]


class UndoStarted(ControlEvent):
    type = "correction-undo-started"

    id: str


class UndoFinished(ControlEvent):
    type = "correction-undo-finished"

    id: str


class ErasureLogStarted(ControlEvent):
    """It stops every process of release 0.1, and begins each partition of the erasure log."""

    type = "erasure-log-started"


class ErasureLogFilled(ControlEvent):
    """With what release 0.1 had put in the control log before that."""

    type = "erasure-log-filled"


# The erasure log has the next three, `OptOutSet`, and the holds on one subject.

Reason = Literal["request", "retention"]


class PinnedTurn(BaseModel):
    """What was read from a turn that stays, beside one that goes. See fold/pinned_turns.py."""

    mark: str
    key_id: str
    data: str
    """Sealed as the turn itself is."""


class ErasureRequested(ControlEvent):
    """From here on, every process hides what it names. A legal hold before it makes it void."""

    type = "erasure-requested"

    tenant: str
    reason: Reason
    erased: Erased
    counts: dict[str, int]
    """How many messages and facts it takes, with those of `linked`."""
    parts: int = 1
    """In how many records it is logged."""
    linked: list[str] = Field(default_factory=list)
    """The jobs that take the same from the subject's visitors."""
    part_of: str | None = None
    """For a visitor's job, the customer's."""
    checked: int | None = None
    """The offset up to which its writer had looked for holds. With None, no hold voids it."""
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
    pins: list[PinnedTurn] = Field(default_factory=list)
    ciphertext_remains: bool | None = None
    """Some of what it takes is under a key of release 0.1, which stays. That release left None."""


class ErasureKeysDestroyed(ControlEvent):
    type = "erasure-keys-destroyed"

    id: str
    newest_generation: int = 0
    """A later one is built with the erasure known."""


class ErasureCompleted(ControlEvent):
    type = "erasure-completed"

    id: str
    certificate: dict[str, Any]
    recheck_up_to: int = 0
    """A generation up to this one may hold facts that raced the erasure, until it is promoted."""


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


class HeadSigned(ControlEvent):
    type = "head-signed"

    head: dict[str, Any]
    offsets: list[int]
    """Where the next head can take up from. They are void after a restore."""
    erasure_offsets: list[int] = Field(default_factory=list)


class DefaultIncludesSet(ControlEvent):
    type = "default-includes-set"

    tenant: str
    subjects: list[str]
    """Shared and agent subjects only. They are not people, so they can be named here."""


class DefaultIncludeAdded(ControlEvent):
    """Something was published there. It is void once an admin has set the default includes."""

    type = "default-include-added"

    tenant: str
    subject: str


# A restore from a backup. Between its two events stands the control log of the old store.


class RestoreStarted(ControlEvent):
    type = "restore-started"

    id: str


class RestoreFinished(ControlEvent):
    """Positions that earlier control events name are those of the old log."""

    type = "restore-finished"

    id: str
    taken_at: datetime
    """When the backup was taken. Whatever was erased later has to be erased again."""
    old_partitions: int


class SensitiveClass(BaseModel):
    """A built-in class has these on top of its own."""

    model_config = ConfigDict(frozen=True)

    name: str
    attributes: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()


class ClassWithheld(ControlEvent):
    """It replaces any earlier class of that name."""

    type = "class-withheld"

    tenant: str
    definition: SensitiveClass


class ClassReleased(ControlEvent):
    type = "class-released"

    tenant: str
    name: str
