"""Hands each call to the service that answers it."""

from contextlib import AsyncExitStack
from functools import partial
from typing import cast

from afterlog.services.access.admin import admin_handlers
from afterlog.services.access.directory import Directory
from afterlog.services.access.policy import authorize
from afterlog.services.api.base import Call, R
from afterlog.services.api.messages import Add, Import
from afterlog.services.api.operations import Status, Sync
from afterlog.services.api.overview import GetOverview
from afterlog.services.audit.actions import log_action
from afterlog.services.audit.handlers import audit_handlers
from afterlog.services.caller import Caller
from afterlog.services.document_store import document_handlers
from afterlog.services.enrichment import enrichment_handlers
from afterlog.services.erasure.handlers import erasure_handlers
from afterlog.services.facts import fact_handlers
from afterlog.services.feeds.changes import feed_handlers
from afterlog.services.handlers import Handlers
from afterlog.services.ingest import Ingest
from afterlog.services.links.handlers import link_handlers
from afterlog.services.monitoring.handlers import monitor_handlers
from afterlog.services.monitoring.meter import Meter
from afterlog.services.operations import Operations
from afterlog.services.policies.handlers import policy_handlers
from afterlog.services.quarantine import quarantine_handlers
from afterlog.services.reprocessing.service import generation_handlers
from afterlog.services.retrieval.handlers import retrieval_handlers
from afterlog.services.retrieval.overview import overview
from afterlog.services.retrieval.reads import Reads
from afterlog.services.runtime import Runtime
from afterlog.services.sensitive.guard import guard
from afterlog.services.sensitive.handlers import sensitive_handlers
from afterlog.services.tenant_wide.handlers import tenant_wide_handlers
from afterlog.services.tracing import traced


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
            call, lambda call: self._meter.measure(call, caller.tenant, self._answer(call, caller))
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
