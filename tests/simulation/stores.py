"""Servers in memory, and the ports through which one process reaches them.

Each operation goes through `send(server, action, writes)`, which may delay it, fail it, or lose its
answer.
"""

import asyncio
from collections import defaultdict

from afterlog.projections.stores.clickhouse.client import ClickHouse
from afterlog.projections.stores.key_store import ProjectedKeyStore
from afterlog.projections.stores.working_memory.local import LocalWorkingMemory
from afterlog.services.core.runtime import Stores
from afterlog.streams.concurrency import Signal
from afterlog.streams.crypto.master_key import MasterKey
from afterlog.streams.log.port import MAX_RECORD_BYTES, Position, Record, Stored, partition_of

PATIENCE = 0.5
_LEASE_SECONDS = 0.3
"""Longer than a fleet's, so that more calls fall within one."""


class Topic:
    def __init__(self, partitions):
        self.records = [[] for _ in range(partitions)]
        self.changed = Signal()
        self.news_delay = 0
        """How late those who wait for a record hear of it."""

    def first(self):
        """Its first partition alone."""
        alone = Topic(1)
        alone.records, alone.changed = self.records[:1], self.changed
        return alone

    def append(self, record):
        partition = partition_of(record.key, len(self.records))
        records = self.records[partition]
        records.append(Stored(len(records), *record))
        self.changed.notify()
        return Position(partition, len(records) - 1)


class Servers:
    def __init__(self, partitions, database, random):
        self.events, self.control, self.keys = Topic(partitions), Topic(1), Topic(partitions)
        self.erasures = Topic(partitions)
        self.database = database
        self.working = defaultdict(LocalWorkingMemory)
        """By store and generation."""
        self.flush_requests = Topic(1)
        self.inserts = []
        """Of customers' rows, each as a statement and its parameters."""
        self._random = random

    def stores(self, send, mode="fleet"):
        events, control, keys, first, erasures = (
            _Log(topic, send, self._random)
            for topic in (self.events, self.control, self.keys, self.keys.first(), self.erasures)
        )
        clickhouse = _ClickHouse(self.database, self.inserts, send)
        of_a_fleet = {
            "patience": PATIENCE,
            "lease_seconds": _LEASE_SECONDS,
            "flush_requests": _FlushRequests(self.flush_requests, send),
        }
        return Stores(
            mode=mode,
            location="a simulation",
            master_key=MasterKey([bytes(32)]),
            events=events,
            control=control,
            erasures=erasures,
            keys=ProjectedKeyStore(keys, first, clickhouse, segment_seconds=3600),
            clickhouse=clickhouse,
            working=lambda store, number: _WorkingMemory(self.working[store, number], send),
            **of_a_fleet if mode == "fleet" else {},
        )


class _Log:
    def __init__(self, topic, send, random):
        self.partitions = len(topic.records)
        self._topic, self._send, self._random = topic, send, random

    async def append(self, records):
        """One by one, since after an error only some may be in the log."""
        return [
            await self._send("log", lambda record=record: self._topic.append(record), True)
            for record in records
        ]

    async def read(self, partition, start, limit):
        return await self._send("log", lambda: self._read(partition, start, limit), False)

    async def end(self, partition):
        return await self._send("log", self._topic.records[partition].__len__, False)

    async def ends(self):
        return await self._send("log", lambda: list(map(len, self._topic.records)), False)

    async def wait(self, partition, offset, timeout):
        records = self._topic.records[partition]
        is_there = await self._topic.changed.until(lambda: len(records) > offset, timeout)
        if self._topic.news_delay:
            await asyncio.sleep(self._topic.news_delay)
        return is_there

    def _read(self, partition, start, limit):
        """Often fewer than were asked for, so that no two folds have the same batches."""
        some = limit if self._random is None else self._random.choice([limit, limit, 5, 2])
        records, size = [], 0
        for record in self._topic.records[partition][start : start + min(limit, some)]:
            if size < MAX_RECORD_BYTES:
                records.append(record)
                size += len(record.value)
        return records


class _ClickHouse(ClickHouse):
    def __init__(self, database, inserts, send):
        self._database, self._inserts, self._send = database, inserts, send

    async def command(self, sql, **parameters):
        await self._send("clickhouse", lambda: self._database.execute(sql, parameters), True)

    async def select(self, sql, **parameters):
        return await self._send(
            "clickhouse", lambda: self._database.execute(sql, parameters), False
        )

    async def ping(self):
        await self._send("clickhouse", lambda: None, False)

    async def select_columns(self, sql, **parameters):
        return [list(column) for column in zip(*await self.select(sql, **parameters), strict=True)]

    async def insert_json(self, table, data):
        if "episodes" in table or "facts" in table:
            self._inserts.append((f"INSERT INTO {table}", {"data": data}))
        await self.command(f"INSERT INTO {table}", data=data)


class _WorkingMemory:
    """The embedded store's working memory, shared as Redis is."""

    def __init__(self, memory, send):
        self._memory, self._send = memory, send

    def read(self, *arguments):
        return self._send("working", lambda: at_once(self._memory.read(*arguments)), False)

    def publish(self, *arguments):
        return self._send("working", lambda: at_once(self._memory.publish(*arguments)), True)

    def settle(self, *arguments):
        return self._send("working", lambda: at_once(self._memory.settle(*arguments)), True)

    def drop(self):
        return self._send("working", lambda: at_once(self._memory.drop()), True)

    async def wait(self, *arguments):
        reached = await self._memory.wait(*arguments)
        return await self._send("working", lambda: reached, False)


class _FlushRequests:
    def __init__(self, topic, send):
        self._topic, self._send, self._heard = topic, send, 0

    def send(self):
        return self._send("working", lambda: self._topic.append(Record(b"", b"")), True)

    async def receive(self):
        (sent,) = self._topic.records
        await self._topic.changed.until(lambda: len(sent) > self._heard, 1)
        heard, self._heard = self._heard, await self._send("working", sent.__len__, False)
        return self._heard > heard


def at_once(coroutine):
    """The result of a coroutine that never waits."""
    try:
        coroutine.send(None)
    except StopIteration as ended:
        return ended.value
    raise AssertionError("it waited")
