"""Looking after the projections."""

from datetime import datetime

from pydantic import Field

from afterlog.services.api.base import Access, Call, Result
from afterlog.services.api.feedback import Enrichment, FeedbackCounts


class Synced(Result):
    pass


class Sync(Call[Synced]):
    """Returns once every projection has caught up with what the log holds now."""

    name = "sync"
    access = Access.READ
    result = Synced

    timeout: float | None = Field(default=None, gt=0)
    """In seconds."""


class Rebuilt(Result):
    generation: int
    records: int
    seconds: float


class Rebuild(Call[Rebuilt]):
    """Folds the whole log into new projections, switches to them, and drops the old ones."""

    name = "rebuild"
    access = Access.OPERATE
    result = Rebuilt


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
    result = StoreStatus
