"""One subject at a glance."""

from afterlog.api.recall import GetOverview, Overview
from afterlog.calls.base import AsyncCalls, BlockingCalls, When, blocking


class AsyncOverviewing(AsyncCalls):
    async def overview(
        self,
        *,
        user: str | None = None,
        subject: str | None = None,
        limit: int = 50,
        known_at: When = None,
        now: When = None,
        record: bool = True,
    ) -> Overview:
        """How much is held on a subject, up to `limit` chief facts, and when they were learnt."""
        return await self._call(
            GetOverview,
            user=user,
            subject=subject,
            limit=limit,
            known_at=known_at,
            now=now,
            record=record,
        )


class Overviewing(BlockingCalls):
    overview = blocking(AsyncOverviewing.overview)
