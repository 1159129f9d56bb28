"""Saying how well memory has served, and asking for enrichment."""

from collections.abc import Sequence

from afterlog.api.feedback import (
    Enrich,
    Enrichment,
    Feedback,
    GiveFeedback,
    HandleFeedback,
    ListFeedback,
    Outcome,
    Verdict,
)
from afterlog.calls.base import AsyncCalls, BlockingCalls, blocking


class AsyncFeedbackCalls(AsyncCalls):
    async def feedback(
        self,
        receipt: str,
        verdict: Verdict | None = None,
        *,
        items: Sequence[str] = (),
        comment: str | None = None,
        outcome: Outcome | None = None,
    ) -> Feedback:
        """Logs that a recall helped, was wrong or missed something, or how its task ended.

        A miss has the enricher, if there is one, read the subject's sessions again.
        """
        return await self._call(
            GiveFeedback,
            receipt=receipt,
            verdict=verdict,
            items=items,
            comment=comment,
            outcome=outcome,
        )

    async def list_feedback(
        self, *, user: str | None = None, subject: str | None = None
    ) -> list[Feedback]:
        """The feedback on a subject's recalls, oldest first."""
        return (await self._call(ListFeedback, user=user, subject=subject)).items

    async def handle_feedback(
        self, id: str, *, user: str | None = None, subject: str | None = None, handled: bool = True
    ) -> Feedback:
        """Marks a piece of feedback as dealt with, or as open again."""
        return await self._call(HandleFeedback, id=id, user=user, subject=subject, handled=handled)

    async def enrich(self, *, user: str | None = None, subject: str | None = None) -> Enrichment:
        """Has the LLM read now all of a subject that it has not, as if each session had ended."""
        return await self._call(Enrich, user=user, subject=subject)


class FeedbackCalls(BlockingCalls):
    feedback = blocking(AsyncFeedbackCalls.feedback)
    list_feedback = blocking(AsyncFeedbackCalls.list_feedback)
    handle_feedback = blocking(AsyncFeedbackCalls.handle_feedback)
    enrich = blocking(AsyncFeedbackCalls.enrich)
