"""One tenant's way to a backend."""

from dataclasses import dataclass

from afterlog.api.base import Call, R
from afterlog.calls.backend_thread import BackendThread


@dataclass(frozen=True, slots=True)
class Connection:
    thread: BackendThread
    tenant: str | None = None
    """By default the one in the settings, or that of the API key."""

    async def call(self, call: Call[R]) -> R:
        return await self.thread.call(call, self.tenant)
