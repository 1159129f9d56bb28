"""What all reads have in common."""

from typing import Generic

from pydantic import Field

from afterlog.services.api.base import Access, Addressed, Call, R, Result, T
from afterlog.streams.times import Time


class Read(Addressed, Call[R], Generic[R]):
    access = Access.READ

    now: Time | None = None
    """Anchors "last week" and ageing. By default `known_at`, or else the clock."""
    known_at: Time | None = None
    """Answer from what had been recorded by then."""
    record: bool = True
    """Whether to leave a receipt."""


class Served(Result):
    receipt: str | None = None
    """Give it to `replay` to see exactly this again."""
    generation: int
    head: str
    """The subject's hash chain as this read saw it, as `seq:hash`."""
    stale: bool = False
    """The projections were behind the log, so the latest writes may be missing."""
    warnings: list[str] = Field(default_factory=list)


class Listing(Served, Generic[T]):
    items: list[T]
    cursor: str | None = None
    """Where the next page starts, if there is one."""
