"""Settings for search and contexts."""

from functools import cached_property

from pydantic import BaseModel, Field, PositiveFloat

from afterlog.projections.sessions.idle import IdleTimes
from afterlog.services.api.recency import Recency


class RecallSettings(BaseModel):
    tokenizer: str = "o200k_base"
    """What a context's budget is counted in."""
    min_confidence: float | None = Field(default=None, ge=0, le=1)
    """How relevant a match must be to enter a context. By default the ranker's own threshold."""
    recency: Recency = "ties"
    decay_per_day: float = Field(default=0.01, ge=0)
    session_idle_minutes: float = Field(default=30, gt=0)
    channel_idle_minutes: dict[str, PositiveFloat] = Field(default_factory=dict)
    """By channel, in place of `session_idle_minutes`. `email` has three days, unless given."""

    @cached_property
    def idle_times(self) -> IdleTimes:
        return IdleTimes(self.session_idle_minutes, self.channel_idle_minutes)
