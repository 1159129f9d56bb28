"""Searching, building a context, and replaying what was served."""

from collections.abc import Mapping, Sequence

from pydantic import JsonValue

from afterlog.api.base import Recency
from afterlog.api.recall import BuildContext, Context, Hit, Kind, Replay, Replayed, Role, Search
from afterlog.calls.base import When, blocking
from afterlog.calls.includes import AsyncIncludes, Includes
from afterlog.calls.results import Results
from afterlog.calls.working import AsyncWorkingCalls, WorkingCalls


class AsyncRecall(AsyncWorkingCalls):
    @property
    def includes(self) -> AsyncIncludes:
        """The subjects that every search and context of the tenant sees."""
        return AsyncIncludes(self._connection, self._actor)

    async def search(
        self,
        query: str,
        *,
        user: str | None = None,
        subject: str | None = None,
        limit: int = 10,
        kinds: Sequence[Kind] | None = None,
        role: Role | Sequence[Role] | None = None,
        session: str | Sequence[str] | None = None,
        since: When = None,
        until: When = None,
        metadata: Mapping[str, JsonValue] | None = None,
        include: Sequence[str] = (),
        current_session: str | None = None,
        recency: Recency | None = None,
        min_relevance: float = 0,
        now: When = None,
        known_at: When = None,
        record: bool = True,
    ) -> Results[Hit]:
        """The messages and current facts that best match a query, best first.

        `kinds`, `role`, `session`, `since`, `until` and `metadata` are filters. `include` names
        other subjects to search too. `current_session` anchors "last time" and "it".
        """
        listing = await self._call(
            Search,
            query=query,
            user=user,
            subject=subject,
            limit=limit,
            kinds=kinds,
            role=role,
            session=session,
            since=since,
            until=until,
            metadata=metadata,
            include=include,
            current_session=current_session,
            recency=recency,
            min_relevance=min_relevance,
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
        budget: int | None = None,
        window: int | None = None,
        share: float = 0.5,
        tokenizer: str | None = None,
        required: Sequence[str] = (),
        recent: bool = True,
        include: Sequence[str] = (),
        recency: Recency | None = None,
        min_confidence: float | None = None,
        now: When = None,
        known_at: When = None,
        record: bool = True,
    ) -> Context:
        """What an agent should be told now: facts, recalled turns and the session's recent ones.

        It never exceeds `budget`: 2,000 tokens by default, or a `share` of a model's `window`.
        With `tokenizer="characters"` the budget counts those. `required` names what must be in it:
        ids, facts' attributes, kinds or values, state variables, or "task". With `recent=False`
        the session's own turns are left out, for a prompt that has them already.
        """
        return await self._call(
            BuildContext,
            query=query,
            user=user,
            subject=subject,
            session=session,
            budget=budget,
            window=window,
            share=share,
            tokenizer=tokenizer,
            required=required,
            recent=recent,
            include=include,
            recency=recency,
            min_confidence=min_confidence,
            now=now,
            known_at=known_at,
            record=record,
        )

    async def replay(
        self,
        receipt: str | None = None,
        *,
        message: str | None = None,
        user: str | None = None,
        subject: str | None = None,
    ) -> Replayed:
        """Exactly what a read handed to an agent, apart from what has been erased since.

        Give its receipt, or as `message` the id of a reply that names one, with its user.
        """
        return await self._call(
            Replay, receipt=receipt, message=message, user=user, subject=subject
        )


class Recall(WorkingCalls):
    @property
    def includes(self) -> Includes:
        """The subjects that every search and context of the tenant sees."""
        return Includes(AsyncIncludes(self._calls._connection, self._calls._actor))

    search = blocking(AsyncRecall.search)
    context = blocking(AsyncRecall.context)
    replay = blocking(AsyncRecall.replay)
