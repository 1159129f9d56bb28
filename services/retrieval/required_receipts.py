"""Which tenants require receipts, as the control log has it."""

from afterlog.services.api.audit import AuditPolicy, GetAuditPolicy, RequireReceipts
from afterlog.services.caller import Caller
from afterlog.services.runtime import Runtime
from afterlog.services.stamps import stamp
from afterlog.streams.control.events import ControlEvent
from afterlog.streams.control.events.audit import ReceiptsRequiredSet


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
