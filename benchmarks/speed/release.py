"""An embedded store's server and an idle fleet, beside those of the last release."""

import asyncio
import math
import subprocess
import tempfile
import time
from itertools import islice
from pathlib import Path

import aiohttp

from benchmarks.datasets import Json, locomo
from benchmarks.serving import server
from benchmarks.speed.cost import Load, cpu_ms, fleet, highest_rate, idle_ms
from benchmarks.speed.data import Chat, endless, english_chats
from benchmarks.speed.results import Row, Section
from benchmarks.speed.traffic import Traffic
from deploy.local.stack import Stack

LAST = "d9fecf0"

_ROOT = Path(__file__).parents[2]
_TURNS, _READS, _WARM_UP = 600, 100, 10
_IDLE_CONVERSATIONS = 10
_IMPORTED, _BATCH = 20_000, 1000
_RATE = "The highest rate with p95 under 100 ms"
_IMPORT = "An import, until keywords find it"


def measure(folder: Path, size: float, commit: str = LAST) -> Section:
    load = Load().at(size)
    with tempfile.TemporaryDirectory() as released:
        archive = subprocess.check_output(["git", "archive", commit], cwd=_ROOT)
        subprocess.run(["tar", "-x", "-C", released], input=archive, check=True)
        sources = _ROOT, Path(released)
        ours, theirs = (_of(source, folder, load, size) for source in sources)
        idle = [_of_an_idle_fleet(source, folder, load.seconds) for source in sources]
    rows = [
        Row(measure, "a second", figure, "The release", theirs[measure], "at least")
        if measure in (_RATE, _IMPORT)
        else Row(measure, "ms", figure, "The release", theirs[measure], "at most")
        for measure, figure in ours.items()
    ]
    measure = "CPU of an idle fleet for a second, Kafka's own aside"
    rows.append(Row(measure, "ms", idle[0], "The release", idle[1], "at most", 1 / 3))
    method = (
        f"`afterlog serve` on an embedded store, with default settings, beside commit {commit}. "
        f"It takes {load.conversations} live support conversations at {load.rate} calls a second, "
        f"and then at rising rates. The warm reads are of {_TURNS} turns of LoCoMo, with no query "
        "asked twice. CPU is the server's own, from `/proc`. The idle fleet is a server, a worker, "
        f"Redis and ClickHouse, for {load.seconds:g} seconds after a few conversations."
    )
    return Section("Beside the last release", method, rows)


def _of(source: Path, folder: Path, load: Load, size: float) -> dict[str, float]:
    async def run(url: str, pid: int) -> dict[str, float]:
        connector, timeout = aiohttp.TCPConnector(limit=0), aiohttp.ClientTimeout(total=600)
        async with aiohttp.ClientSession(url, connector=connector, timeout=timeout) as http:
            traffic = Traffic(http, chats, load.conversations)
            figures = await _warm_reads(traffic, pid, folder)
            figures |= await _live(traffic, pid, load)
            return figures | {_IMPORT: await _import_rate(traffic, chats, size)}

    chats = english_chats(folder)
    with tempfile.TemporaryDirectory() as store, server("--data", store, source=source) as address:
        return asyncio.run(run(*address))


def _of_an_idle_fleet(source: Path, folder: Path, seconds: float) -> float:
    """On servers of its own, since even another store's tables keep ClickHouse awake."""

    async def run(url: str, pids: dict[str, int]) -> float:
        async with aiohttp.ClientSession(url) as http:
            traffic = Traffic(http, english_chats(folder), _IDLE_CONVERSATIONS)
            await traffic.begin()
            await traffic.offer(_IDLE_CONVERSATIONS, 1)
            await traffic.send("sync", {})
        return sum(ms for name, ms in (await idle_ms(pids, seconds)).items() if name != "Kafka")

    with (
        tempfile.TemporaryDirectory() as scratch,
        Stack(Path(scratch)) as stack,
        fleet(stack, source) as (url, pids, _),
    ):
        return asyncio.run(run(url, pids))


async def _warm_reads(traffic: Traffic, pid: int, folder: Path) -> dict[str, float]:
    histories, figures = list(locomo(folder))[2:], {}
    lines = [message | {"user": "reader"} for message in histories[0].messages[:_TURNS]]
    await traffic.send("import", {"lines": lines})
    await traffic.send("sync", {})
    queries = iter(dict.fromkeys(q.text for each in histories for q in each.questions))

    async def read(route: str, times: int) -> None:
        for query in islice(queries, times):
            await traffic.send(route, {"user": "reader", "query": query})

    for route in ("search", "context"):
        await read(route, _WARM_UP)
        with cpu_ms({"": pid}) as used:
            await read(route, _READS)
        figures[f"CPU of a warm `{route}`"] = used[""] / _READS
    return figures


async def _live(traffic: Traffic, pid: int, load: Load) -> dict[str, float]:
    await traffic.begin()
    await traffic.offer(load.rate, load.seconds / 2)
    with cpu_ms({"": pid}) as used:
        outcome = await traffic.offer(load.rate, load.seconds)
    return {
        "CPU a call": used[""] / outcome.served,
        **{f"`{route}`, p50": outcome.ms(route, 50) for route in ("add", "context")},
        _RATE: await highest_rate(traffic, load),
    }


async def _import_rate(traffic: Traffic, chats: list[Chat], size: float) -> float:
    """An import is answered once it has been folded."""
    await traffic.send("sync", {})
    every = (line for chat in endless(chats) for line in chat)
    lines: list[Json] = list(islice(every, math.ceil(_IMPORTED * size)))
    started = time.perf_counter()
    for start in range(0, len(lines), _BATCH):
        await traffic.send("import", {"lines": lines[start : start + _BATCH]}, tenant="bulk")
    return len(lines) / (time.perf_counter() - started)
