"""Stating, retracting and listing facts."""

from pydantic import JsonValue

from afterlog.calls.base import AsyncCalls, BlockingCalls, When, blocking
from afterlog.calls.results import Results
from afterlog.services.api.facts import Fact, FactKind, Facts, Remember, Retract


class AsyncFactCalls(AsyncCalls):
    async def facts(
        self,
        *,
        user: str | None = None,
        subject: str | None = None,
        known_at: When = None,
        valid_at: When = None,
        now: When = None,
        history: bool = False,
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
        kind: FactKind | None = None,
        many: bool | None = None,
        session: str | None = None,
        at: When = None,
        valid_from: When = None,
        valid_to: When = None,
        confidence: float = 1.0,
        importance: int = 5,
    ) -> Fact:
        """States a fact. It replaces the attribute's other values, unless that holds `many`."""
        return await self._call(
            Remember,
            attribute=attribute,
            value=value,
            user=user,
            subject=subject,
            about=about,
            kind=kind,
            many=many,
            session=session,
            at=at,
            valid_from=valid_from,
            valid_to=valid_to,
            confidence=confidence,
            importance=importance,
        )

    async def retract(
        self, id: str, *, user: str | None = None, subject: str | None = None
    ) -> Fact:
        """Says that a fact was wrong. A value that it had replaced holds again."""
        return await self._call(Retract, id=id, user=user, subject=subject)


class FactCalls(BlockingCalls):
    facts = blocking(AsyncFactCalls.facts)
    remember = blocking(AsyncFactCalls.remember)
    retract = blocking(AsyncFactCalls.retract)
