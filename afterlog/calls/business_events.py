"""Recording and listing business events."""

from collections.abc import Mapping

from pydantic import JsonValue

from afterlog.api.facts import BusinessEvent, Events, Record, Recorded
from afterlog.calls.base import AsyncCalls, BlockingCalls, When, blocking
from afterlog.calls.results import Results


class AsyncEventCalls(AsyncCalls):
    async def record(
        self,
        type: str,
        entities: Mapping[str, JsonValue] | None = None,
        outcome: str | None = None,
        at: When = None,
        *,
        user: str | None = None,
        subject: str | None = None,
        session: str | None = None,
        id: str | None = None,
    ) -> Recorded:
        """Logs something that happened in the business, such as a refund approved."""
        return await self._call(
            Record,
            type=type,
            entities={} if entities is None else entities,
            outcome=outcome,
            at=at,
            user=user,
            subject=subject,
            session=session,
            **({} if id is None else {"id": id}),
        )

    async def events(
        self,
        type: str | None = None,
        *,
        user: str | None = None,
        subject: str | None = None,
        outcome: str | None = None,
        since: When = None,
        until: When = None,
        known_at: When = None,
        record: bool = True,
    ) -> Results[BusinessEvent]:
        """A subject's business events, in the order in which they happened. `len` counts them."""
        listing = await self._call(
            Events,
            type=type,
            user=user,
            subject=subject,
            outcome=outcome,
            since=since,
            until=until,
            known_at=known_at,
            record=record,
        )
        return Results(listing)


class EventCalls(BlockingCalls):
    record = blocking(AsyncEventCalls.record)
    events = blocking(AsyncEventCalls.events)
