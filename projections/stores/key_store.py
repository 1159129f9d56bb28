"""A fleet's key store: a compacted topic, projected to ClickHouse for look-up.

A key is durable once it is in the log. A look-up joins the table with the records past the table's
checkpoint, so it needs no worker. One worker keeps that tail short, and any process that finds it
long projects it first, which is also how a lost table is refilled.
"""

import asyncio
import base64
import logging
import textwrap
import time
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
from afterlog.projections.stores.clickhouse.client import ClickHouse
from afterlog.projections.stores.clickhouse.purge import outlive_old_parts
from afterlog.projections.stores.clickhouse.schema import SETTINGS
from afterlog.streams.log.port import Log, Record, Stored, StoredKey, scan

# How keys stand in their topic.
#     ID            the key, or once it is destroyed, a marker     destroyed/ID  the same marker
# nudge         nothing
# Compaction keeps the last record of each name. So the first marker takes the key off the brokers'
# disks, and the second outlives any key that is put under that id later.


logger = logging.getLogger("afterlog")

NUDGE = Record(b"nudge", b"{}")


def encode(key: StoredKey) -> list[Record]:
    wrapped = None if key.wrapped is None else base64.b64encode(key.wrapped).decode()
    value = orjson.dumps(key._asdict() | {"wrapped": wrapped})
    names = [f"destroyed/{key.id}", key.id] if wrapped is None else [key.id]
    return [Record(name.encode(), value) for name in names]


def decode(records: Iterable[Stored]) -> Iterator[tuple[int, StoredKey]]:
    """Each key with its offset. Passing over a record loses nothing: a missing key is an outage."""
    for record in records:
        if record.key != NUDGE.key:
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
# one query tells both what the table holds and how far it can be trusted.


_COLUMNS = """id String, destroyed Bool, subject_hash String, session_hash String, wrapped String,
    `offset` UInt64"""
_CREATE = f"""CREATE TABLE IF NOT EXISTS keys (
        {_COLUMNS}, INDEX by_subject subject_hash TYPE bloom_filter(0.001) GRANULARITY 16
    ) ENGINE = ReplacingMergeTree(`offset`) ORDER BY (id, destroyed)
    {textwrap.indent(SETTINGS, "    ").lstrip()}"""
_CHECKPOINT = StoredKey("", "", "", b"")
IDS_PER_QUERY = 2000  # A server takes 128 KiB for one parameter.


class Found(NamedTuple):
    keys: dict[str, StoredKey]
    checkpoint: int
    """They reflect every record of the topic before it."""


class KeyTable:
    def __init__(self, clickhouse: ClickHouse) -> None:
        self._clickhouse = clickhouse

    async def by_id(self, ids: Collection[str]) -> Found:
        return await self._find("id IN {ids:Array(String)}", ids=["", *ids])

    async def by_subject(self, subject_hash: str) -> Found:
        return await self._find("subject_hash IN ('', {subject:String})", subject=subject_hash)

    async def page(self, after: str) -> Found:
        following = f"""SELECT DISTINCT id FROM keys WHERE id > {{after:String}}
            ORDER BY id LIMIT {IDS_PER_QUERY}"""
        return await self._find(f"id IN (SELECT '' UNION ALL ({following}))", after=after)

    async def insert(self, keys: Sequence[tuple[int, StoredKey]], start: int, end: int) -> None:
        """Takes the keys from offset `start` up to `end`, unless earlier ones were lost."""
        intact = f"(SELECT max(`offset`) FROM keys WHERE id = '') >= {start:d}"
        await self._clickhouse.insert(
            f"keys SELECT * FROM input('{_COLUMNS}') WHERE {intact}",
            [_row(offset, key) for offset, key in [*keys, (end, _CHECKPOINT)]],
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
        checkpoint = max((row[-1] for row in rows if not row[0]), default=0)
        return Found(merge({}, (_key_of_row(row) for row in rows if row[0])), checkpoint)


def _row(offset: int, key: StoredKey) -> dict[str, object]:
    wrapped = base64.b64encode(key.wrapped or b"").decode()
    return key._asdict() | {"destroyed": key.wrapped is None, "wrapped": wrapped, "offset": offset}


def _key_of_row(row: list[Any]) -> StoredKey:
    key_id, destroyed, subject_hash, session_hash, wrapped, _ = row
    material = None if destroyed else base64.b64decode(wrapped)
    return StoredKey(key_id, subject_hash, session_hash, material)


_LONGEST_TAIL = 20_000


class ProjectedKeyStore:
    def __init__(self, log: Log, clickhouse: ClickHouse, segment_seconds: float) -> None:
        self._log = log
        self._table = KeyTable(clickhouse)
        self._tail = _Tail(log)
        self._projecting = asyncio.Lock()
        self._segment_seconds = segment_seconds
        self._nudged_at = -segment_seconds

    async def put(self, keys: Sequence[StoredKey]) -> None:
        await self._log.append([record for key in keys for record in encode(key)])

    async def get(self, ids: Collection[str]) -> dict[str, StoredKey]:
        wanted = list(ids)
        keys: dict[str, StoredKey] = {}
        for start in range(0, len(wanted), IDS_PER_QUERY):
            some = wanted[start : start + IDS_PER_QUERY]
            found, tail = await self._look_up(partial(self._table.by_id, some))
            keys |= merge(found, (tail[key_id] for key_id in some if key_id in tail))
        return keys

    async def recent(self, ids: Collection[str]) -> dict[str, StoredKey]:
        """Each new session brings a worker a new key, which would otherwise cost two queries."""
        tail = await self._tail.up_to(await self._log.end(0))
        return {key_id: tail[key_id] for key_id in ids if key_id in tail}

    async def of_subject(self, subject_hash: str) -> list[StoredKey]:
        found, tail = await self._look_up(partial(self._table.by_subject, subject_hash))
        recent = (key for key in tail.values() if key.subject_hash == subject_hash)
        return list(merge(found, recent).values())

    async def scan(self) -> AsyncIterator[list[StoredKey]]:
        end, after = await self._project(), ""
        while True:
            page = await self._table.page(after)
            if page.checkpoint < end:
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
            await self._log.append([NUDGE])
            self._nudged_at = time.monotonic()
        await self._project()

    async def _look_up(
        self, query: Callable[[], Awaitable[Found]]
    ) -> tuple[dict[str, StoredKey], dict[str, StoredKey]]:
        """What the table has, and every key that was put after that."""
        end, found = await asyncio.gather(self._log.end(0), query())
        while end - found.checkpoint > _LONGEST_TAIL:
            await self._project()
            found = await query()
        return found.keys, await self._tail.covering(found.checkpoint, end)

    async def _project(self) -> int:
        """Brings the table up to the log's end, and says where that was."""
        end = await self._log.end(0)
        async with self._projecting:
            start = (await self._table.by_id([])).checkpoint
            async for batch in scan(self._log, 0, start, end, IDS_PER_QUERY):
                keys, reached = list(decode(batch)), batch[-1].offset + 1
                await self._table.insert(keys, start, reached)
                await self._purge([key.id for _, key in keys])
                start = reached
        return end

    async def _purge(self, ids: list[str] | None) -> None:
        while markers := await self._table.lingering(ids):
            # One of them may have been put again, which compaction would keep for ever.
            await self.put(markers)
            await self._table.delete([marker.id for marker in markers])


class _Tail:
    """The keys of a recent stretch of the log, so that a process reads each record once."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._keys: dict[str, StoredKey] = {}
        self._start = self._end = 0
        self._reading = asyncio.Lock()

    async def covering(self, start: int, end: int) -> dict[str, StoredKey]:
        async with self._reading:
            if not self._start <= start <= min(self._end, self._start + _LONGEST_TAIL):
                self._keys, self._start, self._end = {}, start, start
            return await self._read_to(end)

    async def up_to(self, end: int) -> dict[str, StoredKey]:
        """Nothing, if that is far ahead or would make it too long. `covering` then starts anew."""
        async with self._reading:
            is_near = end <= min(self._end + IDS_PER_QUERY, self._start + 2 * _LONGEST_TAIL)
            return await self._read_to(end) if is_near else {}

    async def _read_to(self, end: int) -> dict[str, StoredKey]:
        async for batch in scan(self._log, 0, self._end, end):
            merge(self._keys, (key for _, key in decode(batch)))
            self._end = batch[-1].offset + 1
        return self._keys
