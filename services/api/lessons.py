"""The review that a customer's lesson passes before it is shared."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from afterlog.services.api.base import Access, Addressed, Call, Result
from afterlog.services.api.facts import Evidence
from afterlog.services.api.policies import Prose, SharedSubject
from afterlog.streams.events import Actor
from afterlog.streams.ids import Id

LESSONS = "shared:lessons"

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
    result = LessonList

    status: LessonStatus = "pending"
    limit: int = Field(default=50, ge=1, le=500)
    cursor: Id | None = None


class ReviewLesson(Addressed, Call[Lesson]):
    access = Access.ADMINISTER
    result = Lesson

    id: Id
    expected_status: LessonStatus | None = None
    """Act only if its review still stands so, as another reviewer may have been quicker."""


class ApproveLesson(ReviewLesson):
    """Copies a lesson to shared memory. Erasing its evidence erases the copy."""

    name = "lessons.approve"

    to: SharedSubject = LESSONS
    text: Prose | None = None
    """The words to share, if not the lesson's own, such as without the customer's name."""

    def named_subjects(self) -> set[str]:
        return super().named_subjects() | {self.to}


class RejectLesson(ReviewLesson):
    """Keeps a lesson to its own customer, and erases any copy that was shared."""

    name = "lessons.reject"
