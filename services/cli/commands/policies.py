"""The `policies` and `lessons` groups."""

from afterlog.api.base import Listing
from afterlog.api.policies import (
    ApproveLesson,
    Lesson,
    LessonList,
    ListLessons,
    ListPolicies,
    PolicyVersion,
    PublishedPolicy,
    PutPolicy,
    RejectLesson,
    WithdrawPolicy,
)
from afterlog.services.cli.commands.declaring import prints
from afterlog.services.cli.output import moment, note_served, note_warnings, print_page, say


@prints("policies withdraw", WithdrawPolicy, policy="name")
@prints(
    "policies put",
    PutPolicy,
    policy="name",
    steps="--step",
    intents="--intent",
    entities="--entity",
)
def _print_published(policy: PublishedPolicy) -> None:
    until = f" until {moment(policy.effective_to)}" if policy.effective_to else ""
    say(
        f"{policy.name}, version {policy.version}: {policy.status}, "
        f"from {moment(policy.effective_from)}{until}"
    )
    note_warnings(policy.warnings)


@prints("policies list", ListPolicies, policy="name")
def _print_versions(listing: Listing[PolicyVersion]) -> None:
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


def _words(version: PolicyVersion) -> str:
    steps = (f"{n}. {step}" for n, step in enumerate(version.steps, 1))
    return "\n".join([version.text, *steps]).strip()


def _triggers(version: PolicyVersion) -> str:
    triggers = version.triggers
    named = [*triggers.intents, *triggers.entities, *triggers.words]
    return "always" if triggers.always else "\n".join(named)


@prints("lessons list", ListLessons, status="--status")
def _print_lessons(lessons: LessonList) -> None:
    rows = [[each.id, each.subject, moment(each.recorded_at), each.text] for each in lessons.items]
    print_page(["Id", "Subject", "Recorded", "Lesson"], rows, "Lesson", lessons.cursor)


@prints("lessons reject", RejectLesson)
@prints("lessons approve", ApproveLesson)
def _print_verdict(lesson: Lesson) -> None:
    where = f", and shared in {', '.join(lesson.copies)}" if lesson.copies else ""
    say(f"{lesson.status.capitalize()}{where}.")
