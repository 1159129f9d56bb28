"""Fills a new store with the shop's past, and serves it."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from urllib.parse import urlencode

from pydantic import BaseModel, SecretStr

from afterlog.services.api.admin import CreateKey
from afterlog.services.api.base import Backend
from afterlog.services.api.generations import StartGeneration
from afterlog.services.caller import Caller
from afterlog.services.cli.demo.shop import traffic
from afterlog.services.cli.demo.shop.acting import LateClock, play_visits
from afterlog.services.cli.demo.shop.visits import CLUB_CARD_RULES
from afterlog.services.http.listening import bind
from afterlog.services.http.server import serving
from afterlog.services.service import LocalBackend
from afterlog.services.settings import Settings
from afterlog.services.wiring import open_service


class Shop(BaseModel):
    url: str
    keys: dict[str, str]
    """For the operator, an admin, an auditor, and the customer Nora."""

    def link(self, holder: str) -> str:
        return f"{self.url}/#/?{urlencode({'key': self.keys[holder]})}"


@asynccontextmanager
async def open_shop(settings: Settings, with_traffic: bool) -> AsyncIterator[Shop]:
    """It listens on this machine only, whatever the settings say."""
    operator_key, clock = secrets.token_urlsafe(32), LateClock()
    own = {"operator_key": SecretStr(operator_key), "tenant": "default", "llm": None}
    async with AsyncExitStack() as stack:
        listener = stack.enter_context(bind("127.0.0.1", settings.port))
        service = await open_service(settings.model_copy(update=own), clock)
        stack.push_async_callback(service.close)
        backend = LocalBackend(service, Caller("default"))
        await play_visits(backend, clock)
        await traffic.catch_up(backend, clock)
        await backend.call(StartGeneration.of(rules=CLUB_CARD_RULES))
        keys = {"operator": operator_key, **await _keys(backend)}
        if with_traffic:
            going = asyncio.create_task(traffic.keep_going(backend, clock))
            stack.push_async_callback(_stop, going)
        yield Shop(url=await stack.enter_async_context(serving(service, listener)), keys=keys)


async def _keys(backend: Backend) -> dict[str, str]:
    wanted = {
        "admin": CreateKey.of(role="admin", label="demo"),
        "auditor": CreateKey.of(role="auditor", label="demo"),
        "customer": CreateKey.of(role="agent", user="nora", label="demo"),
    }
    return {holder: (await backend.call(call)).secret for holder, call in wanted.items()}


async def _stop(task: asyncio.Task[None]) -> None:
    task.cancel()
    await asyncio.wait([task])
