"""The fleet beside the embedded store and bare Kafka, with every server on this machine."""

import asyncio
import math
import tempfile
import time
from collections import defaultdict
from collections.abc import Awaitable
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

import numpy as np
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from redis import Redis

from afterlog import Added, AsyncMemory
from afterlog.services.app.wiring import open_runtime, open_service
from afterlog.services.app.worker import running_worker
from afterlog.services.core.runtime import Runtime
from afterlog.services.core.settings import Settings, load_settings
from afterlog.services.core.stores import open_stores
from afterlog.services.ingest.add import read_line
from afterlog.streams.events import Actor
from afterlog.streams.events.messages import LoggedMessage, MessagesAdded
from benchmarks.datasets import Json, support_lines
from benchmarks.speed.ingest import seconds_of
from benchmarks.speed.results import Row, Section
from deploy.local.stack import Stack
from deploy.local.worker import Worker

_WARM_UP = 1500
"""Messages, or adds. The broker's Java is slow until it has been compiled."""
_ADDS = 2000
_SESSIONS = 20
_ALONE = {"embedder": "none", "reader": "none"}
"""So that this process's CPU is all that the fold costs."""


def as_events(lines: list[Json], whole_chats: bool) -> list[MessagesAdded]:
    """A chat has 20 messages on average."""
    groups = defaultdict(list)
    for n, line in enumerate(lines):
        subject, checked = read_line(line)
        message = LoggedMessage(id=checked.id, at=checked.at, message=checked.message)
        groups[subject, checked.session, 0 if whole_chats else n].append(message)
    return [
        MessagesAdded(tenant="default", subject=who, session=chat, actor=Actor(), messages=messages)
        for (who, chat, _), messages in groups.items()
    ]


async def fold_seconds(settings: Settings, events: list[MessagesAdded]) -> float:
    """This process's CPU, from opening a store whose log is full until the tables have it all."""
    async with AsyncExitStack() as stack:
        writer = await open_runtime(settings, stack)
        for start in range(0, len(events), 500):
            await writer.journal.append(events[start : start + 500])
        await writer.schema.ensure(1)
    started = time.process_time()
    async with AsyncExitStack() as stack:
        if settings.is_fleet:
            runtime = await stack.enter_async_context(running_worker(settings, vectors=False))
        else:
            service = await open_service(settings)
            stack.push_async_callback(service.close)
            runtime = service.runtime
        await _until_flushed(runtime)
        return time.process_time() - started


async def _until_flushed(runtime: Runtime) -> None:
    for partition, end in enumerate(await runtime.ends()):
        while True:
            snapshot = await runtime.live.working.read(partition, {})
            if snapshot and snapshot.flushed >= end:
                break
            await asyncio.sleep(0.1)


async def folding(stack: Stack, lines: list[Json]) -> list[Row]:
    async def row(name: str, events: list[MessagesAdded], *target: Any) -> Row:
        messages = sum(len(event.messages) for event in events)
        embedded, fleet = [
            messages / await fold_seconds(load_settings(**given, **_ALONE), events)
            for given in ({"data": stack.folder / name}, stack.settings(name))
        ]
        measure = f"Log to projections on a worker, {messages / len(events):.0f} to a record"
        return Row(measure, "a CPU second", fleet, "Embedded", embedded, *target)

    await row("warm_up", as_events(lines[: len(lines) // 20], whole_chats=True))
    return [
        await row("chats", as_events(lines, whole_chats=True), "at least", 0.7),
        await row("turns", as_events(lines, whole_chats=False)),
    ]


async def bare_round_trips(stack: Stack, resources: AsyncExitStack):
    """Gives a function that produces a record, with acks=all, and consumes it."""
    stores = await open_stores(load_settings(**stack.settings("bare")), resources)
    place, address = TopicPartition(stores.events.topic, 0), stack.kafka.address
    producer = AIOKafkaProducer(bootstrap_servers=address, enable_idempotence=True, acks="all")
    consumer = AIOKafkaConsumer(bootstrap_servers=address, auto_offset_reset="earliest")
    await resources.enter_async_context(producer)
    await resources.enter_async_context(consumer)
    consumer.assign([place])

    async def round_trip() -> None:
        await producer.send_and_wait(place.topic, bytes(600), partition=place.partition)
        await consumer.getone()

    return round_trip


async def live_chats(stack: Stack, lines: list[Json], size: float) -> list[Row]:
    settings = stack.settings("live") | {"patience_seconds": 60}
    warm_up, timed, chats = (math.ceil(n * size) for n in (_WARM_UP, _ADDS, _SESSIONS))
    async with AsyncExitStack() as resources:
        resources.enter_context(Worker(stack.folder / "worker", settings))
        memory = await resources.enter_async_context(AsyncMemory(**settings))
        kilobytes = await _session_kilobytes(stack, memory, as_events(lines, True)[-chats:])
        round_trip, seconds = await bare_round_trips(stack, resources), []
        for line in lines[: warm_up + timed]:
            message = {"role": line["role"], "content": line["content"]}
            adding = memory.add(message, user=line["user"], session=line["session"])
            seconds.append([await seconds_of(round_trip()), await seconds_of(_readable(adding))])
            await asyncio.sleep(0.01)
    rows = [Row("An active session in Redis", "kB", kilobytes, "50 kB", 50, "under")]
    for p in (50, 95):
        bare, add = map(float, 1000 * np.percentile(seconds[warm_up:], p, axis=0))
        rows.append(Row(f"`add` until readable, p{p}", "ms", add, "A bare Kafka round trip", bare))
    return rows


async def _readable(adding: Awaitable[Added]) -> None:
    assert (await adding).readable


async def _session_kilobytes(
    stack: Stack, memory: AsyncMemory, chats: list[MessagesAdded]
) -> float:
    """All that Redis holds once each chat has been played, with a context for each question."""
    for n, chat in enumerate(chats):
        place = {"user": f"active-{n}", "session": chat.session}
        for message in (logged.message for logged in chat.messages):
            await memory.add(message, **place)
            if message["role"] == "user":
                await memory.context(message["content"], **place)
    await memory.sync()
    with Redis.from_url(stack.redis.address) as redis:
        held = sum(redis.memory_usage(key, samples=0) or 0 for key in redis.scan_iter())
    return held / len(chats) / 1000


def measure(folder: Path, size: float) -> Section:
    lines = list(support_lines(folder))
    lines = lines[: math.ceil(len(lines) * size)]
    with tempfile.TemporaryDirectory() as scratch, Stack(Path(scratch)) as stack:
        live = asyncio.run(live_chats(stack, lines, size))
        rows = [*asyncio.run(folding(stack, lines)), *live]
    method = (
        f"Kafka, Redis and ClickHouse share the machine. {len(lines):,} support messages are "
        "folded without vectors. The embedded store's CPU includes ClickHouse, which is inside it, "
        "and the worker's leaves the servers out. A session is one support chat, with a context "
        "for each of the customer's turns. A round trip is an acknowledged produce, and a consume."
    )
    return Section("The fleet", method, rows)
