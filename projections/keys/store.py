"""The key store port on a compacted log.

A key is durable once it is in the log. A look-up joins the table with the records past the table's
checkpoint, so it needs no worker. One worker keeps that tail short, and any process that finds it
long projects it first, which is also how a lost table is refilled.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from functools import partial

from afterlog.projections.clickhouse.client import ClickHouse
from afterlog.projections.keys import records
from afterlog.projections.keys.table import IDS_PER_QUERY, Found, KeyTable
from afterlog.streams.keys import StoredKey
from afterlog.streams.log import Log, scan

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
        await self._log.append([record for key in keys for record in records.encode(key)])

    async def get(self, ids: Collection[str]) -> dict[str, StoredKey]:
        wanted = list(ids)
        keys: dict[str, StoredKey] = {}
        for start in range(0, len(wanted), IDS_PER_QUERY):
            some = wanted[start : start + IDS_PER_QUERY]
            found, tail = await self._look_up(partial(self._table.by_id, some))
            keys |= records.merge(found, (tail[key_id] for key_id in some if key_id in tail))
        return keys

    async def of_subject(self, subject_hash: str) -> list[StoredKey]:
        found, tail = await self._look_up(partial(self._table.by_subject, subject_hash))
        recent = (key for key in tail.values() if key.subject_hash == subject_hash)
        return list(records.merge(found, recent).values())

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
        """For one worker to call every second or so."""
        if time.monotonic() - self._nudged_at >= self._segment_seconds:
            # Kafka compacts only closed segments, and closes one only when a record arrives.
            await self._log.append([records.NUDGE])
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
                keys, reached = list(records.decode(batch)), batch[-1].offset + 1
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
            async for batch in scan(self._log, 0, self._end, end):
                records.merge(self._keys, (key for _, key in records.decode(batch)))
                self._end = batch[-1].offset + 1
            return self._keys
