"""Open-loop traffic: calls arrive on a schedule, whether or not earlier ones have been answered."""

import asyncio
import random
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count, islice

import aiohttp
import numpy as np
import orjson

from benchmarks.datasets import Json
from benchmarks.speed.data import Chat, endless

Call = tuple[str, Json]
"""A route and its body."""

_BULK_LINES = 1000


@dataclass
class Outcome:
    seconds: float = 0
    """From the first call until the last answer."""
    taken: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    """By route, for each call that was served: the seconds from when it was due."""
    shed: int = 0
    """Refused with 429 or 503, and told when to try again."""
    failed: int = 0

    @property
    def served(self) -> int:
        return sum(map(len, self.taken.values()))

    def ms(self, route: str, percentile: int) -> float:
        return 1000 * float(np.percentile(self.taken[route] or [np.nan], percentile))


class Traffic:
    """Each customer has one earlier chat. When a conversation ends, another customer's begins."""

    def __init__(self, http: aiohttp.ClientSession, chats: list[Chat], conversations: int) -> None:
        self._http, self._chats, self._dice = http, chats, random.Random(0)
        self._live = [self._conversation(n) for n in range(conversations)]
        self._customers = 2 * conversations

    async def begin(self) -> None:
        """Loads the past. The first conversations are under way, so each has had a read."""
        past = (line for chat in islice(endless(self._chats), self._customers) for line in chat)
        while lines := list(islice(past, _BULK_LINES)):
            await self.send("import", {"lines": lines})
        await self.send("sync", {})
        for n in range(len(self._live)):
            await self.send("context", {"user": f"customer-{n}", "query": "Where is my order?"})

    async def send(self, route: str, body: Json, tenant: str = "default") -> Json:
        headers = {"Afterlog-Tenant": tenant}
        posting = self._http.post(f"/v1/{route}", data=orjson.dumps(body), headers=headers)
        async with posting as answer:
            answer.raise_for_status()
            return orjson.loads(await answer.read())

    async def offer(self, rate: float, seconds: float) -> Outcome:
        """Arrivals are a Poisson process, each the next step of a conversation picked at random."""
        outcome, started = Outcome(), time.perf_counter()
        due = started
        async with asyncio.TaskGroup() as calls:
            while (due := due + self._dice.expovariate(rate)) < started + seconds:
                await asyncio.sleep(due - time.perf_counter())
                calls.create_task(self._time(next(self._dice.choice(self._live)), due, outcome))
        outcome.seconds = max(time.perf_counter() - started, seconds)
        return outcome

    async def import_until(self, done: asyncio.Future[Outcome]) -> int:
        """As another tenant, as fast as the server takes it. Gives the number of messages."""
        lines, added = (line for chat in endless(self._chats) for line in chat), 0
        while not done.done():
            batch = list(islice(lines, _BULK_LINES))
            added += (await self.send("import", {"lines": batch}, tenant="bulk"))["added"]
        return added

    async def _time(self, call: Call, due: float, outcome: Outcome) -> None:
        try:
            await self.send(*call)
        except aiohttp.ClientResponseError as error:
            is_shed = error.status in (429, 503) and "Retry-After" in (error.headers or {})
            outcome.shed += is_shed
            outcome.failed += not is_shed
        except (aiohttp.ClientError, TimeoutError):
            outcome.failed += 1
        else:
            outcome.taken[call[0]].append(time.perf_counter() - due)

    def _conversation(self, n: int) -> Iterator[Call]:
        for number in count(n, len(self._live)):
            chat = self._chats[(number + 1) % len(self._chats)]
            place = {"user": f"customer-{number % self._customers}", "session": f"live-{number}"}
            for line in chat[self._dice.randrange(len(chat)) if number == n else 0 :]:
                message = {"role": line["role"], "content": line["content"]}
                yield "add", place | {"messages": [message]}
                if line["role"] == "user":
                    yield "context", place | {"query": line["content"], "budget": 1000}
