"""Whose a run is, and how to find what it stored when no run is there to say.

What a run stores is kept with its user, so that erasing the user erases it. LangGraph also asks
for a thread or an item by its name alone, so a pointer to the user is kept under that name. A
pointer must not outlive an erasure with the user's id in it. It is therefore a receipt: replaying
one names its subject for as long as there is such a subject.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from afterlog import AsyncMemory, Document, Draft
from afterlog.api.ids import new_id
from afterlog.errors import NotFoundError, UnavailableError

_RENEW_AFTER = timedelta(hours=1)
"""Retention erases a document that goes unwritten, however busy the thread that it points to."""


def user_of(config: Mapping[str, Any] | None, context: object = None) -> str | None:
    """The `user_id` of the run's context, `configurable` or `metadata`, or else who signed in."""
    config = config or {}
    configured = config.get("configurable") or {}
    context = context or getattr(configured.get("__pregel_runtime"), "context", None)
    for holder in (context, configured, config.get("metadata")):
        user = (
            holder.get("user_id")
            if isinstance(holder, Mapping)
            else getattr(holder, "user_id", None)
        )
        if user not in (None, ""):
            return str(user)
    # LangGraph's server sets it. It comes last, since it may be an agent who acts for a customer.
    signed_in = configured.get("langgraph_auth_user_id")
    return None if signed_in in (None, "") else str(signed_in)


@dataclass(frozen=True, slots=True)
class Pointers:
    """Those under one prefix of one subject that is nobody's."""

    memory: AsyncMemory
    subject: str
    prefix: str

    async def owners(self) -> list[str]:
        documents, found = self.memory.documents, []
        for pointer in await documents.list(self.prefix, subject=self.subject, record=False):
            with suppress(NotFoundError):
                found.append((await self.memory.replay(pointer.value)).subject)
        return list(dict.fromkeys(found))

    async def point_to(self, owner: str, mark: Document | None) -> str:
        """Gives the pointer's key, for the mark that the owner keeps of it."""
        key: str = mark.value["pointer"] if mark else f"{self.prefix}/{new_id()}"
        receipt = (await self.memory.documents.get([], subject=owner)).receipt
        if receipt is None:
            raise UnavailableError("The log took no receipt. Try again shortly.")
        pointer = Draft(key=key, value=receipt, mask=False)
        await self.memory.documents.put([pointer], subject=self.subject)
        return key


def is_fresh(mark: Document | None) -> bool:
    return mark is not None and datetime.now(UTC) - mark.updated_at < _RENEW_AFTER
