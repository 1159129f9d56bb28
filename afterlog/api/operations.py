"""Looking after a store: its status, live figures, and records that could not be folded."""

from datetime import datetime

from afterlog.api.arguments import argument
from afterlog.api.base import Access, Call, Result
from afterlog.api.feedback import Enrichment, FeedbackCounts
from afterlog.api.methods import Calls, Face, method


class Synced(Result):
    pass


class Sync(Call[Synced]):
    """Returns once every projection has caught up with what the log holds now."""

    name = "sync"
    access = Access.READ

    timeout: float | None = argument(default=None, gt=0)
    """Gives up after this many seconds."""


class Rebuilt(Result):
    generation: int
    records: int
    seconds: float


class Rebuild(Call[Rebuilt]):
    """Folds the whole log into new projections, switches to them, and drops the old ones.

    Traffic goes on meanwhile.
    """

    name = "rebuild"
    access = Access.OPERATE


class GenerationStatus(Result):
    number: int
    status: str
    started_at: datetime
    records: int
    """How far into the log it has been flushed."""
    trial: bool = False
    """It is a dry run's."""


class StoreStatus(Result):
    mode: str
    location: str
    """Empty unless the operator asks."""
    tenant: str
    records: int
    """In the log, receipts included."""
    subjects: int
    messages: int
    statements: int
    quarantined: int
    embedder: str | None
    lag: dict[str, int]
    """For each projection, the records that it has yet to take in."""
    generation: int
    generations: list[GenerationStatus]
    feedback: FeedbackCounts
    enrichment: Enrichment
    erasures_unfinished: int
    warnings: list[str]


class Status(Call[StoreStatus]):
    """What the store holds, and how far its projections have come. It waits for nothing.

    A tenant's key is told only of that tenant's records.
    """

    name = "status"
    access = Access.AUDIT


class Beat(Result):
    """The tenant's reads and writes that ended in one interval."""

    at: datetime
    """The interval's start."""
    reads: int
    writes: int
    messages: int
    """Those that the writes added."""
    failures: int
    """Calls that ended in an error, whoever was at fault."""
    median_ms: float | None
    p95_ms: float | None


class Pulse(Result):
    at: datetime
    records: int | None
    """In the whole store's log, so only the operator is told."""
    lag: dict[str, int]
    """For each projection, the records that it has yet to take in: for a key, its tenant's."""
    seconds: int
    """The length of each interval."""
    beats: list[Beat]
    """Of the process that answers: its last five minutes' whole intervals, oldest first."""


class TakePulse(Call[Pulse]):
    """Throughput, latency and lag. It is cheap enough to ask every few seconds."""

    name = "monitor.pulse"
    access = Access.AUDIT


class Health(Result):
    contexts: int
    """How many were looked at."""
    since: datetime | None
    """When the oldest of them was served."""
    truncated: int
    """Those that left something out for want of budget."""
    empty: int
    """Those that said that nothing relevant is remembered."""
    tokens_served: int
    tokens_of_history: int
    """Had each been given its subject's whole history instead, at four bytes a token."""


class CheckHealth(Call[Health]):
    """How the tenant's latest contexts fared, by their receipts."""

    name = "monitor.health"
    access = Access.AUDIT

    sample: int = argument(default=200, ge=1, le=2000)
    """How many contexts to look at."""


class QuarantinedRecord(Result):
    position: str
    subject_hash: str | None
    """None if the record is not this store's, in which case it cannot be retried."""
    reason: str


class Quarantine(Result):
    items: list[QuarantinedRecord]
    total: int


class ListQuarantine(Call[Quarantine]):
    """The records that could not be folded, and have not been retried since."""

    name = "admin.quarantine"
    access = Access.OPERATE

    limit: int = argument(default=100, ge=1, le=10_000)


class Retried(Result):
    retried: int
    failed_again: int
    """Of those retried. They are in the quarantine again, at new positions."""
    foreign: int
    """Records that are not this store's, and so were left alone."""


class RetryQuarantined(Call[Retried]):
    """Appends quarantined records to the log again, byte for byte, and waits for their fold."""

    name = "admin.retry_quarantined"
    access = Access.OPERATE

    position: str | None = argument(
        default=None, pattern=r"^[0-9]{1,9}:[0-9]{1,18}$", kw_only=False
    )
    """As listed. By default all that can be retried."""


class MonitorCalls(Calls[Face]):
    """Live figures, and how well memory is serving."""

    pulse = method(TakePulse)
    health = method(CheckHealth)
