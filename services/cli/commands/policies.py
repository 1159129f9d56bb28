"""The `policies` and `lessons` groups."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from afterlog.services.cli.options import Invocation, KnownAt, Now, Subject, User, ask
from afterlog.services.cli.output import moment, note_served, note_warnings, print_page, say, show

if TYPE_CHECKING:
    from afterlog.api.base import Listing
    from afterlog.api.policies import PolicyVersion, PublishedPolicy

_POLICIES = "shared:policies"

Name = Annotated[str, Argument(metavar="NAME", help="What all of its versions are called.")]
Shared = Annotated[str, Option(metavar="shared:ID", help="Where it is kept.")]
From = Annotated[str | None, Option(metavar="TIME", help="By default now.")]


def put(
    invocation: Invocation,
    name: Name,
    text: Annotated[str | None, Argument(help="What it says.")] = None,
    step: Annotated[
        list[str] | None, Option(metavar="TEXT", help="A playbook's next step. Repeatable.")
    ] = None,
    title: Annotated[str | None, Option(metavar="TEXT", help="By default its name.")] = None,
    intent: Annotated[
        list[str] | None, Option(metavar="NAME", help="A trigger, such as refund. Repeatable.")
    ] = None,
    entity: Annotated[
        list[str] | None,
        Option(metavar="TYPE:VALUE", help="A trigger; or either half. Repeatable."),
    ] = None,
    words: Annotated[
        list[str] | None, Option(metavar="TEXT", help="A trigger: a word or phrase. Repeatable.")
    ] = None,
    match: Annotated[str, Option(metavar="any|all", help="Which kinds must be met.")] = "any",
    always: Annotated[bool, Option("--always", help="Put it in every context.")] = False,
    priority: Annotated[int, Option(help="The higher goes first. From -100 to 100.")] = 0,
    effective_from: From = None,
    effective_to: Annotated[str | None, Option(metavar="TIME", help="When it expires.")] = None,
    expected_version: Annotated[
        int | None, Option(help="Write only if this is the latest version.")
    ] = None,
    subject: Shared = _POLICIES,
) -> None:
    """Publish the next version of a policy or a playbook."""
    from afterlog.api.policies import PutPolicy

    call = PutPolicy.of(
        policy=name,
        text=text,
        steps=step or [],
        title=title,
        intents=intent or [],
        entities=entity or [],
        words=words or [],
        match=match,
        always=always,
        priority=priority,
        effective_from=effective_from,
        effective_to=effective_to,
        expected_version=expected_version,
        subject=subject,
    )
    show(invocation, ask(invocation, call), _print_published)


def withdraw(
    invocation: Invocation, name: Name, effective_from: From = None, subject: Shared = _POLICIES
) -> None:
    """End a policy, with any version that is still to come."""
    from afterlog.api.policies import WithdrawPolicy

    call = WithdrawPolicy.of(policy=name, effective_from=effective_from, subject=subject)
    show(invocation, ask(invocation, call), _print_published)


def list_policies(
    invocation: Invocation,
    name: Annotated[str | None, Argument(help="Only this one.")] = None,
    history: Annotated[bool, Option("--history", help="Every version.")] = False,
    now: Now = None,
    known_at: KnownAt = None,
    limit: Annotated[int, Option(help="The most to show.")] = 1000,
    cursor: Annotated[str | None, Option(help="From the previous page.")] = None,
    subject: Shared = _POLICIES,
) -> None:
    """List the policies and playbooks in force."""
    from afterlog.api.policies import ListPolicies

    call = ListPolicies.of(
        policy=name,
        history=history,
        now=now,
        known_at=known_at,
        limit=limit,
        cursor=cursor,
        subject=subject,
    )
    show(invocation, ask(invocation, call), _print_versions)


def _print_published(policy: "PublishedPolicy") -> None:
    until = f" until {moment(policy.effective_to)}" if policy.effective_to else ""
    say(
        f"{policy.name}, version {policy.version}: {policy.status}, "
        f"from {moment(policy.effective_from)}{until}"
    )
    note_warnings(policy.warnings)


def _print_versions(listing: "Listing[PolicyVersion]") -> None:
    rows = [
        [
            *(each.name, str(each.version), each.status),
            *(moment(each.effective_from), moment(each.effective_to), _triggers(each)),
            _words(each),
        ]
        for each in listing.items
    ]
    headings = ["Name", "Version", "Status", "From", "To", "Triggers", "Text"]
    print_page(headings, rows, "Text", listing.cursor)
    note_served(listing)


def _words(version: "PolicyVersion") -> str:
    steps = (f"{n}. {step}" for n, step in enumerate(version.steps, 1))
    return "\n".join([version.text, *steps]).strip()


def _triggers(version: "PolicyVersion") -> str:
    triggers = version.triggers
    named = [*triggers.intents, *triggers.entities, *triggers.words]
    return "always" if triggers.always else "\n".join(named)


if TYPE_CHECKING:
    from afterlog.api.policies import Lesson, LessonList

LessonId = Annotated[str, Argument(metavar="ID", help="From lessons list.")]


def list_lessons(
    invocation: Invocation,
    status: Annotated[str, Option(help="pending, approved or rejected.")] = "pending",
    limit: Annotated[int, Option(help="The most to show.")] = 50,
    cursor: Annotated[str | None, Option(help="From the previous page.")] = None,
) -> None:
    """List the lessons that wait for review, oldest first."""
    from afterlog.api.policies import ListLessons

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
    from afterlog.api.policies import ApproveLesson

    call = ApproveLesson.of(id=id, user=user, subject=subject, to=to, text=text)
    show(invocation, ask(invocation, call), _print_verdict)


def reject(
    invocation: Invocation, id: LessonId, user: User = None, subject: Subject = None
) -> None:
    """Keep a lesson to its own customer, and erase any copy."""
    from afterlog.api.policies import RejectLesson

    call = RejectLesson.of(id=id, user=user, subject=subject)
    show(invocation, ask(invocation, call), _print_verdict)


def _print_lessons(lessons: "LessonList") -> None:
    rows = [[each.id, each.subject, moment(each.recorded_at), each.text] for each in lessons.items]
    print_page(["Id", "Subject", "Recorded", "Lesson"], rows, "Lesson", lessons.cursor)


def _print_verdict(lesson: "Lesson") -> None:
    where = f", and shared in {', '.join(lesson.copies)}" if lesson.copies else ""
    say(f"{lesson.status.capitalize()}{where}.")


GROUPS = {
    "policies": "Versioned policies and playbooks.",
    "lessons": "The review of lessons from customers' cases.",
}

COMMANDS = {
    "policies put": put,
    "policies withdraw": withdraw,
    "policies list": list_policies,
    "lessons list": list_lessons,
    "lessons approve": approve,
    "lessons reject": reject,
}
