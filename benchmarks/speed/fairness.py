"""Whether bulk work slows other customers' reads, and whether more processes share the work.

    python -m benchmarks.speed.fairness DATA_FOLDER

It needs a quiet machine. `--parts import sharing` and `--parts add` take about two minutes each.
"""

import argparse
import asyncio
import random
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

import aiohttp

from afterlog.services.core.fleet_settings import KafkaSettings
from benchmarks.datasets import Json
from benchmarks.serving import cpu_seconds, server
from benchmarks.speed import report
from benchmarks.speed.data import Chat, english_chats, messages_in
from benchmarks.speed.results import Row, Section
from benchmarks.speed.traffic import Outcome, Traffic
from deploy.local.stack import Stack, write_settings
from deploy.local.worker import Worker

PARTS = ("import", "add", "sharing")

_PARTITIONS = KafkaSettings.model_fields["partitions"].default
_CONVERSATIONS = 36
_LARGE_MESSAGES, _LARGE_CHARACTERS = 16, 500_000


class Load(NamedTuple):
    rate: float = 40
    seconds: float = 15


class _Balancer:
    """Sends each call to any server, whoever's it is."""

    def __init__(self, http: aiohttp.ClientSession, urls: list[str]) -> None:
        self._http, self._urls, self._dice = http, urls, random.Random(0)

    def post(self, path: str, **options: Any) -> Any:
        return self._http.post(self._dice.choice(self._urls) + path, **options)


class _Traffic(Traffic):
    stale = 0

    async def send(self, route: str, body: Json, tenant: str = "default") -> Json:
        answer = await super().send(route, body, tenant)
        self.stale += bool(answer.get("stale"))
        return answer


class Fleet(NamedTuple):
    traffic: _Traffic
    pids: dict[str, list[int]]


class Spell(NamedTuple):
    outcome: Outcome
    cpu: dict[str, list[float]]
    """Each process's seconds, by its kind."""

    @property
    def call_ms(self) -> float:
        return 1000 * sum(map(sum, self.cpu.values())) / self.outcome.served


Bulk = Callable[[_Traffic, Load], Coroutine[Any, Any, str]]
"""If it has no end, it lasts as long as the load. It says what it did."""


@asynccontextmanager
async def _fleet(stack: Stack, chats: list[Chat], size: int, load: Load) -> AsyncIterator[Fleet]:
    """A new store, with so many servers and as many workers, warmed up."""
    name = f"fair_{uuid4().hex[:8]}"
    settings = stack.settings(name)
    settings["kafka"]["partitions"] = _PARTITIONS
    config = write_settings(stack.folder / f"{name}.toml", settings)
    async with AsyncExitStack() as running:
        workers = [Worker(stack.folder / f"{name}-{n}", settings) for n in range(size)]
        for worker in workers:
            running.callback(worker.kill)
        servers = [running.enter_context(server("--config", config)) for _ in range(size)]
        while any(len(each.partitions) != _PARTITIONS // size for each in workers):  # noqa: ASYNC110
            await asyncio.sleep(0.2)
        connector, timeout = aiohttp.TCPConnector(limit=0), aiohttp.ClientTimeout(total=600)
        http = aiohttp.ClientSession(connector=connector, timeout=timeout)
        await running.enter_async_context(http)
        traffic = _Traffic(_Balancer(http, [url for url, _ in servers]), chats, _CONVERSATIONS)
        for _ in range(size):  # Each server reads the customers, as one would over time.
            await traffic.begin()
        await traffic.offer(load.rate, load.seconds / 4)
        pids = {"servers": [pid for _, pid in servers], "workers": [w.process.pid for w in workers]}
        yield Fleet(traffic, pids | {"stores": [each.pid for each in stack.servers]})


async def _spell(fleet: Fleet, load: Load) -> Spell:
    before = {pid: cpu_seconds(pid) for pids in fleet.pids.values() for pid in pids}
    outcome = await fleet.traffic.offer(load.rate, load.seconds)
    used = {kind: [cpu_seconds(p) - before[p] for p in pids] for kind, pids in fleet.pids.items()}
    return Spell(outcome, used)


async def _beside(fleet: Fleet, alone: Outcome, bulk: Bulk, load: Load) -> list[Row]:
    """The traffic lasts while the bulk work does, and a little longer for the worker's part."""
    traffic, stale, busy = fleet.traffic, fleet.traffic.stale, Outcome()
    working, is_last = asyncio.create_task(bulk(traffic, load)), False
    while not is_last:
        is_last, some = working.done(), await traffic.offer(load.rate, load.seconds / 5)
        busy.taken["context"] += some.taken["context"]
        busy.failed += some.shed + some.failed
    what, bad, reads = await working, traffic.stale - stale + busy.failed, busy.served
    p50, p95 = ((busy.ms("context", p), "Alone", alone.ms("context", p)) for p in (50, 95))
    return [
        Row(f"`context` {what}, p50", "ms", *p50),
        Row(f"`context` {what}, p95", "ms", *p95, "at most", 1.5),
        Row("Stale reads and refused calls meanwhile", "calls", bad, "Reads", reads, "at most", 0),
    ]


async def _import(traffic: _Traffic, load: Load) -> str:
    began = time.monotonic()
    added = await traffic.import_until(asyncio.create_task(asyncio.sleep(load.seconds)))
    rate = added / (time.monotonic() - began)
    return f"while another tenant imports {rate:,.0f} messages a second"


def _adding(chats: list[Chat]) -> Bulk:
    lines, messages = cycle(message["content"] for message in messages_in(chats)), []
    for _, role in zip(range(_LARGE_MESSAGES), cycle(["user", "assistant"])):
        text = "\n".join(next(lines) for _ in range(_LARGE_CHARACTERS // 20))
        messages.append({"role": role, "content": text[:_LARGE_CHARACTERS]})

    async def run(traffic: _Traffic, load: Load) -> str:
        began = time.monotonic()
        await traffic.send("add", {"user": "large", "messages": messages}, tenant="bulk")
        return f"during an 8 MB `add` that takes {time.monotonic() - began:.0f} s"

    return run


def _sharing(one: Spell, two: Spell) -> list[Row]:
    measure = "CPU a call, with two servers and two workers"
    return [
        Row(measure, "ms", two.call_ms, "One of each", one.call_ms, "at most", 1.2),
        *(
            Row(f"CPU of the busier of the {kind}", "s", max(cpu), "The other", min(cpu))
            for kind in ("servers", "workers")
            for cpu in [two.cpu[kind]]
        ),
    ]


async def _run(stack: Stack, chats: list[Chat], parts: list[str], load: Load) -> list[Row]:
    rows, one = [], None
    bulks = {"import": _import, "add": _adding(chats)}
    # Each has a store of its own, since the workers go on with it long afterwards.
    for bulk in [bulks[part] for part in parts if part in bulks] or [None]:
        async with _fleet(stack, chats, 1, load) as fleet:
            one = await _spell(fleet, load)
            rows += await _beside(fleet, one.outcome, bulk, load) if bulk else []
    if one and "sharing" in parts:
        async with _fleet(stack, chats, 2, load) as fleet:
            rows += _sharing(one, await _spell(fleet, load))
    return rows


def measure(
    folder: Path, size: float, parts: list[str] | None = None, rate: float = Load().rate
) -> Section:
    load, chats = Load(rate, max(Load().seconds * size, 2)), english_chats(folder)
    with tempfile.TemporaryDirectory() as scratch, Stack(Path(scratch)) as stack:
        rows = asyncio.run(_run(stack, chats, parts or list(PARTS), load))
    method = (
        f"A fleet with default settings takes {_CONVERSATIONS} live support conversations at "
        f"{rate:g} calls a second, for {load.seconds:g} seconds alone and then beside another "
        "tenant's bulk work. The import goes as fast as the server takes it. The `add` has "
        f"{_LARGE_MESSAGES} messages of {_LARGE_CHARACTERS:,} characters of chat. Two servers get "
        "the same calls as one, each at random, and CPU counts Kafka, Redis and ClickHouse too."
    )
    return Section("Fairness and sharing", method, rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the public data sets")
    parser.add_argument("--size", type=float, default=1, help="2 measures for twice as long")
    parser.add_argument("--parts", nargs="+", choices=PARTS)
    parser.add_argument("--rate", type=float, default=Load().rate, help="calls a second")
    given = parser.parse_args()
    print(report.markdown(measure(given.data, given.size, given.parts, given.rate)))
