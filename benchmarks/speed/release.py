"""An embedded store's server and an idle fleet, beside those of the last release."""

import asyncio
import math
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, AsyncExitStack, ExitStack, contextmanager
from itertools import islice, product
from pathlib import Path
from typing import NamedTuple

import aiohttp

from afterlog.projections.embedding.hub import ENGLISH_MODEL, NO_MODEL
from benchmarks.datasets import Json, locomo
from benchmarks.serving import server
from benchmarks.speed.cost import Load, cpu_ms, fleet, highest_rate, idle_ms
from benchmarks.speed.data import Chat, endless, english_chats
from benchmarks.speed.results import Row, Section
from benchmarks.speed.traffic import Outcome, Traffic
from deploy.local.stack import Stack

LAST = "d9fecf0"

_ROOT = Path(__file__).parents[2]
_THE_RELEASES_MODELS = {"AFTERLOG_EMBEDDER": ENGLISH_MODEL, "AFTERLOG_READER": NO_MODEL}
_TURNS, _READS = 600, 500
_READS_A_TURN, _SECONDS_A_TURN = 10, 2
_IDLE_CONVERSATIONS = 10
_IMPORTS, _IMPORTED = 3, 20_000
_BATCH, _WARM_UP = 1000, 300
_RATE = "The highest rate with p95 under 100 ms"
_IMPORT = "An import, until keywords find it"

Version = tuple[Path, dict[str, str]]
"""A folder of code, and settings."""
Figures = dict[str, list[float]]
"""By measure, a figure for each server."""


class _Server(NamedTuple):
    traffic: Traffic
    pid: int


def measure(folder: Path, size: float, commit: str = LAST) -> Section:
    load = Load().at(size)
    with tempfile.TemporaryDirectory() as released:
        archive = subprocess.check_output(["git", "archive", commit], cwd=_ROOT)
        subprocess.run(["tar", "-x", "-C", released], input=archive, check=True)
        versions = [(_ROOT, {}), (_ROOT, _THE_RELEASES_MODELS), (Path(released), {})]
        figures = _side_by_side(versions, folder, load, size)
        idle = [_of_an_idle_fleet(each, folder, load.seconds) for each in (_ROOT, Path(released))]
    rows = [
        Row(measure + label, "a second", each[n], "The release", each[-1], "at least")
        if measure in (_RATE, _IMPORT)
        else Row(measure + label, "ms", each[n], "The release", each[-1], "at most")
        for n, label in enumerate(("", ", with the release's models"))
        for measure, each in figures.items()
    ]
    measure = "CPU of an idle fleet for a second, Kafka's own aside"
    rows.append(Row(measure, "ms", idle[0], "The release", idle[1], "at most", 1 / 3))
    method = (
        f"`afterlog serve` on an embedded store, beside commit {commit}: with default settings, "
        "and with the release's models, which are the English embedder and no learned reader. The "
        "three servers take short turns, so that a slow spell of the machine falls on all. Each "
        f"takes {load.conversations} live support conversations at {load.rate} calls a second, "
        f"and then at rising rates. The warm reads are of {_TURNS} turns of LoCoMo, with no query "
        "asked twice. CPU is the server's own, from `/proc`. The idle fleet is a server, a worker, "
        f"Redis and ClickHouse, for {load.seconds:g} seconds after a few conversations."
    )
    return Section("Beside the last release", method, rows)


def _side_by_side(versions: list[Version], folder: Path, load: Load, size: float) -> Figures:
    async def run(addresses: list[tuple[str, int]]) -> Figures:
        async with AsyncExitStack() as stack:
            servers = []
            for url, pid in addresses:
                http = await stack.enter_async_context(_client(url))
                servers.append(_Server(Traffic(http, chats, load.conversations), pid))
            return await _warm_reads(servers, folder, size) | await _live(servers, load)

    chats = english_chats(folder)
    with ExitStack() as stack:
        figures = asyncio.run(run([stack.enter_context(_started(each)) for each in versions]))
    return figures | {_IMPORT: _import_rates(versions, chats, size)}


@contextmanager
def _started(version: Version) -> Iterator[tuple[str, int]]:
    source, settings = version
    with (
        tempfile.TemporaryDirectory() as store,
        server("--data", store, source=source, settings=settings) as address,
    ):
        yield address


def _client(url: str) -> aiohttp.ClientSession:
    connector, timeout = aiohttp.TCPConnector(limit=0), aiohttp.ClientTimeout(total=600)
    return aiohttp.ClientSession(url, connector=connector, timeout=timeout)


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


async def _warm_reads(servers: list[_Server], folder: Path, size: float) -> Figures:
    histories, figures = list(locomo(folder))[2:], {}
    lines = [message | {"user": "reader"} for message in histories[0].messages[:_TURNS]]
    for traffic, _ in servers:
        await traffic.send("import", {"lines": lines})
        await traffic.send("sync", {})
    queries = iter(dict.fromkeys(q.text for each in histories for q in each.questions))

    async def read(route: str, rounds: int) -> None:
        for _ in range(rounds):
            asked = list(islice(queries, _READS_A_TURN))
            for (traffic, _), query in product(servers, asked):
                await traffic.send(route, {"user": "reader", "query": query})

    rounds = math.ceil(_READS * size / _READS_A_TURN)
    for route in ("search", "context"):
        await read(route, 1)
        with _cpu_ms_of(servers) as used:
            await read(route, rounds)
        figures[f"CPU of a warm `{route}`"] = [
            ms / (rounds * _READS_A_TURN) for ms in used.values()
        ]
    return figures


async def _live(servers: list[_Server], load: Load) -> Figures:
    for traffic, _ in servers:
        await traffic.begin()
        await traffic.offer(load.rate, load.seconds / 2)
    outcomes = [Outcome() for _ in servers]
    with _cpu_ms_of(servers) as used:
        for _ in range(math.ceil(load.seconds / _SECONDS_A_TURN)):
            for (traffic, _), outcome in zip(servers, outcomes, strict=True):
                for route, taken in (await traffic.offer(load.rate, _SECONDS_A_TURN)).taken.items():
                    outcome.taken[route] += taken
    return {
        "CPU a call": [ms / each.served for ms, each in zip(used.values(), outcomes, strict=True)],
        **{f"`{r}`, p50": [each.ms(r, 50) for each in outcomes] for r in ("add", "context")},
        _RATE: [await highest_rate(traffic, load) for traffic, _ in servers],
    }


def _cpu_ms_of(servers: list[_Server]) -> AbstractContextManager[dict[str, float]]:
    return cpu_ms({str(pid): pid for _, pid in servers})


def _import_rates(versions: list[Version], chats: list[Chat], size: float) -> list[float]:
    """An import is answered once it has been folded.

    Each has a new server to itself, since one that has had an import goes on to embed it.
    """

    async def timed(url: str) -> float:
        async with _client(url) as http:
            traffic = Traffic(http, chats, 0)
            await traffic.send("import", {"lines": lines[:_WARM_UP]}, tenant="warm")
            await traffic.send("sync", {})
            started = time.perf_counter()
            for start in range(0, len(lines), _BATCH):
                await traffic.send("import", {"lines": lines[start : start + _BATCH]})
            return time.perf_counter() - started

    every = (line for chat in endless(chats) for line in chat)
    lines: list[Json] = list(islice(every, math.ceil(_IMPORTED * size)))
    seconds = [0.0] * len(versions)
    for _, (n, version) in product(range(_IMPORTS), enumerate(versions)):
        with _started(version) as (url, _pid):
            seconds[n] += asyncio.run(timed(url))
    return [_IMPORTS * len(lines) / each for each in seconds]
