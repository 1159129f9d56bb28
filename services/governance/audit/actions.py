"""Logs each call that takes more than an agent's rights, before it runs, and lists them."""

from functools import partial
from typing import Any

from afterlog.api.admin import Whoami
from afterlog.api.audit import Action, ActionList, ListActions
from afterlog.api.base import Access, Call
from afterlog.api.generations import ListGenerations
from afterlog.api.ids import new_id
from afterlog.api.operations import Status, Sync, TakePulse
from afterlog.api.times import to_micros
from afterlog.projections.stores.clickhouse.queries import audit
from afterlog.services.core.dispatch import Caller, named_subject, stamp
from afterlog.services.core.runtime import Runtime
from afterlog.services.views.receipt_index import page, read_cursor
from afterlog.streams.control.events import BackupStarted, ControlEvent
from afterlog.streams.events.governance import ACTIONS_SUBJECT, ActionTaken
from afterlog.streams.events.receipts import parse_receipt

BACKUP = "admin.backup"

_POLLED = (Status, Sync, Whoami, TakePulse, ListGenerations)
"""They show nobody's memory, and change nothing."""


async def log_action(runtime: Runtime, call: Call[Any], caller: Caller) -> None:
    ordinary = call.access in (Access.READ, Access.WRITE)
    if isinstance(call, _POLLED) or (ordinary and (caller.role == "agent" or not caller.key)):
        return
    secret = runtime.journal.secret
    hashes = {secret.subject_hash(caller.tenant, subject) for subject in call.named_subjects()}
    action = ActionTaken(
        **stamp(runtime, call, caller),
        tenant=caller.tenant,
        subject=ACTIONS_SUBJECT,
        id=new_id("al_a"),
        call=call.name,
        role=caller.role,
        subject_hashes=sorted(hashes | {parse_receipt(r)[0] for r in call.named_receipts()}),
    )
    await runtime.journal.append([action])


class Actions:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._backups: list[BackupStarted] = []
        """They are in the control log, since a backup must work while the projections do not."""
        runtime.control.fold_into(self)

    def apply(self, event: ControlEvent) -> None:
        if isinstance(event, BackupStarted):
            self._backups.append(event)

    async def list(self, call: ListActions, caller: Caller) -> ActionList:
        runtime = self._runtime
        own = runtime.journal.secret.subject_hash(caller.tenant, ACTIONS_SUBJECT)
        query = partial(audit.actions, holder=own, about=named_subject(runtime, call, caller))
        rows, cursor = await page(runtime, call, query)
        await runtime.control.refresh()
        actions = {
            (row.recorded_us, row.id): Action.model_validate(row.event, from_attributes=True)
            for row in rows
        }
        actions |= _backups_for(call, self._backups)
        places = sorted(actions, reverse=True)[: call.limit]
        more = cursor or len(actions) > call.limit
        items = [actions[place] for place in places]
        return ActionList(
            items=[each.model_copy(update={"actor": caller.view_of(each.actor)}) for each in items],
            cursor="_".join(map(str, places[-1])) if more else None,
        )


def _backups_for(call: ListActions, backups: list[BackupStarted]) -> dict[tuple[int, str], Action]:
    """Those from the cursor on. A backup names no subject."""
    return {
        place: Action(call=BACKUP, at=each.at, role="operator", actor=each.actor, subject_hashes=[])
        for each in ([] if call.named_subjects() else backups)
        for place in [(to_micros(each.at), each.id)]
        if call.key in (None, each.actor.key)
        and call.person in (None, each.actor.person)
        and (call.since is None or call.since <= each.at)
        and (call.until is None or each.at < call.until)
        and (call.cursor is None or place < read_cursor(call.cursor))
    }
