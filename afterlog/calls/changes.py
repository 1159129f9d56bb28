"""Following changes to facts."""

from afterlog.api.facts import Changes, ReadChanges
from afterlog.calls.base import AsyncCalls, BlockingCalls, blocking


class AsyncFollowing(AsyncCalls):
    async def changes(
        self,
        cursor: str | None = None,
        *,
        user: str | None = None,
        subject: str | None = None,
        wait: float = 0,
    ) -> Changes:
        """The next changes to the tenant's facts, or to one subject's, and the cursor after them.

        With none to give, it waits for up to `wait` seconds.
        """
        return await self._call(ReadChanges, cursor=cursor, user=user, subject=subject, wait=wait)


class Following(BlockingCalls):
    changes = blocking(AsyncFollowing.changes)
