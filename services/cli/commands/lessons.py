"""The `lessons` group."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from afterlog.services.cli.invocation import Invocation
from afterlog.services.cli.options import Subject, User
from afterlog.services.cli.pages import print_page
from afterlog.services.cli.results import show
from afterlog.services.cli.store import ask
from afterlog.services.cli.tables import moment
from afterlog.services.cli.terminal import say

if TYPE_CHECKING:
    from afterlog.services.api.lessons import Lesson, LessonList

LessonId = Annotated[str, Argument(metavar="ID", help="From lessons list.")]


def list_lessons(
    invocation: Invocation,
    status: Annotated[str, Option(help="pending, approved or rejected.")] = "pending",
    limit: Annotated[int, Option(help="The most to show.")] = 50,
    cursor: Annotated[str | None, Option(help="From the previous page.")] = None,
) -> None:
    """List the lessons that wait for review, oldest first."""
    from afterlog.services.api.lessons import ListLessons

    call = ListLessons.of(status=status, limit=limit, cursor=cursor)
    show(invocation, ask(invocation, call), _print_lessons)


def approve(
    invocation: Invocation,
    id: LessonId,
    user: User = None,
    subject: Subject = None,
    to: Annotated[str, Option(metavar="shared:ID", help="Where it goes.")] = "shared:lessons",
    text: Annotated[str | None, Option(help="The words to share, if not its own.")] = None,
) -> None:
    """Copy a lesson to shared memory, where erasure follows it."""
    from afterlog.services.api.lessons import ApproveLesson

    call = ApproveLesson.of(id=id, user=user, subject=subject, to=to, text=text)
    show(invocation, ask(invocation, call), _print_verdict)


def reject(
    invocation: Invocation, id: LessonId, user: User = None, subject: Subject = None
) -> None:
    """Keep a lesson to its own customer, and erase any copy."""
    from afterlog.services.api.lessons import RejectLesson

    call = RejectLesson.of(id=id, user=user, subject=subject)
    show(invocation, ask(invocation, call), _print_verdict)


def _print_lessons(lessons: "LessonList") -> None:
    rows = [[each.id, each.subject, moment(each.recorded_at), each.text] for each in lessons.items]
    print_page(["Id", "Subject", "Recorded", "Lesson"], rows, "Lesson", lessons.cursor)


def _print_verdict(lesson: "Lesson") -> None:
    where = f", and shared in {', '.join(lesson.copies)}" if lesson.copies else ""
    say(f"{lesson.status.capitalize()}{where}.")


GROUPS = {"lessons": "The review of lessons from customers' cases."}
COMMANDS = {"lessons list": list_lessons, "lessons approve": approve, "lessons reject": reject}
