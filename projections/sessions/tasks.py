"""The task tracker. A task belongs to the subject, so it outlives the session that began it."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from afterlog.projections.rows import NoteRow
from afterlog.streams.events.sessions import TaskStatus, TaskUpdated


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
