"""Saying how well memory has served, and asking for enrichment."""

from datetime import datetime
from typing import Literal, Self

from pydantic import model_validator

from afterlog.api.arguments import Many, argument
from afterlog.api.base import Access, Addressed, Call, Result, Retriable
from afterlog.api.ids import Id, Text

Verdict = Literal["helpful", "wrong", "missed"]
Outcome = Literal["success", "failure"]


class Feedback(Result):
    id: str
    receipt: str
    subject: str
    session: str | None
    verdict: Verdict | None
    items: list[str]
    comment: str | None
    outcome: Outcome | None
    at: datetime
    handled: bool = False


class GiveFeedback(Retriable, Call[Feedback]):
    """Logs that a recall helped, was wrong or missed something, or how its task ended.

    A miss has the enricher, if there is one, read the subject's sessions again.
    """

    name = "feedback"
    access = Access.WRITE

    receipt: Id = argument(kw_only=False)
    """Of the read that it is about."""
    verdict: Verdict | None = argument(default=None, kw_only=False)
    """How the read served."""
    items: Many[Id] = argument(default=[], max_length=100)
    """The ids of what was wrong, or of what should have been recalled."""
    comment: Text | None = argument(default=None, max_length=2000)
    """In your own words."""
    outcome: Outcome | None = None
    """How the task ended."""

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.verdict or self.outcome):
            raise ValueError("give a verdict (helpful, wrong or missed), an outcome, or both")
        return self


class HandleFeedback(Addressed, Retriable, Call[Feedback]):
    """Marks a piece of feedback as dealt with, or as open again."""

    name = "handle_feedback"
    access = Access.ADMINISTER

    id: Id = argument(kw_only=False)
    """The feedback's id."""
    handled: bool = True
    """False opens it again."""


class FeedbackList(Result):
    items: list[Feedback]


class ListFeedback(Addressed, Call[FeedbackList]):
    """The feedback on a subject's recalls, oldest first."""

    name = "list_feedback"
    access = Access.READ


class Enrichment(Result):
    """An account of the enricher's work."""

    jobs: int = 0
    """Those that were done."""
    failures: int = 0
    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    kept: int = 0
    dropped: int = 0
    """Findings that failed a check, such as a quote that is not in its source."""
    last_problem: str | None = None
    paused: bool = False
    """The last call met a fault of the endpoint. All work waits until that has passed."""


class Enrich(Addressed, Call[Enrichment]):
    """Has the LLM read now all of a subject that it has not, as if each session had ended."""

    name = "enrich"
    access = Access.WRITE


class FeedbackCounts(Result):
    helpful: int = 0
    wrong: int = 0
    missed: int = 0
    successes: int = 0
    failures: int = 0
    empty_recalls: int = 0
