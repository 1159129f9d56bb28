"""Two made-up months at a shop's support desk, for the console to show."""

import asyncio
import json
import math
import random
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import timedelta
from typing import Any
from urllib.parse import urlencode

from pydantic import BaseModel, SecretStr

from afterlog.api.admin import CreateKey
from afterlog.api.base import Backend
from afterlog.api.feedback import GiveFeedback
from afterlog.api.generations import StartGeneration
from afterlog.api.messages import Add
from afterlog.api.recall import BuildContext
from afterlog.api.teaching import AddExample
from afterlog.api.times import Clock
from afterlog.services.admin.monitoring import BEATS, SECONDS
from afterlog.services.app.service import LocalBackend
from afterlog.services.app.wiring import open_service
from afterlog.services.cli.demo.visits import (
    CLUB_CARD_RULES,
    VISITS,
    Agent,
    Customer,
    Do,
    Marked,
    Rating,
    Step,
    Tool,
    Visit,
)
from afterlog.services.core.dispatch import Caller
from afterlog.services.core.settings import Settings
from afterlog.services.http.listening import bind
from afterlog.services.http.server import serving
from afterlog.streams.events import Actor

BOT = Actor(agent="support-bot", version="2.4")

_BACK_OFFICE = Actor(agent="back-office")
_LEAD = Actor(agent="console", human=True)
_BETWEEN_STEPS = timedelta(seconds=45)


class LateClock(Clock):
    """Runs `behind` the wall clock, so that the past is recorded as if it were happening."""

    def __init__(self) -> None:
        super().__init__()
        self.behind = VISITS[0].ago + timedelta(days=1)

    def micros(self) -> int:
        late = time.time_ns() // 1000 - self.behind // timedelta(microseconds=1)
        self._last = max(self._last + 1, late)
        return self._last


async def play_visits(backend: Backend, clock: LateClock) -> None:
    for visit in VISITS:
        scene = _Scene(backend, clock, visit)
        for n, step in enumerate(visit.steps):
            clock.behind = visit.ago - n * _BETWEEN_STEPS
            await scene.play(step)


class _Scene:
    def __init__(self, backend: Backend, clock: Clock, visit: Visit) -> None:
        self._backend = backend
        self._clock = clock
        self._visit = visit
        self._question: str | None = None
        self._receipt: str | None = None
        self._asked_in = ""

    async def play(self, step: Step) -> None:
        match step:
            case Customer():
                self._question = step.text
                (self._asked_in,) = await self._add({"role": "user", "content": step.text})
            case Agent():
                await self._reply(step)
            case Tool():
                await self._use(step)
            case Rating():
                given = {"verdict": step.verdict, "comment": step.comment}
                await self._backend.call(GiveFeedback.of(receipt=self._receipt, **given))
            case Marked(words, attribute):
                marked = {"message": self._asked_in, "words": words, "attribute": attribute}
                await self._backend.call(
                    AddExample.of(user=self._visit.user, actor=_LEAD, **marked)
                )
            case Do():
                await self._do(step)

    async def _reply(self, step: Agent) -> None:
        call = BuildContext.of(query=self._question, budget=step.budget, **self._where)
        self._receipt = (await self._backend.call(call)).receipt
        await self._add({"role": "assistant", "content": step.text, "receipt": self._receipt})

    async def _use(self, tool: Tool) -> None:
        call_id = f"call_{self._clock.micros():x}"
        function = {"name": tool.name, "arguments": json.dumps(tool.arguments)}
        result = json.dumps(tool.result, ensure_ascii=False)
        await self._add(
            {
                "role": "assistant",
                "tool_calls": [{"id": call_id, "type": "function", "function": function}],
            },
            {"role": "tool", "tool_call_id": call_id, "content": result},
        )

    async def _do(self, step: Do) -> None:
        arguments = {
            name: self._clock.now() + value if isinstance(value, timedelta) else value
            for name, value in step.arguments.items()
        }
        await self._backend.call(
            step.call.of(user=self._visit.user, actor=_BACK_OFFICE, **arguments)
        )

    async def _add(self, *messages: dict[str, Any]) -> list[str]:
        call = Add.of(messages=list(messages), channel=self._visit.channel, **self._where)
        return (await self._backend.call(call)).ids

    @property
    def _where(self) -> dict[str, Any]:
        return {"user": self._visit.user, "session": self._visit.session, "actor": BOT}


_KIOSK = "device:showroom-kiosk"
_ASKERS = ("nora", "wei", "amara", "tomas", "priya", "fang")
_QUESTIONS = (
    "Where are the lamps?",
    "When do you close today?",
    "Is the oak table in stock?",
    "有没有儿童家具？",
    "Can the sofa be delivered?",
)


async def catch_up(backend: Backend, clock: LateClock) -> None:
    """Plays the last five minutes as fast as it can, and leaves the clock right."""
    for beat in range(BEATS, 0, -1):
        clock.behind = timedelta(seconds=beat * SECONDS)
        await _beat(backend, clock)
    clock.behind = timedelta()


async def keep_going(backend: Backend, clock: LateClock) -> None:
    while True:
        await _beat(backend, clock)
        await asyncio.sleep(SECONDS - clock.now().timestamp() % SECONDS)


async def _beat(backend: Backend, clock: LateClock) -> None:
    busyness = 1 + math.sin(clock.now().timestamp() / 25) + random.random()
    said = [{"role": "user", "content": text} for text in random.sample(_QUESTIONS, int(busyness))]
    if said:
        await backend.call(Add.of(messages=said, subject=_KIOSK, actor=BOT))
    for _ in range(2 + round(busyness)):
        # With no receipts, which would soon bury those of the stories.
        asked = {"query": random.choice(_QUESTIONS), "user": random.choice(_ASKERS)}
        await backend.call(BuildContext.of(record=False, actor=BOT, **asked))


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
        await catch_up(backend, clock)
        await backend.call(StartGeneration.of(rules=CLUB_CARD_RULES))
        keys = {"operator": operator_key, **await _keys(backend)}
        if with_traffic:
            going = asyncio.create_task(keep_going(backend, clock))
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
