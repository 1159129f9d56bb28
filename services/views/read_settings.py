"""What a tenant has set for all its reads: the default includes, and required receipts."""

from collections import defaultdict
from datetime import datetime

from afterlog.api.admin import GetDefaultIncludes, Includes, SetDefaultIncludes
from afterlog.api.audit import AuditPolicy, GetAuditPolicy, RequireReceipts
from afterlog.services.core.dispatch import Caller, stamp
from afterlog.services.core.runtime import Runtime
from afterlog.streams.control.events import (
    ControlEvent,
    DefaultIncludeAdded,
    DefaultIncludesSet,
    ReceiptsRequiredSet,
)
from afterlog.streams.events import Actor

_INCLUDED_BY_PUBLISHING = ("shared:policies", "shared:lessons")


class DefaultIncludes:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._changes: dict[str, list[tuple[datetime, list[str]]]] = defaultdict(list)
        self._set_by_an_admin: set[str] = set()
        runtime.control.fold_into(self)

    def apply(self, event: ControlEvent) -> None:
        if isinstance(event, DefaultIncludesSet):
            self._changes[event.tenant].append((event.at, event.subjects))
            self._set_by_an_admin.add(event.tenant)
        elif isinstance(event, DefaultIncludeAdded) and self._lacks(event.tenant, event.subject):
            self._changes[event.tenant].append((event.at, [*self.of(event.tenant), event.subject]))

    def of(self, tenant: str, known_at: datetime | None = None) -> list[str]:
        changes = reversed(self._changes.get(tenant, []))
        return next((subjects for at, subjects in changes if not known_at or at <= known_at), [])

    async def publish(self, tenant: str, subject: str, at: datetime, actor: Actor) -> None:
        """Lets a policy or a lesson reach every agent. A retry after a crash must call it too."""
        control = self._runtime.control
        await control.refresh()
        if subject in _INCLUDED_BY_PUBLISHING and self._lacks(tenant, subject):
            event = DefaultIncludeAdded(at=at, actor=actor, tenant=tenant, subject=subject)
            await control.append(event)

    async def get(self, call: GetDefaultIncludes, caller: Caller) -> Includes:
        await self._runtime.control.refresh()
        return Includes(subjects=self.of(caller.tenant))

    async def set(self, call: SetDefaultIncludes, caller: Caller) -> Includes:
        event = DefaultIncludesSet(
            at=self._runtime.clock.now(),
            actor=caller.actor(call.actor),
            tenant=caller.tenant,
            subjects=list(dict.fromkeys(call.subjects)),
        )
        await self._runtime.control.append(event)
        return Includes(subjects=event.subjects)

    def _lacks(self, tenant: str, subject: str) -> bool:
        return tenant not in self._set_by_an_admin and subject not in self.of(tenant)


class RequiredReceipts:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._required: dict[str, bool] = {}
        runtime.control.fold_into(self)

    def apply(self, event: ControlEvent) -> None:
        if isinstance(event, ReceiptsRequiredSet):
            self._required[event.tenant] = event.required

    def of(self, caller: Caller) -> bool:
        """Other keys may always do without, since `audit.actions` lists their reads."""
        serves_an_agent = caller.role == "agent" or caller.subject is not None
        return serves_an_agent and self._required.get(caller.tenant, False)

    async def get(self, call: GetAuditPolicy, caller: Caller) -> AuditPolicy:
        await self._runtime.control.refresh()
        return AuditPolicy(receipts_required=self._required.get(caller.tenant, False))

    async def set(self, call: RequireReceipts, caller: Caller) -> AuditPolicy:
        own = stamp(self._runtime, call, caller)
        event = ReceiptsRequiredSet(**own, tenant=caller.tenant, required=call.required)
        await self._runtime.control.append(event)
        return AuditPolicy(receipts_required=call.required)
