"""Memory and AsyncMemory. Their methods are in `afterlog.calls`, by topic."""

import asyncio
import copy
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from afterlog import engine
from afterlog.api.base import Actor, Backend
from afterlog.api.ids import Id
from afterlog.api.validation import invalid_input
from afterlog.calls.admin import Admin, AsyncAdmin
from afterlog.calls.audit import AsyncAuditing, Auditing
from afterlog.calls.base import explains_keywords
from afterlog.calls.changes import AsyncFollowing, Following
from afterlog.calls.documents import AsyncDocuments, Documents
from afterlog.calls.erasure import AsyncErasing, Erasing
from afterlog.calls.facts import AsyncFactCalls, FactCalls
from afterlog.calls.links import AsyncLinking, Linking
from afterlog.calls.messages import AsyncMessages, Messages
from afterlog.calls.operations import AsyncOperations, Operations
from afterlog.calls.overview import AsyncOverviewing, Overviewing
from afterlog.calls.policies import AsyncPolicyCalls, PolicyCalls
from afterlog.calls.recall import AsyncRecall, Recall
from afterlog.calls.tenant_wide import AsyncTenantWideCalls, TenantWideCalls
from afterlog.client.connection import BackendThread, Connection
from afterlog.client.settings import ClientSettings, client_settings, name_only_a_server

Target = str | PathLike[str] | None


class _Tenant(BaseModel):
    tenant: Id


class AsyncMemory(
    AsyncErasing,
    AsyncAuditing,
    AsyncMessages,
    AsyncRecall,
    AsyncFactCalls,
    AsyncFollowing,
    AsyncOverviewing,
    AsyncLinking,
    AsyncPolicyCalls,
    AsyncTenantWideCalls,
    AsyncOperations,
):
    """Memory for agents. It starts to open at once, and may be used from any event loop.

    `target` is a server's URL, or the folder of an embedded store, which is created if need be.
    `config` names a TOML file, and any other keyword is a setting, such as `api_key`.
    """

    def __init__(
        self, target: Target = None, *, config: Path | str | None = None, **settings: Any
    ) -> None:
        super().__init__(_connect(target, config, settings), Actor())

    @property
    def admin(self) -> AsyncAdmin:
        """Tenants, API keys and the quarantine."""
        return AsyncAdmin(self._connection, self._actor)

    @property
    def documents(self) -> AsyncDocuments:
        """Keyed JSON that is kept with a subject, and erased with it."""
        return AsyncDocuments(self._connection, self._actor)

    def using(
        self,
        *,
        agent: str | None = None,
        version: str | None = None,
        human: bool | None = None,
        trace: str | None = None,
        tenant: str | None = None,
    ) -> Self:
        """A handle on the same store, whose writes and reads are logged as this actor's.

        It costs next to nothing, so make one for each request. Closing it closes the store.
        With `tenant` it acts for another tenant, which an API key may not.
        """
        given = {"agent": agent, "version": version, "human": human, "trace": trace}
        changes = {name: value for name, value in given.items() if value is not None}
        handle = copy.copy(self)
        try:
            handle._actor = Actor.model_validate(self._actor.model_dump() | changes)
            if tenant is not None:
                handle._connection = Connection(
                    self._connection.thread, _Tenant(tenant=tenant).tenant
                )
        except ValidationError as error:
            raise invalid_input(error) from None
        return handle

    async def close(self) -> None:
        await asyncio.to_thread(self._connection.thread.close)

    async def __aenter__(self) -> Self:
        try:
            await self._connection.thread.opened()
        except BaseException:
            await self.close()
            raise
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()


class Memory(
    Erasing,
    Auditing,
    Messages,
    Recall,
    FactCalls,
    Following,
    Overviewing,
    Linking,
    PolicyCalls,
    TenantWideCalls,
    Operations,
):
    """AsyncMemory's blocking face, with the same arguments and methods.

    It is safe to share between threads, and to call inside a running event loop.
    """

    def __init__(
        self, target: Target = None, *, config: Path | str | None = None, **settings: Any
    ) -> None:
        self.aio = AsyncMemory(target, config=config, **settings)
        """The same store, to await."""
        super().__init__(self.aio)
        try:
            self.aio._connection.thread.run(self.aio._connection.thread.opened())
        except BaseException:
            self.close()
            raise

    @property
    def admin(self) -> Admin:
        """Tenants, API keys and the quarantine."""
        return Admin(self.aio.admin)

    @property
    def documents(self) -> Documents:
        """Keyed JSON that is kept with a subject, and erased with it."""
        return Documents(self.aio.documents)

    @explains_keywords
    def using(
        self,
        *,
        agent: str | None = None,
        version: str | None = None,
        human: bool | None = None,
        trace: str | None = None,
        tenant: str | None = None,
    ) -> Self:
        """A handle on the same store, whose writes and reads are logged as this actor's."""
        handle = copy.copy(self)
        handle._calls = handle.aio = self.aio.using(
            agent=agent, version=version, human=human, trace=trace, tenant=tenant
        )
        return handle

    def close(self) -> None:
        self.aio._connection.thread.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _connect(target: Target, config: Path | str | None, settings: dict[str, Any]) -> Connection:
    if target is not None:
        settings["url" if isinstance(target, str) and "://" in target else "data"] = target
    given = {name: value for name, value in settings.items() if value is not None}
    load = client_settings if name_only_a_server(config, given) else engine.load_settings
    return Connection(BackendThread(partial(_open, load(config, given))))


async def _open(settings: ClientSettings) -> Backend:
    if not settings.url:
        return await engine.open_store(settings)
    from afterlog.client.remote import RemoteBackend

    return RemoteBackend(settings, _mask)


def _mask(query: str) -> str:
    """It is slow to load, and needed only where spans capture content."""
    from afterlog.services.masking import mask_text

    return mask_text(query)
