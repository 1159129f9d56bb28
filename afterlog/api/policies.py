"""Versioned policies and playbooks, and the review of lessons."""

import unicodedata
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, model_validator

from afterlog.api.arguments import Many, Takes, argument
from afterlog.api.base import (
    ONE_OR_MANY,
    Access,
    Actor,
    Addressed,
    Call,
    Listing,
    Read,
    Result,
    Retriable,
    Subject,
)
from afterlog.api.facts import Evidence
from afterlog.api.ids import Id, Text
from afterlog.api.methods import Calls, Face, method
from afterlog.api.times import When

POLICIES = "shared:policies"
LESSONS = "shared:lessons"


def _check_shared(subject: str) -> str:
    if not subject.startswith("shared:"):
        raise ValueError(f"must be a shared subject, such as {POLICIES}")
    return subject


def _check_words(text: str) -> str:
    if not any(map(str.isalnum, unicodedata.normalize("NFKC", text))):
        raise ValueError("must hold a letter or a digit")
    return text


PolicyStatus = Literal["scheduled", "in force", "superseded", "expired", "withdrawn"]
SharedSubject = Annotated[Subject, AfterValidator(_check_shared)]
Phrase = Annotated[Id, AfterValidator(_check_words)]
Prose = Annotated[Text, Field(max_length=10_000), AfterValidator(_check_words)]
Phrases = Takes[Sequence[str], Annotated[list[Phrase], Field(max_length=200), ONE_OR_MANY]]


class Triggers(BaseModel):
    """When a policy is relevant. With none, it is relevant when its own text matches the query."""

    intents: list[str] = Field(default_factory=list)
    entities: list[str] = Field(default_factory=list)
    words: list[str] = Field(default_factory=list)
    match: Literal["any", "all"] = "any"
    """With `all`, one of each kind that is given must be met."""
    always: bool = False


class PolicyVersion(Result):
    id: str
    subject: str
    name: str
    version: int
    kind: Literal["policy", "playbook"]
    title: str
    text: str
    steps: list[str]
    triggers: Triggers
    priority: int
    status: PolicyStatus
    effective_from: datetime
    effective_to: datetime | None
    """When it expires, is withdrawn or gives way to another version, if that is known."""
    recorded_at: datetime
    author: Actor


class PublishedPolicy(PolicyVersion):
    warnings: list[str]
    """Such as that no default include brings it to agents."""


class PolicyWrite(Retriable, Call[PublishedPolicy]):
    access = Access.ADMINISTER

    policy: Id = argument(kw_only=False)
    """Its name, which all of its versions share."""
    subject: SharedSubject = POLICIES
    """Where it is kept."""
    effective_from: When = argument(default=None)
    """By default now."""


class PutPolicy(PolicyWrite):
    """Publishes the next version of a policy or, with steps, of a playbook.

    A version stands alone: it takes nothing over from the one before. Putting the latest version
    again changes nothing.
    """

    name = "policies.put"

    text: Prose | None = argument(default=None, kw_only=False)
    """What it says."""
    steps: Many[Prose] = argument(default=[], max_length=50)
    """A playbook's steps, in order."""
    title: Phrase | None = None
    """By default its name."""
    intents: Phrases = argument(default=[])
    """Intents that bring it into a context, such as `refund`."""
    entities: Phrases = argument(default=[])
    """A type such as `order_id`, a value, or `type:value` such as `membership:gold`."""
    words: Phrases = argument(default=[])
    """Words or phrases, in any inflection."""
    match: Literal["any", "all"] = "any"
    """With `all`, an intent, an entity and a word must each be met, as far as any are given."""
    always: bool = False
    """It is in every context."""
    priority: int = argument(default=0, ge=-100, le=100)
    """The higher goes first, when not all that are relevant fit."""
    effective_to: When = argument(default=None)
    """When it expires."""
    expected_version: int | None = argument(default=None, ge=0, lt=2**31)
    """Write only if this is still the latest version. A new policy is at 0."""

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if not (self.text or self.steps):
            raise ValueError("give text, or for a playbook, steps")
        if self.always and (self.intents or self.entities or self.words):
            raise ValueError("give either always or triggers, not both")
        return self


class WithdrawPolicy(PolicyWrite):
    """Ends a policy, with any version that is still to come. Its history stays."""

    name = "policies.withdraw"


class ListPolicies(Read[Listing[PolicyVersion]]):
    """The versions in force at `now`, or with `history` all. By default of `shared:policies`."""

    name = "policies.list"
    needs_facts = False

    policy: Id | None = argument(default=None, kw_only=False)
    """Only the versions of this one."""
    history: bool = False
    """Every version."""
    limit: int = argument(default=1000, ge=1, le=10_000)
    cursor: Text | None = argument(default=None, max_length=1000)

    @model_validator(mode="before")
    @classmethod
    def _of_shared_policies(cls, given: Any) -> Any:
        unnamed = isinstance(given, dict) and given.get("user") is given.get("subject") is None
        return given | {"subject": POLICIES} if unnamed else given


LessonStatus = Literal["pending", "approved", "rejected"]


class Lesson(Result):
    id: str
    subject: str
    """Whose case it came from."""
    session: str | None
    text: str
    evidence: list[Evidence]
    author: Actor
    recorded_at: datetime
    status: LessonStatus
    reviewer: Actor | None
    reviewed_at: datetime | None
    copies: dict[str, str]
    """While it is approved, the id of its copy in each shared subject."""


class LessonList(Result):
    items: list[Lesson]
    cursor: str | None
    """Where the next page starts, if there is one."""


class ListLessons(Call[LessonList]):
    """The tenant's lessons that wait for review, or those of another status. Oldest first."""

    name = "lessons.list"
    access = Access.AUDIT

    status: LessonStatus = argument(default="pending", kw_only=False)
    """Which to list."""
    limit: int = argument(default=50, ge=1, le=500)
    cursor: Id | None = None


class ReviewLesson(Addressed, Call[Lesson]):
    access = Access.ADMINISTER

    id: Id = argument(kw_only=False)
    """The lesson's id, as listed."""
    expected_status: LessonStatus | None = None
    """Act only if its review still stands so, as another reviewer may have been quicker."""


class ApproveLesson(ReviewLesson):
    """Copies a lesson to shared memory. Erasing its evidence erases the copy."""

    name = "lessons.approve"

    to: SharedSubject = LESSONS
    """Where the copy goes."""
    text: Prose | None = None
    """The words to share, if not the lesson's own, such as without the customer's name."""

    def named_subjects(self) -> set[str]:
        return super().named_subjects() | {self.to}


class RejectLesson(ReviewLesson):
    """Keeps a lesson to its own customer, and erases any copy that was shared."""

    name = "lessons.reject"


class PolicyCalls(Calls[Face]):
    """Versioned policies and playbooks."""

    put = method(PutPolicy)
    withdraw = method(WithdrawPolicy)
    list = method(ListPolicies)


class LessonCalls(Calls[Face]):
    """The review of lessons from customers' cases."""

    list = method(ListLessons)
    approve = method(ApproveLesson)
    reject = method(RejectLesson)
