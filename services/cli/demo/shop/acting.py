"""Plays the visits to a real store, each at its own time in the past."""

import json
import time
from datetime import timedelta
from typing import Any

from afterlog.services.api.base import Backend
from afterlog.services.api.feedback import GiveFeedback
from afterlog.services.api.messages import Add
from afterlog.services.api.recall import BuildContext
from afterlog.services.cli.demo.shop.script import Agent, Customer, Do, Rating, Step, Tool, Visit
from afterlog.services.cli.demo.shop.visits import VISITS
from afterlog.streams.events import Actor
from afterlog.streams.times import Clock

BOT = Actor(agent="support-bot", version="2.4")

_BACK_OFFICE = Actor(agent="back-office")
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

    async def play(self, step: Step) -> None:
        match step:
            case Customer():
                self._question = step.text
                await self._add({"role": "user", "content": step.text})
            case Agent():
                await self._reply(step)
            case Tool():
                await self._use(step)
            case Rating():
                given = {"verdict": step.verdict, "comment": step.comment}
                await self._backend.call(GiveFeedback.of(receipt=self._receipt, **given))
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

    async def _add(self, *messages: dict[str, Any]) -> None:
        channel = self._visit.channel
        await self._backend.call(Add.of(messages=list(messages), channel=channel, **self._where))

    @property
    def _where(self) -> dict[str, Any]:
        return {"user": self._visit.user, "session": self._visit.session, "actor": BOT}
