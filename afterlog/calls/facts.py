"""Stating, settling and listing facts."""

from collections.abc import Mapping, Sequence
from datetime import timedelta

from pydantic import JsonValue

from afterlog.api.facts import (
    Confirm,
    Fact,
    Facts,
    Kind,
    Related,
    RelatedFact,
    Remember,
    Retract,
    Speaker,
    State,
    Status,
)
from afterlog.calls.base import When, blocking
from afterlog.calls.business_events import AsyncEventCalls, EventCalls
from afterlog.calls.feedback import AsyncFeedbackCalls, FeedbackCalls
from afterlog.calls.results import Results


class AsyncFactCalls(AsyncEventCalls, AsyncFeedbackCalls):
    async def facts(
        self,
        *,
        user: str | None = None,
        subject: str | None = None,
        known_at: When = None,
        valid_at: When = None,
        now: When = None,
        history: bool = False,
        status: Status | None = None,
        about: str | None = None,
        attribute: str | None = None,
        kind: Kind | None = None,
        record: bool = True,
    ) -> Results[Fact]:
        """The facts that hold, or with `history`, all that there have been.

        `valid_at` asks what was true at a time, and `known_at` what had been recorded by then.
        """
        listing = await self._call(
            Facts,
            user=user,
            subject=subject,
            known_at=known_at,
            valid_at=valid_at,
            now=now,
            history=history,
            status=status,
            about=about,
            attribute=attribute,
            kind=kind,
            record=record,
        )
        return Results(listing)

    async def related(
        self,
        about: str = "user",
        *,
        user: str | None = None,
        subject: str | None = None,
        path: Sequence[str] = (),
        hops: int = 3,
        known_at: When = None,
        now: When = None,
        record: bool = True,
    ) -> Results[RelatedFact]:
        """The facts around a person or thing, or those at the end of a `path` of attributes."""
        listing = await self._call(
            Related,
            about=about,
            user=user,
            subject=subject,
            path=path,
            hops=hops,
            known_at=known_at,
            now=now,
            record=record,
        )
        return Results(listing)

    async def remember(
        self,
        attribute: str,
        value: JsonValue,
        *,
        user: str | None = None,
        subject: str | None = None,
        about: str | None = None,
        source: Speaker | None = None,
        kind: Kind | None = None,
        many: bool | None = None,
        session: str | None = None,
        at: When = None,
        valid_from: When = None,
        valid_to: When = None,
        confidence: float = 1.0,
        importance: int | None = None,
        ttl: timedelta | str | None = None,
        state: State | None = None,
        due: When = None,
        details: Mapping[str, str] | None = None,
        reference: str | None = None,
        expected_version: int | None = None,
        renames: str | None = None,
    ) -> Fact:
        """States a fact. It replaces the attribute's other values, unless that holds `many`.

        If a model states it, give `source="assistant"`, so that it does not count as verified.
        For the customer's own correction give `source="user"`, which is a bound key's default.
        """
        return await self._call(
            Remember,
            attribute=attribute,
            value=value,
            user=user,
            subject=subject,
            about=about,
            source=source,
            kind=kind,
            many=many,
            session=session,
            at=at,
            valid_from=valid_from,
            valid_to=valid_to,
            confidence=confidence,
            importance=importance,
            ttl=ttl,
            state=state,
            due=due,
            details={} if details is None else details,
            reference=reference,
            renames=renames,
            expected_version=expected_version,
        )

    async def retract(
        self,
        id: str,
        *,
        user: str | None = None,
        subject: str | None = None,
        expected_version: int | None = None,
        undo: bool = False,
    ) -> Fact:
        """Says that a fact was wrong. A value that it had replaced holds again.

        With `undo`, it takes back only the latest `confirm`, `retract` or `remember` of the fact.
        """
        return await self._call(
            Retract, id=id, user=user, subject=subject, expected_version=expected_version, undo=undo
        )

    async def confirm(
        self,
        id: str,
        *,
        user: str | None = None,
        subject: str | None = None,
        expected_version: int | None = None,
    ) -> Fact:
        """Says that a fact is right. It holds, and whatever contradicts it gives way."""
        return await self._call(
            Confirm, id=id, user=user, subject=subject, expected_version=expected_version
        )


class FactCalls(EventCalls, FeedbackCalls):
    facts = blocking(AsyncFactCalls.facts)
    remember = blocking(AsyncFactCalls.remember)
    retract = blocking(AsyncFactCalls.retract)
    confirm = blocking(AsyncFactCalls.confirm)
    related = blocking(AsyncFactCalls.related)
