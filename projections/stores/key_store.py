"""A fleet's key store: a compacted topic, projected to ClickHouse for look-up.

A key is durable once it is in the log. A look-up joins the table with the records past the table's
checkpoint, so it needs no worker. One worker keeps that tail short, and any process that finds it
long projects it first, which is also how a lost table is refilled.
"""

import asyncio
import base64
import logging
import operator
import textwrap
import time
import zlib
from collections.abc import (
    AsyncIterator,
    Awaitable,
    Callable,
    Collection,
    Iterable,
    Iterator,
    Sequence,
)
from functools import partial
from typing import Any, NamedTuple

import orjson

from afterlog.errors import UnavailableError
from afterlog.projections.stores.clickhouse.client import ClickHouse, chunks
from afterlog.projections.stores.clickhouse.purge import outlive_old_parts
from afterlog.projections.stores.clickhouse.schema import SETTINGS
from afterlog.streams.crypto.data_keys import KEY_PREFIX
from afterlog.streams.log.port import Log, Record, Stored, StoredKey, partition_of, scan

# How keys stand in their topic:
#
#     ID              the key, or once it is destroyed, a marker
#     destroyed/ID    the same marker
#     nudge           nothing
#
# Compaction keeps the last record of each name. So the first marker takes the key off the brokers'
# disks, and the second outlives any key that is put under that id later. Four bytes before each
# name choose a partition, and a key's later forms go where it does. Release 0.1 had one partition
# and no such bytes. Its keys stay there, since a marker must go where its key did.


logger = logging.getLogger("afterlog")

_NUDGE = b"nudge"


def encode(key: StoredKey) -> list[Record]:
    wrapped = None if key.wrapped is None else base64.b64encode(key.wrapped).decode()
    value = orjson.dumps(key._asdict() | {"wrapped": wrapped})
    names = [f"destroyed/{key.id}", key.id] if wrapped is None else [key.id]
    return [Record(_place_of(key.id) + name.encode(), value) for name in names]


def _place_of(key_id: str) -> bytes:
    if not key_id.startswith(KEY_PREFIX):
        return b""
    return zlib.crc32(key_id.partition(".")[0].encode()).to_bytes(4)


def decode(records: Iterable[Stored]) -> Iterator[tuple[int, StoredKey]]:
    """Each key with its offset. Passing over a record loses nothing: a missing key is an outage."""
    for record in records:
        if not record.key.endswith(_NUDGE):
            try:
                yield record.offset, _key(record.value)
            except (ValueError, TypeError, KeyError):
                logger.error("Ignoring record %d of the key topic: it is no key.", record.offset)


def _key(value: bytes) -> StoredKey:
    fields = orjson.loads(value)
    wrapped = None if fields["wrapped"] is None else base64.b64decode(fields["wrapped"])
    return StoredKey(
        str(fields["id"]), str(fields["subject_hash"]), str(fields["session_hash"]), wrapped
    )


def merge(keys: dict[str, StoredKey], later: Iterable[StoredKey]) -> dict[str, StoredKey]:
    """A key replaces one of its id, unless that was destroyed."""
    for key in later:
        if key.id not in keys or keys[key.id].wrapped is not None:
            keys[key.id] = key
    return keys


# The key topic's projection.
# The row with an empty id is the checkpoint. It goes in with the keys and comes out with them, so
# one query tells both what the table holds and how far it can be trusted. Its session is the list
# of the partitions' offsets, and its offset is their sum. Release 0.1 wrote no list.


_COLUMNS = """id String, destroyed Bool, subject_hash String, session_hash String, wrapped String,
    `offset` UInt64"""
_CREATE = f"""CREATE TABLE IF NOT EXISTS keys (
        {_COLUMNS}, INDEX by_subject subject_hash TYPE bloom_filter(0.001) GRANULARITY 16
    ) ENGINE = ReplacingMergeTree(`offset`) ORDER BY (id, destroyed)
    {textwrap.indent(SETTINGS, "    ").lstrip()}"""
IDS_PER_QUERY = 2000  # A server takes 128 KiB for one parameter.


class Found(NamedTuple):
    keys: dict[str, StoredKey]
    checkpoints: list[int]
    """They reflect every record of each partition before its own."""


class KeyTable:
    def __init__(self, clickhouse: ClickHouse, partitions: int = 1) -> None:
        self._clickhouse = clickhouse
        self._partitions = partitions

    async def by_id(self, ids: Collection[str]) -> Found:
        return await self._find("id IN {ids:Array(String)}", ids=["", *ids])

    async def by_subject(self, subjects: Collection[str]) -> Found:
        return await self._find("subject_hash IN {ids:Array(String)}", ids=["", *subjects])

    async def page(self, after: str) -> Found:
        following = f"""SELECT DISTINCT id FROM keys WHERE id > {{after:String}}
            ORDER BY id LIMIT {IDS_PER_QUERY}"""
        return await self._find(f"id IN (SELECT '' UNION ALL ({following}))", after=after)

    async def insert(
        self, keys: Sequence[tuple[int, StoredKey]], starts: list[int], ends: list[int]
    ) -> None:
        """Takes the keys between these offsets of each partition, unless earlier ones were lost."""
        held = "if(session_hash = '', [`offset`], JSONExtract(session_hash, 'Array(UInt64)'))"
        intact = f"""{not any(starts):d} OR (SELECT count() FROM keys WHERE id = ''
            AND arrayAll((a, b) -> a >= b, arrayResize({held}, {len(starts)}), {starts})) > 0"""
        reached = StoredKey("", "", str(ends), b"")
        await self._clickhouse.insert(
            f"keys SELECT * FROM input('{_COLUMNS}') WHERE {intact}",
            [_row(offset, key) for offset, key in [*keys, (sum(ends), reached)]],
        )
        if not await self._clickhouse.record_parts():
            await self._create()

    async def lingering(self, ids: Collection[str] | None) -> list[StoredKey]:
        """The markers of destroyed keys that are still in the table, among these ids or all."""
        among = "" if ids is None else "AND id IN {ids:Array(String)}"
        # Looking among all is the check before a certificate, so it must reach every replica.
        select = self._clickhouse.select_on_each if ids is None else self._clickhouse.select
        rows = await select(
            f"""SELECT DISTINCT id, subject_hash, session_hash FROM keys
            WHERE NOT destroyed AND id IN (SELECT id FROM keys WHERE destroyed {among})
            LIMIT {IDS_PER_QUERY}""",
            ids=list(ids or ()),
        )
        return [StoredKey(key_id, subject, session, None) for key_id, subject, session in rows]

    async def delete(self, ids: list[str]) -> None:
        """Rewrites the parts that hold these keys, and keeps their markers."""
        await self._clickhouse.command(
            """ALTER TABLE keys DELETE WHERE id IN {ids:Array(String)} AND NOT destroyed
            SETTINGS mutations_sync = 3""",  # It does not wait for a replica that is down.
            ids=ids,
        )

    async def outlive_old_parts(self) -> None:
        await outlive_old_parts(self._clickhouse, ["keys"], "destroyed keys")

    async def _create(self) -> None:
        await self._clickhouse.command(_CREATE)
        await self._clickhouse.inspect_parts()  # It gives a new table its settings.

    async def _find(self, condition: str, **parameters: object) -> Found:
        sql = f"SELECT * FROM keys WHERE {condition} ORDER BY `offset`"
        try:
            rows = await self._clickhouse.select_whole(sql, **parameters)
        except UnavailableError:
            await self._create()
            rows = await self._clickhouse.select_whole(sql, **parameters)
        reached = [orjson.loads(row[3]) if row[3] else [row[-1]] for row in rows if not row[0]]
        keys = merge({}, (_key_of_row(row) for row in rows if row[0]))
        last = reached[-1] if reached else []
        return Found(keys, last + [0] * (self._partitions - len(last)))


def _row(offset: int, key: StoredKey) -> dict[str, object]:
    wrapped = base64.b64encode(key.wrapped or b"").decode()
    return key._asdict() | {"destroyed": key.wrapped is None, "wrapped": wrapped, "offset": offset}


def _key_of_row(row: list[Any]) -> StoredKey:
    key_id, destroyed, subject_hash, session_hash, wrapped, _ = row
    material = None if destroyed else base64.b64decode(wrapped)
    return StoredKey(key_id, subject_hash, session_hash, material)


_LONGEST_TAIL = 20_000
"""In records, over all partitions."""


class ProjectedKeyStore:
    def __init__(
        self, log: Log, first: Log, clickhouse: ClickHouse, segment_seconds: float
    ) -> None:
        """`first` is the log's first partition alone."""
        self._log = log
        self._first = first
        self._table = KeyTable(clickhouse, log.partitions)
        self._tails = [_Tail(log, partition) for partition in range(log.partitions)]
        self._projecting = asyncio.Lock()
        self._segment_seconds = segment_seconds
        self._nudged_at = -segment_seconds

    async def put(self, keys: Sequence[StoredKey]) -> None:
        for log, is_placed in (self._log, True), (self._first, False):
            if own := [key for key in keys if bool(_place_of(key.id)) == is_placed]:
                await log.append([record for key in own for record in encode(key)])

    async def get(self, ids: Collection[str]) -> dict[str, StoredKey]:
        keys: dict[str, StoredKey] = {}
        for some in chunks(ids):
            partitions = set(map(self._partition_of, some))
            found, tails = await self._look_up(partial(self._table.by_id, some), partitions)
            keys |= merge(found, (tail[i] for tail in tails for i in some if i in tail))
        return keys

    async def recent(self, ids: Collection[str]) -> dict[str, StoredKey]:
        """Each new session brings a worker a new key, which would otherwise cost two queries."""
        ends, partitions = await self._log.ends(), set(map(self._partition_of, ids))
        tails = await asyncio.gather(*(self._tails[p].up_to(ends[p]) for p in partitions))
        return {key_id: tail[key_id] for tail in tails for key_id in ids if key_id in tail}

    async def of_subject(self, *subject_hashes: str) -> list[StoredKey]:
        keys, everywhere = list[StoredKey](), range(self._log.partitions)
        for some in map(set, chunks(subject_hashes)):
            found, tails = await self._look_up(partial(self._table.by_subject, some), everywhere)
            recent = (key for tail in tails for key in tail.values() if key.subject_hash in some)
            keys += merge(found, recent).values()
        return keys

    async def scan(self) -> AsyncIterator[list[StoredKey]]:
        ends, after = await self._project(), ""
        while True:
            page = await self._table.page(after)
            if any(map(operator.lt, page.checkpoints, ends)):
                await self._project()
            elif page.keys:
                yield list(page.keys.values())
                after = max(page.keys)
            else:
                return

    async def scrub(self) -> None:
        """Clears ClickHouse's disk. Kafka's follows by compaction."""
        await self._project()
        await self._purge(None)
        await self._table.outlive_old_parts()

    async def maintain(self) -> None:
        """For one worker to call every few seconds."""
        if time.monotonic() - self._nudged_at >= self._segment_seconds:
            # Kafka compacts only closed segments, and closes one only when a record arrives.
            places = (number.to_bytes(4) for number in range(self._log.partitions))
            await self._log.append([Record(place + _NUDGE, b"{}") for place in places])
            self._nudged_at = time.monotonic()
        await self._project()

    def _partition_of(self, key_id: str) -> int:
        return partition_of(_place_of(key_id), self._log.partitions)

    async def _look_up(
        self, query: Callable[[], Awaitable[Found]], partitions: Iterable[int]
    ) -> tuple[dict[str, StoredKey], list[dict[str, StoredKey]]]:
        """What the table has, and every key that was put in these partitions after that."""
        ends, found = await asyncio.gather(self._log.ends(), query())
        while sum(ends) - sum(found.checkpoints) > _LONGEST_TAIL:
            await self._project()
            found = await query()
        tails = (self._tails[p].covering(found.checkpoints[p], ends[p]) for p in partitions)
        return found.keys, await asyncio.gather(*tails)

    async def _project(self) -> list[int]:
        """Brings the table up to the log's ends, and says where those were."""
        ends, share = await self._log.ends(), -(-IDS_PER_QUERY // self._log.partitions)
        async with self._projecting:
            # Read again each time, since another process's checkpoint may have replaced this one's.
            while any(map(operator.lt, starts := (await self._table.by_id([])).checkpoints, ends)):
                keys, reached = list[tuple[int, StoredKey]](), list(map(max, starts, ends))
                for partition, (start, end) in enumerate(zip(starts, ends, strict=True)):
                    if batch := await anext(scan(self._log, partition, start, end, share), None):
                        keys += decode(batch)
                        reached[partition] = batch[-1].offset + 1
                await self._table.insert(keys, starts, reached)
                await self._purge([key.id for _, key in keys])
        return ends

    async def _purge(self, ids: list[str] | None) -> None:
        while markers := await self._table.lingering(ids):
            # One of them may have been put again, which compaction would keep for ever.
            await self.put(markers)
            await self._table.delete([marker.id for marker in markers])


class _Tail:
    """The keys of a recent stretch of one partition, so that a process reads each record once."""

    def __init__(self, log: Log, partition: int) -> None:
        self._log = log
        self._partition = partition
        self._longest = _LONGEST_TAIL // log.partitions
        self._keys: dict[str, StoredKey] = {}
        self._start = self._end = 0
        self._reading = asyncio.Lock()

    async def covering(self, start: int, end: int) -> dict[str, StoredKey]:
        async with self._reading:
            if not self._start <= start <= min(self._end, self._start + self._longest):
                self._keys, self._start, self._end = {}, start, start
            return await self._read_to(end)

    async def up_to(self, end: int) -> dict[str, StoredKey]:
        """Nothing, if that is far ahead or would make it too long. `covering` then starts anew."""
        async with self._reading:
            is_near = end <= min(self._end + IDS_PER_QUERY, self._start + 2 * self._longest)
            return await self._read_to(end) if is_near else {}

    async def _read_to(self, end: int) -> dict[str, StoredKey]:
        async for batch in scan(self._log, self._partition, self._end, end):
            merge(self._keys, (key for _, key in decode(batch)))
            self._end = batch[-1].offset + 1
        return self._keys
