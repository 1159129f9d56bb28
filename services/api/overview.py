"""One subject at a glance."""

from datetime import datetime

from pydantic import Field

from afterlog.services.api.facts import Fact
from afterlog.services.api.reading import Read, Served


class Overview(Served):
    messages: int
    sessions: int
    first_at: datetime | None
    last_at: datetime | None
    """When the first and the last message were said."""
    facts: list[Fact]
    """Those that wait to be confirmed, and then the active ones, the most important first."""
    fact_count: int
    """How many there are, beyond `limit` too."""
    moments: list[datetime]
    """When messages or facts were recorded, oldest first, to give as `known_at`. At most 500."""
    opted_out: bool


class GetOverview(Read[Overview]):
    """How much is held on a subject, its chief facts, and when they were learnt."""

    name = "overview"
    result = Overview

    limit: int = Field(default=50, ge=0, le=10_000)
    """Of facts."""
