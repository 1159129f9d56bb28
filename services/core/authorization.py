"""The one place that decides what a caller may do. What it does not allow is refused.

Tenants need no rule here: a call cannot name one, and its handler takes the caller's.
"""

from typing import Any

from afterlog.api.admin import Whoami
from afterlog.api.base import Access, Call, Including
from afterlog.api.operations import Sync
from afterlog.errors import ForbiddenError
from afterlog.services.core.dispatch import Caller
from afterlog.streams.crypto.ciphers import StoreSecret
from afterlog.streams.events.receipts import parse_receipt

GRANTS = {
    "agent": {Access.READ, Access.WRITE},
    "auditor": {Access.READ, Access.AUDIT},
    "admin": {Access.READ, Access.WRITE, Access.AUDIT, Access.ADMINISTER},
    "operator": set(Access),
}
OPEN_TO_EVERY_KEY = (Whoami, Sync)
"""They touch nobody's memory. Any other call that names no subject is taken to touch all."""


def authorize(call: Call[Any], caller: Caller, secret: StoreSecret) -> None:
    if call.grant and caller.holds(call.grant) and not caller.subject:
        return
    if call.access not in GRANTS[caller.role]:
        able = " or ".join(role for role, granted in GRANTS.items() if call.access in granted)
        also = f", and so may a key with the grant {call.grant}" if call.grant else ""
        raise ForbiddenError(f"An {caller.role} key may not call {call.name}. An {able} may{also}.")
    if isinstance(call, OPEN_TO_EVERY_KEY) or not (caller.role == "agent" or caller.subject):
        return
    subjects = call.named_subjects()
    if not subjects and not call.named_receipts():
        raise ForbiddenError(f"This key may call {call.name} only for a subject: name one.")
    shared = {subject for subject in subjects if subject.startswith("shared:")}
    if call.access is Access.WRITE and not shared.isdisjoint(_written_to(call)):
        raise ForbiddenError("Only an admin key may write to a shared: subject.")
    if caller.subject:
        own_hash = secret.subject_hash(caller.tenant, caller.subject)
        reads_shared = call.access in (Access.READ, Access.WRITE)
        allowed = {caller.subject} | (shared if reads_shared else set())
        if subjects - allowed or any(
            parse_receipt(r)[0] != own_hash for r in call.named_receipts()
        ):
            raise ForbiddenError("This key is bound to one subject, and the call names another.")


def _written_to(call: Call[Any]) -> set[str]:
    """What a write includes, as a handover does in its brief, is only read."""
    own = call.model_copy(update={"include": []}) if isinstance(call, Including) else call
    return own.named_subjects()


def require_operator(caller: Caller) -> None:
    """For what is about the whole store and is not a call: its backup, and its metrics."""
    if Access.OPERATE not in GRANTS[caller.role]:
        raise ForbiddenError(f"An {caller.role} key may not see the whole store. An operator may.")
