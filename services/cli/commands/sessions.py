"""Working memory: `working-memory`, `set-state` and the `sessions` group."""

import json
from typing import Annotated, Any

from typer import Argument

from afterlog.api.base import Listing
from afterlog.api.sessions import (
    Change,
    EndSession,
    ListSessions,
    Noted,
    OpenSession,
    ReadWorkingMemory,
    Resume,
    SaveCheckpoint,
    SessionInfo,
    SetState,
    Timeline,
    UpdateTask,
    WorkingMemory,
)
from afterlog.services.cli.commands.declaring import command, prints
from afterlog.services.cli.options import (
    Invocation,
    ask,
    json_option,
)
from afterlog.services.cli.output import moment, note_served, print_table, say, show


@command("set-state", SetState)
def set_state(
    invocation: Invocation,
    values: Annotated[str, Argument(help='A JSON object, as in {"verified": true}.')],
    **arguments: Any,
) -> None:
    call = SetState.of(values=json_option("VALUES", values), **arguments)
    show(invocation, ask(invocation, call, create=True), _print_noted)


@prints("working-memory", ReadWorkingMemory)
def _print_working_memory(memory: WorkingMemory) -> None:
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


@prints("sessions list", ListSessions)
def _print_sessions(found: Listing[SessionInfo]) -> None:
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


@prints("sessions timeline", Timeline)
def _print_changes(found: Listing[Change]) -> None:
    rows = [(moment(c.at), c.session, c.kind, _json(c.details)) for c in found.items]
    print_table(("At", "Session", "Change", "Details"), rows, prose="Details")
    note_served(found)


@prints("sessions end", EndSession)
@prints("sessions resume", Resume)
@prints("sessions checkpoint", SaveCheckpoint)
@prints("sessions update-task", UpdateTask, create=True, constraints="--constraint")
@prints("sessions open", OpenSession, create=True)
def _print_noted(noted: Noted) -> None:
    say(noted.id)


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
