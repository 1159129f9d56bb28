"""Each tenant's default includes, as the control log has them."""

from collections import defaultdict
from datetime import datetime

from afterlog.services.api.includes import GetDefaultIncludes, Includes, SetDefaultIncludes
from afterlog.services.caller import Caller
from afterlog.services.runtime import Runtime
from afterlog.streams.control.events import ControlEvent
from afterlog.streams.control.events.includes import DefaultIncludesSet


class DefaultIncludes:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._changes: dict[str, list[DefaultIncludesSet]] = defaultdict(list)
        runtime.control.fold_into(self)

    def apply(self, event: ControlEvent) -> None:
        if isinstance(event, DefaultIncludesSet):
            self._changes[event.tenant].append(event)

    def of(self, tenant: str, known_at: datetime | None = None) -> list[str]:
        changes = reversed(self._changes.get(tenant, []))
        return next((c.subjects for c in changes if known_at is None or c.at <= known_at), [])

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
