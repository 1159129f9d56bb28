"""Logs each call that takes more than an agent's rights, before it runs, and lists them."""

from typing import Any

from afterlog.projections.rows import NoteRow
from afterlog.services.api.admin import Whoami
from afterlog.services.api.audit import Action, ActionList, ListActions
from afterlog.services.api.base import Access, Call
from afterlog.services.api.generations import ListGenerations
from afterlog.services.api.monitor import TakePulse
from afterlog.services.api.operations import Status, Sync
from afterlog.services.audit.paging import Conditions, page
from afterlog.services.caller import Caller
from afterlog.services.retrieval.receipts import parse_receipt
from afterlog.services.runtime import Runtime
from afterlog.services.stamps import named_subject, stamp
from afterlog.streams.events.actions import ACTIONS_SUBJECT, ActionTaken
from afterlog.streams.ids import new_id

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


async def list_actions(runtime: Runtime, call: ListActions, caller: Caller) -> ActionList:
    own = runtime.journal.secret.subject_hash(caller.tenant, ACTIONS_SUBJECT)
    about = "has(JSONExtract(body, 'subject_hashes', 'Array(String)'), {?:String})"
    conditions: Conditions = {
        "subject_hash = {?:String}": own,
        about: named_subject(runtime, call, caller),
    }
    rows, cursor = await page(runtime, NoteRow, call, conditions)
    actions = [Action.model_validate(row.event, from_attributes=True) for row in rows]
    return ActionList(items=actions, cursor=cursor)
