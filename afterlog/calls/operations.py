"""Looking after the projections."""

from afterlog.calls.base import AsyncCalls, BlockingCalls, blocking
from afterlog.services.api.operations import Rebuild, Rebuilt, Status, StoreStatus, Sync


class AsyncOperations(AsyncCalls):
    async def sync(self, *, timeout: float | None = None) -> None:
        """Returns once every projection has caught up, vectors too."""
        await self._call(Sync, timeout=timeout)

    async def rebuild(self) -> Rebuilt:
        """Folds the whole log into new projections and drops the old ones. Traffic goes on."""
        return await self._call(Rebuild)

    async def status(self) -> StoreStatus:
        """What the store holds, and how far its projections have come."""
        return await self._call(Status)


class Operations(BlockingCalls):
    sync = blocking(AsyncOperations.sync)
    rebuild = blocking(AsyncOperations.rebuild)
    status = blocking(AsyncOperations.status)
