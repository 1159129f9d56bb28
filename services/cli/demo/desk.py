"""The support desk at which the story happens: the calls that an agent would make."""

from datetime import UTC, datetime, timedelta
from typing import Any

from afterlog.services.api.base import Backend
from afterlog.services.api.facts import Fact, Facts
from afterlog.services.api.messages import Add, History, Message
from afterlog.services.api.recall import BuildContext, Context, Replay

Turn = tuple[str, str]
"""A role, and what was said."""

BUDGET = 300

_BETWEEN_TURNS = timedelta(seconds=20)


class Desk:
    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.now = datetime.now(UTC).replace(microsecond=0)
        self.served: dict[str, Context] = {}
        """The context that each customer's agent was given."""

    async def chat(self, user: str, session: str, ago: timedelta, turns: list[Turn]) -> None:
        messages = [
            {"role": role, "content": text, "at": (self.now - ago + n * _BETWEEN_TURNS).isoformat()}
            for n, (role, text) in enumerate(turns)
        ]
        await self.backend.call(Add.of(messages=messages, user=user, session=session))

    async def context(self, user: str, session: str, query: str) -> Context:
        call = BuildContext.of(query=query, user=user, session=session, budget=BUDGET, now=self.now)
        return await self.backend.call(call)

    async def history(self, user: str) -> list[Message]:
        return (await self.backend.call(History.of(user=user))).items

    async def facts(self, user: str, **options: Any) -> list[Fact]:
        return (await self.backend.call(Facts.of(user=user, **options))).items

    async def replay(self, served: Context) -> str:
        return (await self.backend.call(Replay.of(receipt=served.receipt))).text
