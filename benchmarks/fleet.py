"""The fleet beside the embedded store, and beside bare Kafka, with every server on this machine.

Run: python -m benchmarks.fleet DATA_FOLDER
"""

import argparse
import asyncio
import tempfile
import time
from collections import defaultdict
from contextlib import AsyncExitStack
from pathlib import Path

import numpy as np
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition

from afterlog import AsyncMemory
from afterlog.services.ingest import read_line
from afterlog.services.runtime import Runtime
from afterlog.services.settings import Settings, load_settings
from afterlog.services.wiring import open_runtime, open_service, open_stores
from afterlog.services.worker.running import running_worker
from afterlog.streams.events import Actor
from afterlog.streams.events.messages import LoggedMessage, MessagesAdded
from benchmarks.fleet_parity import Json, support_chats
from deploy.local.stack import Stack
from deploy.local.worker import Worker

_WARM_UP = 1500
"""Messages, or adds. The broker's Java is slow until it has been compiled."""
_ADDS = 2000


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


async def report_folding(stack: Stack, lines: list[Json]) -> None:
    async def rates(name: str, events: list[MessagesAdded]) -> list[float]:
        modes = {"data": stack.folder / name}, stack.settings(name)
        messages = sum(len(event.messages) for event in events)
        return [
            messages / await fold_seconds(load_settings(**given, embedder="none"), events)
            for given in modes
        ]

    await rates("warm_up", as_events(lines[:: len(lines) // _WARM_UP], whole_chats=True))
    print("| Messages a record | Embedded, a CPU second | Worker, a CPU second | Ratio |")
    print("|---|---|---|---|")
    for name, whole_chats in [("chats", True), ("turns", False)]:
        events = as_events(lines, whole_chats)
        embedded, fleet = await rates(name, events)
        size = len(lines) / len(events)
        print(f"| {size:.1f} | {embedded:,.0f} | {fleet:,.0f} | {fleet / embedded:.2f} |")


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


async def report_latency(stack: Stack, lines: list[Json]) -> None:
    """The chats are played turn by turn, so one add in twenty opens a session and mints a key."""
    settings = stack.settings("latency") | {"patience_seconds": 60}
    bare, adds = [], []
    async with AsyncExitStack() as resources:
        resources.enter_context(Worker(stack.folder / "worker", settings))
        memory = await resources.enter_async_context(AsyncMemory(**settings))
        round_trip = await bare_round_trips(stack, resources)
        for line in lines[: _WARM_UP + _ADDS]:
            message = {"role": line["role"], "content": line["content"]}
            started = time.perf_counter()
            await round_trip()
            between = time.perf_counter()
            added = await memory.add(message, user=line["user"], session=line["session"])
            adds.append(time.perf_counter() - between)
            bare.append(between - started)
            assert added.readable
            await asyncio.sleep(0.01)
    bare_ms, add_ms = (np.percentile(each[_WARM_UP:], [50, 95]) * 1000 for each in (bare, adds))
    print("| Milliseconds | p50 | p95 |\n|---|---|---|")
    print("| Bare Kafka: produce, acknowledge, consume | {:.1f} | {:.1f} |".format(*bare_ms))
    print("| `add`, until readable | {:.1f} | {:.1f} |".format(*add_ms))
    print("| Ratio | {:.1f} | {:.1f} |".format(*add_ms / bare_ms))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    lines = support_chats(parser.parse_args().data)
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder)) as stack:
        asyncio.run(report_latency(stack, lines))
        print(f"\nFrom the log to the projections, {len(lines):,} messages, without vectors:\n")
        asyncio.run(report_folding(stack, lines))


if __name__ == "__main__":
    main()
