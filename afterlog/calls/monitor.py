"""`memory.monitor`: live figures, and how well memory is serving."""

from afterlog.api.operations import CheckHealth, Health, Pulse, TakePulse
from afterlog.calls.base import AsyncCalls, BlockingCalls, blocking


class AsyncMonitor(AsyncCalls):
    async def pulse(self) -> Pulse:
        """The store's lag, and the last five minutes' traffic of the process that answers."""
        return await self._call(TakePulse)

    async def health(self, *, sample: int = 200) -> Health:
        """How many of the latest contexts were truncated or empty, and their size in tokens."""
        return await self._call(CheckHealth, sample=sample)


class Monitor(BlockingCalls):
    pulse = blocking(AsyncMonitor.pulse)
    health = blocking(AsyncMonitor.health)
