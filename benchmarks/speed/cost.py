"""What a call costs each process of a fleet, beside the floor on the same servers."""

import asyncio
import math
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

import aiohttp

from afterlog.services.core.fleet_settings import KafkaSettings
from afterlog.services.core.settings import load_settings
from afterlog.services.core.stores import open_stores
from afterlog.streams.crypto.sealing import parse_envelope
from afterlog.streams.events.receipts import ReadServed
from afterlog.streams.log.port import scan
from benchmarks.serving import cpu_seconds, server
from benchmarks.speed import floor
from benchmarks.speed.chart import figure
from benchmarks.speed.data import Chat, english_chats
from benchmarks.speed.results import Row, Section
from benchmarks.speed.traffic import Outcome, Traffic
from deploy.local.stack import Stack, write_settings
from deploy.local.worker import Worker

_PARTITIONS = KafkaSettings.model_fields["partitions"].default
_PARTS = ("Server", "Worker", "Kafka", "Redis", "ClickHouse")
_FASTEST_P95_MS = 100
_RATE_STEP = 1.4
_HALVINGS = 2
_SETTLING_SECONDS = 3
_LOWEST_RATE = 5


class Load(NamedTuple):
    rate: int = 50
    seconds: float = 40
    conversations: int = 100
    seeks_highest_rate: bool = True

    def at(self, size: float) -> "Load":
        return Load(self.rate, max(self.seconds * size, 2), math.ceil(self.conversations * size))


class Cost(NamedTuple):
    outcome: Outcome
    call_ms: dict[str, float]
    """CPU for a call, by process."""
    idle_ms: dict[str, float]
    """CPU for a second without calls."""
    highest_rate: float


def measure(folder: Path, size: float) -> Section:
    load = Load().at(size)
    with tempfile.TemporaryDirectory() as scratch, Stack(Path(scratch)) as stack:
        chats = english_chats(folder)
        bare = of_the_floor(stack, chats, load)
        return section(load, *of_afterlog(stack, chats, load), bare)


def of_the_floor(stack: Stack, chats: list[Chat], load: Load) -> Cost:
    with floor.running(stack, _PARTITIONS) as (url, pids):
        pids |= {"Kafka": stack.kafka.pid, "Redis": stack.redis.pid}
        return asyncio.run(_cost(url, pids, chats, load, has_a_past=False))


def of_afterlog(stack: Stack, chats: list[Chat], load: Load) -> tuple[Cost, float]:
    """With the mean bytes of a receipt."""
    with fleet(stack) as (url, pids, settings):
        cost = asyncio.run(_cost(url, pids, chats, load, has_a_past=True))
    return cost, asyncio.run(_receipt_bytes(settings))


@contextmanager
def fleet(
    stack: Stack, source: Path | None = None
) -> Iterator[tuple[str, dict[str, int], dict[str, Any]]]:
    """A new store with one server and one worker: its URL, its processes and its settings."""
    name = f"cost_{uuid4().hex[:8]}"
    settings = stack.settings(name)
    settings["kafka"]["partitions"] = _PARTITIONS
    config = write_settings(stack.folder / "server.toml", settings)
    with (
        Worker(stack.folder / name, settings, source=source) as worker,
        server("--config", config, source=source) as (url, pid),
    ):
        pids = {"Server": pid, "Worker": worker.process.pid}
        yield url, pids | {type(each).__name__: each.pid for each in stack.servers}, settings


def section(load: Load, ours: Cost, receipt_bytes: float, bare: Cost) -> Section:
    def against(measure: str, unit: str, figures: list[float], *target: Any) -> Row:
        return Row(measure, unit, figures[0], "The floor", figures[1], *target)

    both = ours, bare
    rows = [against("CPU a call", "ms", [sum(c.call_ms.values()) for c in both], "at most", 1.75)]
    for route in ("add", "context"):
        medians = [cost.outcome.ms(route, 50) for cost in both]
        rows.append(against(f"`{route}`, p50", "ms", medians, "at most", 2))
    if load.seeks_highest_rate:
        measure = f"The highest rate with p95 under {_FASTEST_P95_MS} ms"
        rows.append(against(measure, "a second", [c.highest_rate for c in both], "at least", 0.5))
    rows.append(Row("A receipt in Kafka", "bytes", receipt_bytes, "1 KB", 1000, "at most"))
    table = [["CPU, ms", *_PARTS, "All"]]
    for name, used in (
        ("Afterlog, a call", ours.call_ms),
        ("The floor, a call", bare.call_ms),
        ("Afterlog, an idle second", ours.idle_ms),
        ("The floor, an idle second", bare.idle_ms),
    ):
        cells = (figure(used[part]) if used.get(part) else "" for part in _PARTS)
        table.append([name, *cells, figure(sum(used.values()))])
    method = (
        f"One server and one worker, with default settings and {_PARTITIONS} partitions, take "
        f"{load.conversations} live support conversations at {load.rate} calls a second for "
        f"{load.seconds:g} seconds, after a warm-up half as long. The traffic is that of Under "
        "load. The floor is `benchmarks/speed/floor.py`, on the same Kafka and Redis: it encodes "
        "each distinct text once, seals and produces, and reads Redis for a context. CPU is each "
        "process's own, from `/proc`."
    )
    return Section("Beside the floor", method, rows, table=table)


async def _cost(
    url: str, pids: dict[str, int], chats: list[Chat], load: Load, has_a_past: bool
) -> Cost:
    connector, timeout = aiohttp.TCPConnector(limit=0), aiohttp.ClientTimeout(total=600)
    async with aiohttp.ClientSession(url, connector=connector, timeout=timeout) as http:
        traffic = Traffic(http, chats, load.conversations)
        if has_a_past:
            await traffic.begin()
        await traffic.offer(load.rate, load.seconds / 2)
        with cpu_ms(pids) as busy:
            outcome = await traffic.offer(load.rate, load.seconds)
        if has_a_past:
            await traffic.send("sync", {})
        return Cost(
            outcome,
            {name: ms / outcome.served for name, ms in busy.items()},
            await idle_ms(pids, load.seconds / 2),
            await highest_rate(traffic, load) if load.seeks_highest_rate else math.nan,
        )


async def idle_ms(pids: dict[str, int], seconds: float) -> dict[str, float]:
    """CPU for a second, by process, once the last calls' work is done."""
    await asyncio.sleep(_SETTLING_SECONDS)
    with cpu_ms(pids) as idle:
        began = time.monotonic()
        await asyncio.sleep(seconds)
        rested = time.monotonic() - began
    return {name: ms / rested for name, ms in idle.items()}


async def highest_rate(traffic: Traffic, load: Load) -> float:
    """Raises the rate until it is too high, and then narrows the last step to about 9%."""

    async def keeps_up(rate: float) -> bool:
        outcome = await traffic.offer(rate, load.seconds / 4)
        is_fast = all(outcome.ms(route, 95) < _FASTEST_P95_MS for route in ("add", "context"))
        if not is_fast:
            await asyncio.sleep(_SETTLING_SECONDS)  # Or the next rate would pay for its backlog.
        return is_fast and not (outcome.shed or outcome.failed)

    best, step = load.rate / _RATE_STEP**2, _RATE_STEP
    while not await keeps_up(best):
        if (best := best / _RATE_STEP**2) < _LOWEST_RATE:
            return 0
    while await keeps_up(best * step):
        best *= step
    for _ in range(_HALVINGS):
        step = math.sqrt(step)
        best *= step if await keeps_up(best * step) else 1
    return best


@contextmanager
def cpu_ms(pids: dict[str, int]) -> Iterator[dict[str, float]]:
    """What it gives is filled in at the end of the block."""
    before, used = {name: cpu_seconds(pid) for name, pid in pids.items()}, {}
    yield used
    used |= {name: 1000 * (cpu_seconds(pid) - before[name]) for name, pid in pids.items()}


async def _receipt_bytes(settings: dict[str, Any]) -> float:
    async with AsyncExitStack() as stack:
        log = (await open_stores(load_settings(**settings), stack)).events
        return statistics.fmean(
            [
                len(record.key) + len(record.value)
                for partition in range(log.partitions)
                async for records in scan(log, partition, 0, await log.end(partition))
                for record in records
                if parse_envelope(record, record.value).header.type == ReadServed.type
            ]
        )
