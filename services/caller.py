"""Who is calling, as established by the way in: the process itself, or an API key."""

from dataclasses import dataclass

from afterlog.streams.events import Actor


@dataclass(frozen=True, slots=True)
class Caller:
    tenant: str
    key: str | None = None

    def actor(self, claimed: Actor) -> Actor:
        """What a call says of its actor is taken on trust, all but the key."""
        return claimed if claimed.key == self.key else claimed.model_copy(update={"key": self.key})
