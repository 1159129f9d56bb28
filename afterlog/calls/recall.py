"""Searching, building a context, and replaying what was served."""

from collections.abc import Sequence

from afterlog.calls.base import AsyncCalls, BlockingCalls, When, blocking
from afterlog.calls.results import Results
from afterlog.services.api.recall import BuildContext, Context, Hit, Kind, Replay, Replayed, Search


class AsyncRecall(AsyncCalls):
    async def search(
        self,
        query: str,
        *,
        user: str | None = None,
        subject: str | None = None,
        limit: int = 10,
        kinds: Sequence[Kind] | None = None,
        now: When = None,
        known_at: When = None,
        record: bool = True,
    ) -> Results[Hit]:
        """The messages and current facts that best match a query, best first."""
        listing = await self._call(
            Search,
            query=query,
            user=user,
            subject=subject,
            limit=limit,
            kinds=kinds,
            now=now,
            known_at=known_at,
            record=record,
        )
        return Results(listing)

    async def context(
        self,
        query: str | None = None,
        *,
        user: str | None = None,
        subject: str | None = None,
        session: str | None = None,
        budget: int = 2000,
        required: Sequence[str] = (),
        now: When = None,
        known_at: When = None,
        record: bool = True,
    ) -> Context:
        """What an agent should be told now: facts, recalled turns and the session's recent ones.

        It never exceeds `budget` tokens. `required` names what must be in it: ids of facts or
        messages, and facts' attributes, kinds or values.
        """
        return await self._call(
            BuildContext,
            query=query,
            user=user,
            subject=subject,
            session=session,
            budget=budget,
            required=required,
            now=now,
            known_at=known_at,
            record=record,
        )

    async def replay(self, receipt: str | None) -> Replayed:
        """Exactly what a read handed to an agent, apart from what has been erased since."""
        return await self._call(Replay, receipt=receipt)


class Recall(BlockingCalls):
    search = blocking(AsyncRecall.search)
    context = blocking(AsyncRecall.context)
    replay = blocking(AsyncRecall.replay)
