"""Working memory: `working-memory`, `set-state` and the `sessions` group."""

import json
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from afterlog.services.cli.options import (
    Invocation,
    KnownAt,
    Now,
    Record,
    Subject,
    User,
    ask,
    json_option,
)
from afterlog.services.cli.output import moment, note_served, print_table, say, show

if TYPE_CHECKING:
    from afterlog.api.base import Listing
    from afterlog.api.sessions import Change, Noted, SessionInfo, WorkingMemory

Session = Annotated[str | None, Option(metavar="ID", help="By default today's implicit one.")]
Checkpoint = Annotated[str, Argument(help="The checkpoint's name.")]
Channel = Annotated[str | None, Option(metavar="NAME", help="Such as chat or email.")]
Case = Annotated[str | None, Option(metavar="ID", help="The ticket that it belongs to.")]
Steps = Annotated[list[str] | None, Option(metavar="TEXT", help="Repeatable.")]


def working_memory(
    invocation: Invocation,
    user: User = None,
    subject: Subject = None,
    session: Session = None,
    now: Now = None,
    known_at: KnownAt = None,
    record: Record = True,
) -> None:
    """Show a session's entities, intent, state, tasks and last turns."""
    from afterlog.api.sessions import ReadWorkingMemory

    call = ReadWorkingMemory.of(
        user=user, subject=subject, session=session, now=now, known_at=known_at, record=record
    )
    show(invocation, ask(invocation, call), _print_working_memory)


def set_state(
    invocation: Invocation,
    values: Annotated[str, Argument(help='A JSON object, as in {"verified": true}. Null removes.')],
    user: User = None,
    subject: Subject = None,
    session: Session = None,
    for_run: Annotated[bool, Option("--for-run", help="Only until the agent replies.")] = False,
) -> None:
    """Set state variables of a session."""
    from afterlog.api.sessions import SetState

    given = json_option("VALUES", values)
    call = SetState.of(values=given, user=user, subject=subject, session=session, for_run=for_run)
    show(invocation, ask(invocation, call, create=True), _print_noted)


def open_(
    invocation: Invocation,
    session: Annotated[str, Argument(help="The session's id.")],
    user: User = None,
    subject: Subject = None,
    channel: Channel = None,
    case: Case = None,
) -> None:
    """Give a session its channel and its case."""
    from afterlog.api.sessions import OpenSession

    call = OpenSession.of(session=session, user=user, subject=subject, channel=channel, case=case)
    show(invocation, ask(invocation, call, create=True), _print_noted)


def list_(
    invocation: Invocation,
    user: User = None,
    subject: Subject = None,
    channel: Channel = None,
    case: Case = None,
    now: Now = None,
    known_at: KnownAt = None,
    record: Record = True,
) -> None:
    """List a subject's sessions, with their summaries."""
    from afterlog.api.sessions import ListSessions

    call = ListSessions.of(
        user=user,
        subject=subject,
        channel=channel,
        case=case,
        now=now,
        known_at=known_at,
        record=record,
    )
    show(invocation, ask(invocation, call), _print_sessions)


def timeline(
    invocation: Invocation,
    user: User = None,
    subject: Subject = None,
    session: Annotated[str | None, Option(metavar="ID", help="Only this one.")] = None,
    known_at: KnownAt = None,
    record: Record = True,
) -> None:
    """Show how intents, state and tasks have changed."""
    from afterlog.api.sessions import Timeline

    call = Timeline.of(
        user=user, subject=subject, session=session, known_at=known_at, record=record
    )
    show(invocation, ask(invocation, call), _print_changes)


def update_task(
    invocation: Invocation,
    goal: Annotated[str | None, Argument(help="A new goal begins a new task.")] = None,
    user: User = None,
    subject: Subject = None,
    session: Session = None,
    done: Steps = None,
    pending: Steps = None,
    constraint: Steps = None,
    drop: Steps = None,
    status: Annotated[str | None, Option(help="open, done or abandoned.")] = None,
    task: Annotated[str | None, Option(metavar="ID", help="If not the current one.")] = None,
) -> None:
    """Add to a session's open task."""
    from afterlog.api.sessions import UpdateTask

    steps = {"done": done, "pending": pending, "constraints": constraint, "drop": drop}
    call = UpdateTask.of(
        goal=goal,
        user=user,
        subject=subject,
        session=session,
        status=status,
        task=task,
        **{name: texts or [] for name, texts in steps.items()},
    )
    show(invocation, ask(invocation, call, create=True), _print_noted)


def checkpoint(
    invocation: Invocation,
    checkpoint: Checkpoint,
    user: User = None,
    subject: Subject = None,
    session: Session = None,
) -> None:
    """Name a session's present state and task, to resume from."""
    from afterlog.api.sessions import SaveCheckpoint

    call = SaveCheckpoint.of(checkpoint=checkpoint, user=user, subject=subject, session=session)
    show(invocation, ask(invocation, call), _print_noted)


def resume(
    invocation: Invocation,
    checkpoint: Checkpoint,
    user: User = None,
    subject: Subject = None,
    session: Annotated[str | None, Option(metavar="ID", help="By default its own.")] = None,
) -> None:
    """Put a checkpoint back."""
    from afterlog.api.sessions import Resume

    call = Resume.of(checkpoint=checkpoint, user=user, subject=subject, session=session)
    show(invocation, ask(invocation, call), _print_noted)


def end(
    invocation: Invocation,
    session: Annotated[str, Argument(help="The session's id.")],
    user: User = None,
    subject: Subject = None,
) -> None:
    """End a session. Its entities and open tasks carry over."""
    from afterlog.api.sessions import EndSession

    call = EndSession.of(session=session, user=user, subject=subject)
    show(invocation, ask(invocation, call), _print_noted)


def _print_working_memory(memory: "WorkingMemory") -> None:
    rows = [
        ("session", f"{memory.session} ({memory.status or 'empty'})"),
        *((name, getattr(memory, name)) for name in ("channel", "case") if getattr(memory, name)),
        *(("handover", f"to {each.to}: {each.reason}") for each in memory.handovers),
        *(("authorised", each.value) for each in memory.authorisations),
        *(("intent", f'{intent.name}: "{intent.phrase}"') for intent in memory.intents),
        *(("entity", f"{entity.type}: {entity.value}") for entity in memory.entities),
        *(("state", f"{name}: {_json(value)}") for name, value in memory.state.items()),
        *(("task", f"{t.goal} ({t.status}), pending: {_json(t.pending)}") for t in memory.tasks),
        *(("checkpoint", name) for name in memory.checkpoints),
        *((turn.role, str(turn.content or "")) for turn in memory.turns),
    ]
    print_table(("What", "Value"), rows, prose="Value")
    note_served(memory)


def _print_sessions(found: "Listing[SessionInfo]") -> None:
    rows = [
        (
            s.id,
            s.channel or "",
            s.case or "",
            s.status,
            moment(s.started_at),
            str(s.turns),
            s.summary,
        )
        for s in found.items
    ]
    heads = "Session", "Channel", "Case", "Status", "Began", "Turns", "Summary"
    print_table(heads, rows, prose="Summary")
    note_served(found)


def _print_changes(found: "Listing[Change]") -> None:
    rows = [(moment(c.at), c.session, c.kind, _json(c.details)) for c in found.items]
    print_table(("At", "Session", "Change", "Details"), rows, prose="Details")
    note_served(found)


def _print_noted(noted: "Noted") -> None:
    say(noted.id)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


GROUPS = {"sessions": "Sessions, their tasks and checkpoints, and a subject's timeline."}
COMMANDS = {
    "working-memory": working_memory,
    "set-state": set_state,
    "sessions open": open_,
    "sessions list": list_,
    "sessions timeline": timeline,
    "sessions update-task": update_task,
    "sessions checkpoint": checkpoint,
    "sessions resume": resume,
    "sessions end": end,
}
