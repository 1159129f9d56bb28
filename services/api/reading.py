"""What all reads have in common."""

from typing import ClassVar, Generic

from pydantic import BaseModel, Field

from afterlog.services.api.base import Access, Addressed, Call, R, Result, Subject, T
from afterlog.streams.times import Time

MAX_INCLUDES = 16


class Read(Addressed, Call[R], Generic[R]):
    access = Access.READ
    needs_facts: ClassVar[bool] = True
    """Whether turns that have no reading yet are read before it is answered."""

    now: Time | None = None
    """Anchors "last week" and ageing. By default `known_at`, or else the clock."""
    known_at: Time | None = None
    """Answer from what had been recorded by then. The `at` of a live write takes that write in."""
    record: bool = True
    """Whether to leave a receipt. A tenant may require one of agent keys and bound keys."""


class Including(BaseModel):
    """A read that may see other subjects too. It also sees the tenant's default includes."""

    include: list[Subject] = Field(default=[], max_length=MAX_INCLUDES)
    """Such as `shared:policies`, `agent:billing` or `device:7`."""


class Served(Result):
    receipt: str | None = None
    """Give it to `replay` to see exactly this again."""
    generation: int
    head: str
    """The subject's hash chain as this read saw it, as `seq:hash`."""
    stale: bool = False
    """The projections were behind the log, so the latest writes may be missing."""
    warnings: list[str] = Field(default_factory=list)
    withheld: list[str] = Field(default_factory=list)
    """The sensitive classes that this memory holds and the key may not see."""


class Listing(Served, Generic[T]):
    items: list[T]
    cursor: str | None = None
    """Where the next page starts, if there is one."""
