"""Hands each call to the service that answers it."""

from contextlib import AsyncExitStack
from typing import cast

from afterlog.services.api.base import Call, R
from afterlog.services.api.messages import Add, Import
from afterlog.services.caller import Caller
from afterlog.services.facts import fact_handlers
from afterlog.services.handlers import Handlers
from afterlog.services.ingest import Ingest
from afterlog.services.oversight import oversight_handlers
from afterlog.services.retrieval.handlers import retrieval_handlers
from afterlog.services.retrieval.reads import Reads
from afterlog.services.runtime import Runtime


class Service:
    def __init__(self, runtime: Runtime, resources: AsyncExitStack) -> None:
        self.runtime = runtime
        self._resources = resources
        reads = Reads(runtime)
        ingest = Ingest(runtime)
        self.handlers: Handlers = {
            Add: ingest.add,
            Import: ingest.import_lines,
            **retrieval_handlers(reads),
            **fact_handlers(reads),
            **oversight_handlers(reads),
        }

    async def call(self, call: Call[R], caller: Caller) -> R:
        return cast(R, await self.handlers[type(call)](call, caller))

    async def close(self) -> None:
        await self._resources.aclose()


class LocalBackend:
    """A service in this process, with the rights of whoever can open its stores."""

    def __init__(self, service: Service, caller: Caller) -> None:
        self.service = service
        self._caller = caller

    async def call(self, call: Call[R]) -> R:
        return await self.service.call(call, self._caller)

    async def close(self) -> None:
        await self.service.close()
