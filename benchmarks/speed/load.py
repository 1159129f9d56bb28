"""Latency over HTTP as the rate of calls rises past what a server can take, in both modes."""

import asyncio
import math
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import aiohttp

from benchmarks.serving import server
from benchmarks.speed.chart import figure
from benchmarks.speed.data import Chat, english_chats
from benchmarks.speed.results import Row, Section
from benchmarks.speed.traffic import Outcome, Traffic
from deploy.local.stack import Stack, write_settings
from deploy.local.worker import Worker

_CONVERSATIONS = 1000
_SECONDS = 15
_RATES = (12, 25, 50, 100, 200, 400, 800, 1600)
_STEPS_PAST = 2
"""How many rates are tried at which calls are shed."""
_HEADS = ["Mode", "Calls a second", "Served a second", "Shed", "Failed"]
_HEADS += ["`add` p50, p95, p99, ms", "`context` p50, p95, p99, ms", "Server's peak, MB"]


class Step(NamedTuple):
    rate: int
    outcome: Outcome
    megabytes: float


class Run(NamedTuple):
    steps: list[Step]
    beside_an_import: Outcome
    """At the second rate."""
    imported_a_second: float


@contextmanager
def _embedded(folder: Path) -> Iterator[tuple[str, int]]:
    with server("--data", folder) as address:
        yield address


@contextmanager
def _fleet(folder: Path) -> Iterator[tuple[str, int]]:
    with Stack(folder) as stack:
        settings = stack.settings()
        with (
            server("--config", write_settings(folder / "server.toml", settings)) as address,
            Worker(folder / "worker", settings),
        ):
            yield address


_MODES: dict[str, Callable] = {"Embedded": _embedded, "Fleet": _fleet}


def measure(folder: Path, size: float) -> Section:
    chats, conversations = english_chats(folder), math.ceil(_CONVERSATIONS * size)
    seconds, table, rows = max(_SECONDS * size, 2), [_HEADS], []
    for mode, start in _MODES.items():
        with tempfile.TemporaryDirectory() as scratch, start(Path(scratch)) as (url, pid):
            run = asyncio.run(_run(url, pid, chats, conversations, seconds))
        table += [_cells(mode, step) for step in run.steps]
        rows += _rows(mode, run)
    method = (
        f"One server takes {conversations:,} live support conversations over HTTP, each of a "
        "customer with one earlier chat. As one ends, another customer's begins, with a cold read. "
        "Every turn is an `add`, and each of the customer's is "
        f"followed by a `context`. Calls arrive at random for {seconds:g} seconds at each rate, "
        "whether or not earlier ones were answered, and are timed from when they were due. Shed "
        "calls got 429 or 503 with `Retry-After`. The clients share the machine with the server, "
        "and on the fleet so do one worker, Kafka, Redis and ClickHouse."
    )
    return Section("Under load", method, rows, table=table)


async def _run(url: str, pid: int, chats: list[Chat], conversations: int, seconds: float) -> Run:
    connector, timeout = aiohttp.TCPConnector(limit=0), aiohttp.ClientTimeout(total=600)
    async with aiohttp.ClientSession(url, connector=connector, timeout=timeout) as http:
        traffic, steps = Traffic(http, chats, conversations), []
        await traffic.begin()
        await traffic.offer(_RATES[1], seconds)
        for rate in _RATES:
            await traffic.send("sync", {})
            steps.append(Step(rate, await traffic.offer(rate, seconds), _peak_megabytes(pid)))
            print(*_cells("", steps[-1]), sep=" | ", file=sys.stderr)
            if sum(step.outcome.shed > 0 for step in steps) == _STEPS_PAST:
                break
        await traffic.send("sync", {})
        offering = asyncio.create_task(traffic.offer(_RATES[1], seconds))
        imported = await traffic.import_until(offering)
        return Run(steps, await offering, imported / seconds)


def _cells(mode: str, step: Step) -> list[str]:
    outcome = step.outcome
    shed = outcome.shed / (outcome.served + outcome.shed + outcome.failed)
    counts = f"{step.rate:,}", f"{outcome.served / outcome.seconds:,.0f}", f"{shed:.0%}"
    times = (
        " / ".join(f"{outcome.ms(route, p):,.0f}" for p in (50, 95, 99))
        for route in ("add", "context")
    )
    return [mode, *counts, str(outcome.failed), *times, figure(step.megabytes)]


def _rows(mode: str, run: Run) -> list[Row]:
    quiet, busy = run.steps[1], run.beside_an_import
    refused = f", with {busy.shed + busy.failed} refused" if busy.shed or busy.failed else ""
    beside = (
        f"{mode}: `context` at {quiet.rate} calls a second{refused}, while another tenant "
        f"imports {run.imported_a_second:,.0f} messages a second"
    )
    return [
        Row(f"{beside}, p{p}", "ms", busy.ms("context", p), "Alone", quiet.outcome.ms("context", p))
        for p in (50, 95)
    ]


def _peak_megabytes(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024
