"""Records that could not be folded."""

from pydantic import Field

from afterlog.services.api.base import Access, Call, Result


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
    result = Quarantine

    limit: int = Field(default=100, ge=1, le=10_000)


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
    result = Retried

    position: str | None = Field(default=None, pattern=r"^[0-9]{1,9}:[0-9]{1,18}$")
    """As listed. By default all that can be retried."""
