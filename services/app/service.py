"""Hands each call to the service that answers it."""

from contextlib import AsyncExitStack
from functools import partial
from typing import cast

from afterlog.api.base import Call, R
from afterlog.api.messages import Add, Import
from afterlog.api.operations import Status, Sync
from afterlog.api.recall import GetOverview
from afterlog.client.tracing import traced
from afterlog.services.admin.monitoring import Meter, monitor_handlers
from afterlog.services.admin.operations import Operations
from afterlog.services.admin.quarantine import quarantine_handlers
from afterlog.services.admin.reprocessing.generations import generation_handlers
from afterlog.services.core.authorization import authorize
from afterlog.services.core.dispatch import Caller, Handlers
from afterlog.services.core.runtime import Runtime
from afterlog.services.features.changes import feed_handlers
from afterlog.services.features.documents import document_handlers
from afterlog.services.features.enrichment import enrichment_handlers
from afterlog.services.features.facts import fact_handlers
from afterlog.services.features.links.linking import link_handlers
from afterlog.services.features.policies.handlers import policy_handlers
from afterlog.services.features.tenant_wide.handlers import tenant_wide_handlers
from afterlog.services.governance.access.api_keys import Directory, admin_handlers
from afterlog.services.governance.audit.actions import log_action
from afterlog.services.governance.audit.calls import audit_handlers
from afterlog.services.governance.erasure.calls import erasure_handlers
from afterlog.services.governance.sensitive_data import guard, sensitive_handlers
from afterlog.services.ingest.add import Ingest
from afterlog.services.masking import mask_text
from afterlog.services.retrieval.calls import overview, retrieval_handlers
from afterlog.services.views.reads import Reads


class Service:
    def __init__(self, runtime: Runtime, resources: AsyncExitStack) -> None:
        self.runtime = runtime
        self._resources = resources
        self.directory = runtime.control.fold_into(Directory())
        self._meter = Meter(runtime.clock)
        self._reads = reads = Reads(runtime)
        ingest, operations = Ingest(runtime), Operations(runtime)
        self.handlers: Handlers = {
            Add: ingest.add,
            Import: ingest.import_lines,
            **retrieval_handlers(reads),
            GetOverview: partial(overview, reads),
            **fact_handlers(reads),
            **document_handlers(reads),
            **link_handlers(reads),
            **policy_handlers(reads),
            **sensitive_handlers(reads),
            **enrichment_handlers(runtime),
            **tenant_wide_handlers(reads),
            Sync: operations.sync,
            Status: operations.status,
            **monitor_handlers(runtime, self._meter),
            **audit_handlers(reads),
            **erasure_handlers(reads),
            **generation_handlers(reads, resources),
            **admin_handlers(runtime, self.directory),
            **feed_handlers(reads),
            **quarantine_handlers(runtime),
        }

    async def call(self, call: Call[R], caller: Caller) -> R:
        """Every way in leads here."""
        return await traced(
            call,
            lambda call: self._meter.measure(call, caller.tenant, self._answer(call, caller)),
            mask_text,
        )

    async def _answer(self, call: Call[R], caller: Caller) -> R:
        authorize(call, caller, self.runtime.journal.secret)
        await log_action(self.runtime, call, caller)
        result = cast(R, await self.handlers[type(call)](call, caller))
        return await guard(self._reads, call, caller, result)

    async def close(self) -> None:
        await self._resources.aclose()


class LocalBackend:
    """A service in this process, with the rights of whoever can open its stores."""

    def __init__(self, service: Service, caller: Caller) -> None:
        self.service = service
        self._caller = caller

    async def call(self, call: Call[R], tenant: str | None = None) -> R:
        return await self.service.call(call, Caller(tenant) if tenant else self._caller)

    async def close(self) -> None:
        await self.service.close()
