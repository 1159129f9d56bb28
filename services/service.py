"""Hands each call to the service that answers it."""

from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from typing import Any, cast

from afterlog.services.access.admin import admin_handlers
from afterlog.services.access.directory import Directory
from afterlog.services.access.policy import authorize
from afterlog.services.api.base import Call, R
from afterlog.services.api.messages import Add, Import
from afterlog.services.caller import Caller
from afterlog.services.facts import fact_handlers
from afterlog.services.handlers import Handlers
from afterlog.services.ingest import Ingest
from afterlog.services.oversight import oversight_handlers
from afterlog.services.quarantine import quarantine_handlers
from afterlog.services.retrieval.handlers import retrieval_handlers
from afterlog.services.retrieval.reads import Reads
from afterlog.services.runtime import Runtime

Witness = Callable[[Call[Any], Caller], Awaitable[None]]


class Service:
    def __init__(self, runtime: Runtime, resources: AsyncExitStack) -> None:
        self.runtime = runtime
        self._resources = resources
        self.directory = runtime.control.fold_into(Directory())
        reads = Reads(runtime)
        ingest = Ingest(runtime)
        self.handlers: Handlers = {
            Add: ingest.add,
            Import: ingest.import_lines,
            **retrieval_handlers(reads),
            **fact_handlers(reads),
            **oversight_handlers(reads),
            **admin_handlers(runtime, self.directory),
            **quarantine_handlers(runtime),
        }
        self.witnesses: list[Witness] = []
        """Each is told of every permitted call before it runs, and stops it by failing."""

    async def call(self, call: Call[R], caller: Caller) -> R:
        """Every way in leads here."""
        authorize(call, caller, self.runtime.journal.secret)
        for witness in self.witnesses:
            await witness(call, caller)
        return cast(R, await self.handlers[type(call)](call, caller))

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
