"""Folds a subject's rows into its sessions, tasks, checkpoints and timeline.

It reads no clock. Rows are taken in the log's order, so any prefix gives what was known then,
and it makes no difference how they are batched.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from afterlog.api.sessions import TaskStatus
from afterlog.projections.rows import Episode, NoteRow
from afterlog.projections.sessions.outline import IntentShown, Mention
from afterlog.projections.sessions.session import Session, Variable
from afterlog.streams.events import sessions as notes
from afterlog.streams.events.sessions import TaskUpdated

# The task tracker. A task belongs to the subject, so it outlives the session that began it.


class Step(NamedTuple):
    text: str
    source: NoteRow


@dataclass(frozen=True, slots=True)
class Task:
    id: str
    updated: NoteRow
    status: TaskStatus = "open"
    goal: Step | None = None
    """None if the session that set it has been erased."""
    done: tuple[Step, ...] = ()
    pending: tuple[Step, ...] = ()
    constraints: tuple[Step, ...] = ()

    @property
    def steps(self) -> list[Step]:
        goal = [self.goal] if self.goal else []
        return [*goal, *self.done, *self.pending, *self.constraints]


def updated(task: Task | None, update: TaskUpdated, row: NoteRow) -> Task:
    """A step that is done is no longer pending, and one that is pending again is no longer done."""
    task = task or Task(update.task, row)
    done, dropped = set(update.done), set(update.drop)
    return Task(
        task.id,
        row,
        update.status or task.status,
        Step(update.goal, row) if update.goal else task.goal,
        done=_merged(task.done, update.done, row, dropped | (set(update.pending) - done)),
        pending=_merged(task.pending, update.pending, row, dropped | done),
        constraints=_merged(task.constraints, update.constraints, row, dropped),
    )


def _merged(
    steps: Iterable[Step], added: Iterable[str], row: NoteRow, without: Collection[str]
) -> tuple[Step, ...]:
    merged = {step.text: step for step in steps} | {text: Step(text, row) for text in added}
    return tuple(step for text, step in merged.items() if text not in without)


ChangeKind = Literal[
    "opened", "intent", "state", "task", "checkpoint", "resumed", "handover", "ended"
]


class Change(NamedTuple):
    kind: ChangeKind
    source: Episode | NoteRow
    details: dict[str, Any]


class Checkpoint(NamedTuple):
    name: str
    source: NoteRow
    state: dict[str, Variable]
    mentions: dict[tuple[str, str], Mention]
    intents: list[IntentShown]
    task: Task | None


class Sessions:
    def __init__(self) -> None:
        self.by_id: dict[str, Session] = {}
        self.tasks: dict[str, Task] = {}
        """The one updated last stands last."""
        self.checkpoints: dict[str, Checkpoint] = {}
        """By the id of the event that saved each, in the log's order."""
        self._changes: list[Change] = []
        self._latest_first: list[Session] | None = None
        self._episodes = self._notes = 0

    def catch_up(self, episodes: Sequence[Episode], note_rows: Sequence[NoteRow]) -> None:
        rows: list[Episode | NoteRow] = [*episodes[self._episodes :], *note_rows[self._notes :]]
        self._episodes, self._notes = len(episodes), len(note_rows)
        for row in sorted(rows, key=lambda row: row.seq):
            self._latest_first = None
            if isinstance(row, Episode):
                self._add_episode(row)
            elif isinstance(note := row.event, notes.SessionNote):
                self._add_note(note, row)

    @property
    def latest_first(self) -> list[Session]:
        if self._latest_first is None:
            self._latest_first = sorted(self.by_id.values(), key=lambda s: s.spoken, reverse=True)
        return self._latest_first

    @property
    def latest_id(self) -> str | None:
        return next((session.id for session in self.latest_first), None)

    def before(self, session_id: str | None) -> list[Session]:
        """The other sessions that had begun by this one's last turn, the latest first."""
        own = self.by_id.get(session_id or "")
        if own is None:
            return self.latest_first
        return [s for s in self.latest_first if s is not own and s.first.at_us <= own.last_us]

    def tasks_of(self, session_id: str) -> list[Task]:
        """Its own, and every open one, which carries over. The current one stands last."""
        own = self.by_id[session_id].tasks if session_id in self.by_id else []
        carried = [t for t in self.tasks.values() if t.status == "open" and t.id not in own]
        return sorted([*carried, *(self.tasks[i] for i in own)], key=lambda t: t.status == "open")

    def checkpoint(self, name: str) -> Checkpoint | None:
        return next((c for c in reversed(self.checkpoints.values()) if c.name == name), None)

    def timeline(self) -> list[Change]:
        """In the order in which things happened."""
        changes = [*self._intent_changes(), *self._changes]
        return sorted(changes, key=lambda c: (c.source.at_us, c.source.seq, c.source.n))

    def _intent_changes(self) -> Iterator[Change]:
        for session in self.by_id.values():
            for shown in session.intent_changes:
                if shown.turn.session == session.id:
                    yield Change("intent", shown.turn, {"name": shown.name, "phrase": shown.phrase})

    def _session(self, session_id: str) -> Session:
        if session_id not in self.by_id:
            self.by_id[session_id] = Session(session_id)
        return self.by_id[session_id]

    def _add_episode(self, episode: Episode) -> None:
        if episode.kind != "summary" and episode.session:
            values = self._session(episode.session).add_turn(episode)
            if values:
                self._changes.append(Change("state", episode, {"values": values}))

    def _add_note(self, note: notes.SessionNote, row: NoteRow) -> None:
        session = self._session(note.session)
        if isinstance(note, notes.SessionOpened) and not session.label(note, row):
            return
        session.first_note, session.last_note = session.first_note or row, row
        details = note.model_dump(
            exclude=set(notes.SessionNote.model_fields), exclude_defaults=True
        )
        self._changes.append(Change(self._apply(note, row, session), row, details))

    def _apply(self, note: notes.SessionNote, row: NoteRow, session: Session) -> ChangeKind:
        match note:
            case notes.SessionOpened():
                return "opened"
            case notes.HandedOver():
                session.handovers.append(row)
                return "handover"
            case notes.StateSet():
                session.set_state(note, row)
                return "state"
            case notes.TaskUpdated():
                self._keep(updated(self.tasks.get(note.task), note, row), session)
                return "task"
            case notes.CheckpointSaved():
                self._save(note.name, row, session)
                return "checkpoint"
            case notes.CheckpointResumed():
                if saved := self.checkpoints.get(note.checkpoint):
                    self._resume(saved, row, session)
                return "resumed"
        session.ended, session.ended_us = True, row.at_us
        session.for_run.clear()
        return "ended"

    def _keep(self, task: Task, session: Session) -> None:
        self.tasks.pop(task.id, None)
        self.tasks[task.id] = task
        session.tasks = [*(other for other in session.tasks if other != task.id), task.id]

    def _save(self, name: str, row: NoteRow, session: Session) -> None:
        task = next(reversed(self.tasks_of(session.id)), None)
        self.checkpoints[row.id] = Checkpoint(
            name, row, dict(session.lasting), dict(session.mentions), list(session.intents), task
        )

    def _resume(self, saved: Checkpoint, row: NoteRow, session: Session) -> None:
        session.lasting, session.for_run = dict(saved.state), {}
        session.mentions, session.intents = dict(saved.mentions), list(saved.intents)
        session.ended = False
        if saved.task:
            self._keep(replace(saved.task, updated=row), session)
