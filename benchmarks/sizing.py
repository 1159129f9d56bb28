"""Measures what a message and a read cost each part of a fleet, and scales that up.

Run: python -m benchmarks.sizing DATA_FOLDER (on Linux; it starts its own servers)
"""

import argparse
import asyncio
import sys
import tempfile
from collections import defaultdict
from contextlib import AsyncExitStack
from pathlib import Path

from redis import Redis

from afterlog import AsyncMemory
from afterlog.services.core.runtime import Stores
from afterlog.services.core.settings import load_settings
from afterlog.services.core.stores import open_stores
from afterlog.streams.log.port import scan
from benchmarks.datasets import support_lines
from benchmarks.serving import cpu_seconds, server
from deploy.local.stack import Stack, write_settings
from deploy.local.worker import Worker

PEAK_MESSAGES = 100_000
"""A second."""
READS_PER_MESSAGE = 0.5
"""One context before each of an agent's turns."""
UTILISATION = 0.6
CUSTOMERS = 100_000_000
MESSAGES_PER_CUSTOMER = 100
COPIES = {"Kafka": 3, "ClickHouse": 1}
REDIS_IDLE_SECONDS = 1800

_CHATS, _WARM_UP_CHATS, _AT_ONCE = 32, 8, 32
Chat = list[dict]


def english_chats(data: Path) -> list[Chat]:
    """The default embedder skips Chinese, which would flatter the vector workers."""
    chats = defaultdict(list)
    for line in support_lines(data):
        chats[line["user"], line["session"]].append(line)
    return [chat for chat in chats.values() if chat[0]["content"].isascii()]


async def stored_bytes(stores: Stores, redis: Redis) -> dict[str, int]:
    kafka, log = 0, stores.events
    for partition in range(log.partitions):
        async for records in scan(log, partition, 0, await log.end(partition)):
            kafka += sum(len(record.key) + len(record.value) for record in records)
    for (table,) in await stores.clickhouse.select("SHOW TABLES WHERE engine LIKE '%MergeTree'"):
        await stores.clickhouse.command(f"OPTIMIZE TABLE {table} FINAL")
    ((clickhouse,),) = await stores.clickhouse.select(
        "SELECT sum(bytes_on_disk) FROM system.parts WHERE active AND database = currentDatabase()"
    )
    held = sum(redis.memory_usage(key, samples=0) or 0 for key in redis.scan_iter())
    return {"Kafka": kafka, "ClickHouse": clickhouse, "Redis": held}


async def write(memory: AsyncMemory, chat: Chat) -> int:
    for line in chat:
        message = {"role": line["role"], "content": line["content"]}
        await memory.add(message, user=line["user"], session=line["session"])
    return len(chat)


async def read(memory: AsyncMemory, chat: Chat) -> int:
    for line in chat[::2]:
        await memory.context(line["content"], user=line["user"], session=line["session"])
    return len(chat[::2])


class Fleet:
    async def start(self, stack: Stack, resources: AsyncExitStack) -> None:
        settings = stack.settings() | {"patience_seconds": 60}
        config = write_settings(stack.folder / "server.toml", settings)
        url, server_pid = resources.enter_context(server("--config", config))
        self.pids = {"Servers": server_pid}
        for work, name in (("fold", "Fold workers"), ("vectors", "Vector workers")):
            worker = resources.enter_context(Worker(stack.folder / work, settings, "--only", work))
            self.pids[name] = worker.process.pid
        self.pids |= {type(each).__name__: each.pid for each in stack.servers}
        self.memory = await resources.enter_async_context(AsyncMemory(url))
        self.stores = await open_stores(load_settings(**settings), resources)
        self.redis = resources.enter_context(Redis.from_url(stack.redis.address))

    async def cost(self, play, chats: list[Chat]) -> tuple[dict[str, float], dict[str, float]]:
        """CPU seconds by process, and bytes by store, for one call."""

        async def in_turn(some: list[Chat]) -> int:
            return sum([await play(self.memory, chat) for chat in some])

        print(f"Playing {len(chats)} chats: {play.__name__}", file=sys.stderr)
        stored = await stored_bytes(self.stores, self.redis)
        before = {name: cpu_seconds(pid) for name, pid in self.pids.items()}
        calls = sum(await asyncio.gather(*(in_turn(chats[n::_AT_ONCE]) for n in range(_AT_ONCE))))
        await self.memory.sync()
        cpu = {name: (cpu_seconds(pid) - before[name]) / calls for name, pid in self.pids.items()}
        after = await stored_bytes(self.stores, self.redis)
        return cpu, {name: (size - stored[name]) / calls for name, size in after.items()}


def report_cores(adds: dict[str, float], reads: dict[str, float]) -> None:
    print("| Part | CPU for an `add`, ms | CPU for a `context`, ms | Cores |\n|---|---|---|---|")
    for name in adds:
        cores = PEAK_MESSAGES * (adds[name] + READS_PER_MESSAGE * reads[name]) / UTILISATION
        print(f"| {name} | {adds[name] * 1000:.2f} | {reads[name] * 1000:.2f} | {cores:,.0f} |")


def report_space(adds: dict[str, float], reads: dict[str, float]) -> None:
    print(
        "\n| Store | Bytes for an `add` | Bytes for a `context` | Held, TB | An hour at peak, TB |"
    )
    print("|---|---|---|---|---|")
    for name in adds:
        each = (adds[name] + READS_PER_MESSAGE * reads[name]) * COPIES.get(name, 1) / 1e12
        is_kept = name in COPIES
        held = CUSTOMERS * MESSAGES_PER_CUSTOMER if is_kept else PEAK_MESSAGES * REDIS_IDLE_SECONDS
        hourly = f"{each * PEAK_MESSAGES * 3600:.2f}" if is_kept else ""
        print(f"| {name} | {adds[name]:,.0f} | {reads[name]:,.0f} | {each * held:.2f} | {hourly} |")


async def measure(stack: Stack, chats: list[Chat]) -> None:
    async with AsyncExitStack() as resources:
        fleet = Fleet()
        await fleet.start(stack, resources)
        for play in (write, read):
            await fleet.cost(play, chats[-_WARM_UP_CHATS:])
        add_cpu, add_bytes = await fleet.cost(write, chats[:_CHATS])
        read_cpu, read_bytes = await fleet.cost(read, chats[:_CHATS])
    report_cores(add_cpu, read_cpu)
    report_space(add_bytes, read_bytes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    chats = english_chats(parser.parse_args().data)
    with tempfile.TemporaryDirectory() as folder, Stack(Path(folder)) as stack:
        asyncio.run(measure(stack, chats))


if __name__ == "__main__":
    main()
