"""Joining a visitor's memory to a customer's, and handing a conversation over."""

from collections.abc import Sequence

from afterlog.api.links import (
    DEFAULT_BRIEF_BUDGET,
    Handover,
    HandoverBrief,
    Link,
    LinkVisitor,
    ListLinks,
    ReadBrief,
    Unlinked,
    UnlinkVisitor,
)
from afterlog.calls.base import AsyncCalls, BlockingCalls, When, blocking
from afterlog.calls.results import Results


class AsyncLinking(AsyncCalls):
    async def link(self, visitor: str, *, user: str, session: str | None = None) -> Link:
        """Joins an anonymous user's memory to a customer's, so that the customer has one history.

        It takes the visitor's sessions so far, or only the one given, with whatever is written to
        them later. The visitor's id never reads the customer's memory.
        """
        return await self._call(LinkVisitor, visitor=visitor, user=user, session=session)

    async def unlink(self, visitor: str, *, user: str) -> Unlinked:
        """Undoes a link. Each keeps what was written under its own id."""
        return await self._call(UnlinkVisitor, visitor=visitor, user=user)

    async def links(
        self, *, user: str, known_at: When = None, record: bool = True
    ) -> Results[Link]:
        """The visitors that are linked to a customer, directly or through one another."""
        return Results(await self._call(ListLinks, user=user, known_at=known_at, record=record))

    async def handover(
        self,
        to: str,
        reason: str,
        *,
        user: str | None = None,
        subject: str | None = None,
        session: str | None = None,
        budget: int = DEFAULT_BRIEF_BUDGET,
        tokenizer: str | None = None,
        include: Sequence[str] = (),
        now: When = None,
    ) -> HandoverBrief:
        """Logs the transfer of a session, by default the latest, and gives a receipted brief.

        It holds the goal, open promises and requests with who made them, what has been verified,
        and what was tried. `include` names policies to check it against, beside the default ones.
        """
        return await self._call(
            Handover,
            to=to,
            reason=reason,
            user=user,
            subject=subject,
            session=session,
            budget=budget,
            tokenizer=tokenizer,
            include=include,
            now=now,
        )

    async def brief(
        self,
        *,
        user: str | None = None,
        subject: str | None = None,
        session: str | None = None,
        budget: int = DEFAULT_BRIEF_BUDGET,
        tokenizer: str | None = None,
        include: Sequence[str] = (),
        now: When = None,
        known_at: When = None,
        record: bool = True,
    ) -> HandoverBrief:
        """The brief of `handover`, with no transfer: for whoever picks the session up later."""
        return await self._call(
            ReadBrief,
            user=user,
            subject=subject,
            session=session,
            budget=budget,
            tokenizer=tokenizer,
            include=include,
            now=now,
            known_at=known_at,
            record=record,
        )


class Linking(BlockingCalls):
    link = blocking(AsyncLinking.link)
    unlink = blocking(AsyncLinking.unlink)
    links = blocking(AsyncLinking.links)
    handover = blocking(AsyncLinking.handover)
    brief = blocking(AsyncLinking.brief)
