"""The calls that write to working memory."""

from typing import Any

from afterlog.api import sessions as calls
from afterlog.api.ids import implicit_session
from afterlog.api.validation import MAX_VALUE_BYTES, check_json
from afterlog.errors import LimitExceededError, NotFoundError
from afterlog.projections.sessions import Sessions
from afterlog.projections.text.tokens import token_counter
from afterlog.services.core.dispatch import Caller
from afterlog.services.core.idempotency import append_once
from afterlog.services.masking import mask_json
from afterlog.services.views.compression import MAX_TASK_TOKENS
from afterlog.services.views.link_groups import closings
from afterlog.services.views.reads import Reads
from afterlog.services.views.view import View
from afterlog.streams.events import sessions as notes

_TASK_TEXTS = {"goal", "done", "pending", "constraints", "drop"}
_TOKENS_A_STEP = 2
_TOKENS_OF_LABELS = 25


class SessionWriter:
    def __init__(self, reads: Reads) -> None:
        self._reads = reads
        self._runtime = reads.runtime

    async def open(self, call: calls.OpenSession, caller: Caller) -> calls.Noted:
        header = self._header(call, caller)
        return await self._append(
            notes.SessionOpened(**header, channel=call.channel, case=call.case), call
        )

    async def set_state(self, call: calls.SetState, caller: Caller) -> calls.Noted:
        check_json(call.values, "values", MAX_VALUE_BYTES)
        note = notes.StateSet(
            **self._header(call, caller),
            values=self._masked(
                {k: value for k, value in call.values.items() if value is not None}
            ),
            unset=[name for name, value in call.values.items() if value is None],
            for_run=call.for_run,
        )
        return await self._append(note, call)

    async def update_task(self, call: calls.UpdateTask, caller: Caller) -> calls.Noted:
        view = await self._view(call, caller)
        written = next((row.event for row in view.notes if row.id == call.note_id), None)
        if isinstance(written, notes.TaskUpdated):
            return calls.Noted(id=written.task, session=written.session)
        header, texts = self._header(call, caller), call.model_dump(include=_TASK_TEXTS)
        note = notes.TaskUpdated(**header, **self._masked(texts), task="", status=call.status)
        note = note.model_copy(update={"task": call.task or _task_meant(note, view.working)})
        _check_size(note, view.working)
        await self._append(note, call)
        return calls.Noted(id=note.task, session=note.session)

    async def checkpoint(self, call: calls.SaveCheckpoint, caller: Caller) -> calls.Noted:
        header = self._header(call, caller)
        return await self._append(notes.CheckpointSaved(**header, name=call.checkpoint), call)

    async def resume(self, call: calls.Resume, caller: Caller) -> calls.Noted:
        saved = (await self._view(call, caller)).working.checkpoint(call.checkpoint)
        if saved is None:
            raise NotFoundError(f"{call.whose} has no checkpoint named {call.checkpoint!r}.")
        header = self._header(call, caller) | {"session": call.session or saved.source.session}
        note = notes.CheckpointResumed(**header, checkpoint=saved.source.id)
        return await self._append(note, call)

    async def end(self, call: calls.EndSession, caller: Caller) -> calls.Noted:
        note = notes.SessionEnded(**self._header(call, caller))
        link_group = await self._reads.link_group(call.whose, caller)
        if note.session not in link_group.view.working.by_id:
            raise NotFoundError(f"{call.whose} has no session {note.session!r}.")
        await append_once(self._runtime, [note, *closings(note, link_group)], call.write_id)
        return calls.Noted(id=note.id, session=note.session)

    def _header(self, call: calls.SessionWrite, caller: Caller) -> dict[str, Any]:
        at = call.at or self._runtime.clock.now()
        return {
            "tenant": caller.tenant,
            "subject": call.whose,
            "session": call.session or implicit_session(at),
            "actor": caller.actor(call.actor),
            "id": call.note_id,
            "at": at,
        }

    def _masked(self, values: dict[str, Any]) -> dict[str, Any]:
        return mask_json(values) if self._runtime.settings.mask_secrets else values

    async def _append(self, note: notes.SessionNote, call: calls.SessionWrite) -> calls.Noted:
        await append_once(self._runtime, [note], call.write_id)
        return calls.Noted(id=note.id, session=note.session)

    async def _view(self, call: calls.SessionWrite, caller: Caller) -> View:
        return (await self._reads.link_group(call.whose, caller)).view


def _task_meant(note: notes.TaskUpdated, working: Sessions) -> str:
    """The open task with that goal, or without one the current task, or else a new one."""
    tasks = [task for task in reversed(working.tasks_of(note.session)) if task.status == "open"]
    for task in tasks:
        if note.goal is None or task.goal is None or task.goal.text == note.goal:
            return task.id
    if not (note.goal or note.done or note.pending or note.constraints):
        raise NotFoundError("There is no open task. Begin one by giving a goal.")
    return note.id


def _check_size(note: notes.TaskUpdated, working: Sessions) -> None:
    """Finished steps can be folded away on reading. The rest has to fit."""
    task = working.tasks.get(note.task)
    gone = {*note.done, *note.drop}
    kept = [step.text for step in (*task.pending, *task.constraints)] if task else []
    goal = note.goal or (task.goal.text if task and task.goal else "")
    texts = {goal, *({*kept, *note.pending, *note.constraints} - gone)}
    size = _TOKENS_OF_LABELS + sum(token_counter()(text) + _TOKENS_A_STEP for text in texts)
    if size > MAX_TASK_TOKENS and (note.goal or note.pending or note.constraints):
        raise LimitExceededError(
            f"The task's goal, pending steps and constraints would take {size:,} tokens, over the "
            f"limit of {MAX_TASK_TOKENS:,}. Shorten them, or drop some."
        )
