"""Hands each call to the service that answers it."""

from contextlib import AsyncExitStack, nullcontext
from functools import partial
from typing import cast

from afterlog.api.base import Call, R, Read
from afterlog.client.tracing import traced
from afterlog.errors import ForbiddenError, UnauthorizedError
from afterlog.services.admin.backup.ledger import ErasureLedger
from afterlog.services.admin.dead_letters import QuarantineService
from afterlog.services.admin.monitoring import Meter, check_health, take_pulse
from afterlog.services.admin.operations import Operations
from afterlog.services.admin.reprocessing.generations import BackgroundBuilds, Generations
from afterlog.services.core.authorization import authorize
from afterlog.services.core.dispatch import Caller, handlers_of
from afterlog.services.core.runtime import Runtime
from afterlog.services.features.changes import Feed
from afterlog.services.features.documents.reading import DocumentReader
from afterlog.services.features.documents.writing import DocumentWriter
from afterlog.services.features.enrichment.scheduler import enrich
from afterlog.services.features.facts.business_events import BusinessEvents
from afterlog.services.features.facts.feedback import FeedbackService
from afterlog.services.features.facts.listing import FactListing
from afterlog.services.features.facts.writing import FactWriter
from afterlog.services.features.handover import Handovers
from afterlog.services.features.links import Linker
from afterlog.services.features.policies.lessons import LessonReviews
from afterlog.services.features.policies.publishing import Publishing
from afterlog.services.features.teaching import TeachingService
from afterlog.services.features.tenant_wide.corrections import Corrections
from afterlog.services.features.tenant_wide.customers import list_customers
from afterlog.services.features.tenant_wide.events import tenant_events, tenant_feedback
from afterlog.services.features.tenant_wide.facts import tenant_facts
from afterlog.services.features.tenant_wide.find import find_customers
from afterlog.services.governance.access.api_keys import Directory, KeysAndTenants, whoami
from afterlog.services.governance.audit.actions import Actions, log_action
from afterlog.services.governance.audit.export import Exporter
from afterlog.services.governance.audit.lineage import Knowledge
from afterlog.services.governance.audit.receipts import list_receipts
from afterlog.services.governance.audit.replay import Replayer
from afterlog.services.governance.audit.signed_heads import Heads
from afterlog.services.governance.audit.verify import Verifier
from afterlog.services.governance.erasure.erase import Eraser
from afterlog.services.governance.erasure.holds_and_opt_outs import PrivacySettings
from afterlog.services.governance.erasure.key_rotation import rotate
from afterlog.services.governance.erasure.preview import preview_forget
from afterlog.services.governance.erasure.retention import Retention
from afterlog.services.governance.erasure.shared_copies import Sharing
from afterlog.services.governance.sensitive_data import Classes, guard
from afterlog.services.ingest.add import Ingest
from afterlog.services.masking import mask_text
from afterlog.services.retrieval.context_service import ContextService
from afterlog.services.retrieval.history import HistoryService
from afterlog.services.retrieval.overview import overview
from afterlog.services.retrieval.search import SearchService
from afterlog.services.retrieval.working_memory.binding import Binder
from afterlog.services.retrieval.working_memory.reading import SessionReader
from afterlog.services.retrieval.working_memory.writing import SessionWriter
from afterlog.services.views.reads import Reads


class Service:
    def __init__(self, runtime: Runtime, resources: AsyncExitStack) -> None:
        self.runtime = runtime
        self._resources = resources
        self.directory = runtime.control.fold_into(Directory())
        self._meter = Meter(runtime.clock)
        self._reads = reads = Reads(runtime)
        eraser, heads, builds = Eraser(runtime, reads.views), Heads(runtime), BackgroundBuilds()
        operations = Operations(runtime)
        resources.push_async_callback(builds.close)
        self.handlers = handlers_of(
            Ingest(runtime),
            # Retrieval
            ContextService(reads),
            SearchService(reads),
            HistoryService(reads),
            partial(overview, reads),
            SessionReader(reads),
            SessionWriter(reads),
            Binder(reads),
            reads.default_includes,
            # Features
            FactListing(reads),
            FactWriter(reads),
            BusinessEvents(reads),
            FeedbackService(reads),
            Feed(reads),
            DocumentReader(reads),
            DocumentWriter(reads),
            Linker(reads),
            Handovers(reads),
            Publishing(reads),
            LessonReviews(reads),
            Corrections(reads),
            TeachingService(reads),
            partial(enrich, runtime),
            partial(tenant_facts, reads),
            partial(tenant_events, reads),
            partial(tenant_feedback, reads),
            partial(find_customers, reads),
            partial(list_customers, reads),
            # Audit
            Replayer(reads),
            partial(list_receipts, reads),
            reads.required_receipts,
            Actions(runtime),
            Knowledge(reads),
            heads,
            Verifier(runtime, heads, reads.link_groups),
            Exporter(reads),
            # Erasure
            eraser,
            partial(preview_forget, reads, eraser),
            PrivacySettings(runtime, reads.link_groups, eraser),
            Retention(runtime, eraser),
            ErasureLedger(reads, eraser),
            Sharing(reads),
            partial(rotate, runtime),
            # Access
            whoami,
            KeysAndTenants(runtime, self.directory),
            Classes(reads),
            # Operations
            operations,
            partial(take_pulse, runtime, self._meter, operations),
            partial(check_health, runtime),
            Generations(reads, builds),
            QuarantineService(runtime),
        )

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
        is_read = isinstance(call, Read)
        with self.runtime.right_of_way.live() if is_read else nullcontext():
            result = cast(R, await self.handlers[type(call)](call, caller))
        if is_read:
            self._refuse_if_revoked(caller)
        return await guard(self._reads, call, caller, result)

    def _refuse_if_revoked(self, caller: Caller) -> None:
        """A read has taken in the control log, which the check of its key had no time for."""
        if (key := self.directory.keys.get(caller.key or "")) and key.revoked_at:
            raise UnauthorizedError(f"The API key {key.id} has been revoked.")
        tenant = self.directory.tenants.get(caller.tenant)
        if tenant and caller.role != "operator" and not self.directory.is_active(caller.tenant):
            raise ForbiddenError(f"The tenant {caller.tenant} has been revoked.")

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
