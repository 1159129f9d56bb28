"""Memory and AsyncMemory. Each method takes its arguments and docs from its call, in `api/`."""

import asyncio
import copy
from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from afterlog import engine
from afterlog.api.admin import AdminCalls, IncludeCalls, SensitiveCalls
from afterlog.api.audit import AuditCalls
from afterlog.api.base import Actor, Backend
from afterlog.api.corrections import CorrectionCalls
from afterlog.api.documents import DocumentCalls
from afterlog.api.erasure import Erase, EraseSession, Forget, PreviewForget, PrivacyCalls
from afterlog.api.facts import (
    Confirm,
    Events,
    Facts,
    ReadChanges,
    Record,
    Related,
    Remember,
    Retract,
)
from afterlog.api.feedback import Enrich, GiveFeedback, HandleFeedback, ListFeedback
from afterlog.api.generations import GenerationCalls, Reprocess
from afterlog.api.ids import Id
from afterlog.api.links import Handover, LinkVisitor, ListLinks, ReadBrief, UnlinkVisitor
from afterlog.api.messages import Add, Added, History
from afterlog.api.methods import (
    Awaited,
    Blocking,
    Calls,
    Face,
    Method,
    blocking,
    explains_keywords,
    method,
)
from afterlog.api.operations import MonitorCalls, Rebuild, Status, Sync
from afterlog.api.policies import LessonCalls, PolicyCalls
from afterlog.api.recall import BuildContext, GetOverview, Replay, Search
from afterlog.api.sessions import Bind, ReadWorkingMemory, SessionCalls, SetState
from afterlog.api.teaching import TeachingCalls
from afterlog.api.tenant_wide import TenantCalls
from afterlog.api.validation import invalid_input
from afterlog.client.adding import MessageLike, batches, joined
from afterlog.client.binding import Binding, M, Resolver, Wanted, fields_of, fill, resolve
from afterlog.client.connection import BackendThread, Connection
from afterlog.client.settings import ClientSettings, client_settings, name_only_a_server

Target = str | PathLike[str] | None


class _Tenant(BaseModel):
    tenant: Id


class MemoryCalls(Calls[Face]):
    """What Memory and AsyncMemory share. Each property is a group of rarer calls."""

    _connection: Connection

    @Method
    async def add(
        self,
        messages: MessageLike | Iterable[MessageLike],
        *,
        user: str | None = None,
        subject: str | None = None,
        session: str | None = None,
        channel: str | None = None,
        case: str | None = None,
        wait: bool = True,
    ) -> Added:
        """Appends messages, and returns once they are durable and, by default, readable.

        A string is something the user said. Any other message is a dict or an object in the shape
        of OpenAI, Anthropic or LangChain, which may also have `id`, `at`, `name`, `session`,
        `metadata` and the `receipt` that a reply rests on. A message whose id has been written
        before changes nothing. If one message is bad, none is stored.

        `channel` and `case` are the session's from here on, so it is enough to give them once.
        """
        where = {
            "user": user,
            "subject": subject,
            "session": session,
            "channel": channel,
            "case": case,
        }
        runs = batches(messages)
        return joined([await self._call(Add, messages=run, wait=wait, **where) for run in runs])

    history = method(History)

    search = method(Search)
    context = method(BuildContext)
    replay = method(Replay)
    overview = method(GetOverview)

    facts = method(Facts)
    related = method(Related)
    remember = method(Remember)
    retract = method(Retract)
    confirm = method(Confirm)
    record = method(Record)
    events = method(Events)
    changes = method(ReadChanges)

    working_memory = method(ReadWorkingMemory)
    set_state = method(SetState)

    link = method(LinkVisitor)
    unlink = method(UnlinkVisitor)
    links = method(ListLinks)
    handover = method(Handover)
    brief = method(ReadBrief)

    feedback = method(GiveFeedback)
    list_feedback = method(ListFeedback, lambda result: result.items)
    handle_feedback = method(HandleFeedback)
    enrich = method(Enrich)

    forget = method(Forget)
    preview_forget = method(PreviewForget)
    erase_session = method(EraseSession)
    erase = method(Erase)

    status = method(Status)
    sync = method(Sync, lambda _: None)
    rebuild = method(Rebuild)
    reprocess = method(Reprocess)

    @property
    def sessions(self) -> SessionCalls[Face]:
        return self._group(SessionCalls)

    @property
    def documents(self) -> DocumentCalls[Face]:
        return self._group(DocumentCalls)

    @property
    def policies(self) -> PolicyCalls[Face]:
        return self._group(PolicyCalls)

    @property
    def lessons(self) -> LessonCalls[Face]:
        return self._group(LessonCalls)

    @property
    def includes(self) -> IncludeCalls[Face]:
        return self._group(IncludeCalls)

    @property
    def tenant(self) -> TenantCalls[Face]:
        return self._group(TenantCalls)

    @property
    def corrections(self) -> CorrectionCalls[Face]:
        return self._group(CorrectionCalls)

    @property
    def audit(self) -> AuditCalls[Face]:
        return self._group(AuditCalls)

    @property
    def privacy(self) -> PrivacyCalls[Face]:
        return self._group(PrivacyCalls)

    @property
    def sensitive(self) -> SensitiveCalls[Face]:
        return self._group(SensitiveCalls)

    @property
    def admin(self) -> AdminCalls[Face]:
        return self._group(AdminCalls)

    @property
    def teaching(self) -> TeachingCalls[Face]:
        return self._group(TeachingCalls)

    @property
    def generations(self) -> GenerationCalls[Face]:
        return self._group(GenerationCalls)

    @property
    def monitor(self) -> MonitorCalls[Face]:
        return self._group(MonitorCalls)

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
        """A handle on the same store, whose writes and reads are logged as this actor's.

        It costs next to nothing, so make one for each request. Closing it closes the store.
        With `tenant` it acts for another tenant, which an API key may not.
        """
        given = {"agent": agent, "version": version, "human": human, "trace": trace}
        changes = {name: value for name, value in given.items() if value is not None}
        handle = copy.copy(self)
        vars(handle).pop("aio", None)  # It has the old actor.
        try:
            handle._actor = Actor.model_validate(self._actor.model_dump() | changes)
            if tenant is not None:
                handle._connection = Connection(
                    self._connection.thread, _Tenant(tenant=tenant).tenant
                )
        except ValidationError as error:
            raise invalid_input(error) from None
        return handle


class AsyncMemory(MemoryCalls[Awaited]):
    """Memory for agents. It starts to open at once, and may be used from any event loop.

    `target` is a server's URL, or the folder of an embedded store, which is created if need be.
    `config` names a TOML file, and any other keyword is a setting, such as `api_key`.
    """

    def __init__(
        self, target: Target = None, *, config: Path | str | None = None, **settings: Any
    ) -> None:
        super().__init__(_connect(target, config, settings), Actor())

    @explains_keywords
    async def bind(
        self,
        model: type[M],
        query: str | None = None,
        *,
        user: str | None = None,
        subject: str | None = None,
        session: str | None = None,
        resolvers: Mapping[str, Resolver] | None = None,
        now: datetime | str | None = None,
        known_at: datetime | str | None = None,
        record: bool = True,
    ) -> Binding[M]:
        """Fills a tool's input from memory. What is missing or ambiguous is listed, not guessed.

        `resolvers` are the application's own functions by field, and have the last word.
        """
        found = await self._call(
            Bind,
            fields=fields_of(model, resolvers or {}),
            query=query,
            user=user,
            subject=subject,
            session=session,
            now=now,
            known_at=known_at,
            record=record,
        )
        whose = subject or f"user:{user}"
        resolved = {
            name: await resolve(resolver, Wanted(name, whose, session, query, found.fields[name]))
            for name, resolver in (resolvers or {}).items()
        }
        return fill(model, found, resolved)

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


class Memory(MemoryCalls[Blocking]):
    """AsyncMemory's blocking face, with the same arguments and methods.

    It is safe to share between threads, and to call inside a running event loop.
    """

    def __init__(
        self, target: Target = None, *, config: Path | str | None = None, **settings: Any
    ) -> None:
        super().__init__(_connect(target, config, settings), Actor())
        try:
            self._connection.run(self._connection.thread.opened())
        except BaseException:
            self.close()
            raise

    @cached_property
    def aio(self) -> AsyncMemory:
        """The same store, to await."""
        handle = object.__new__(AsyncMemory)
        Calls.__init__(handle, self._connection, self._actor)
        return handle

    bind = blocking(AsyncMemory.bind)

    def close(self) -> None:
        self._connection.thread.close()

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
