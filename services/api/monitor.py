"""Live figures, and how well memory is serving."""

from datetime import datetime

from pydantic import Field

from afterlog.services.api.base import Access, Call, Result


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
    result = Pulse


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
    result = Health

    sample: int = Field(default=200, ge=1, le=2000)
    """How many contexts to look at."""
