"""Keeps ClickHouse's parts durable, and notices one that is damaged or missing.

ClickHouse goes on without a part that it cannot load, and says nothing of one that is gone. So an
inventory of the parts is stored before each checkpoint, and the parts are held against it whenever
the server has restarted or a table has shrunk. There is one repair: the tables are dropped, with
whatever lies in their `detached/`. That voids their checkpoints, and the log refills them.
"""

import asyncio
import logging
import re
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import orjson

from afterlog.errors import UnavailableError
from afterlog.projections.stores.clickhouse.client import (
    ClickHouse,
    Connection,
    is_table_gone,
    is_unreadable,
)
from afterlog.projections.stores.clickhouse.schema import SETTINGS, VECTOR_TABLES, generation_tables

if TYPE_CHECKING:
    from clickhouse_connect.driver import Client

logger = logging.getLogger("afterlog")

T = TypeVar("T")

_SIZE_SECONDS = 1
_RECHECK_SECONDS = 60
"""Checking the files reads them all, so an error that has another cause must not keep it busy."""

DATA = "(records|episodes|facts|notes|receipts|quarantine)_g[0-9]+|vectors|erased|keys|erasure_log"
_BOOKKEEPING = "checkpoints|migrations|inventory"
"""A part that these lose only leaves an earlier state, which is as true."""

# The sources of a merge are removed at once, so its result must be on the disk first. A part that
# a purge has emptied stays until it is merged, or it would seem to be missing. And however many
# parts are broken, the table must load, to be dropped.
_DURABLE = """min_rows_to_fsync_after_merge = 1, min_compressed_bytes_to_fsync_after_merge = 1,
    remove_empty_parts = 0, max_suspicious_broken_parts = 1000000000,
    max_suspicious_broken_parts_bytes = 1000000000000000000"""

_INVENTORY = f"""CREATE TABLE IF NOT EXISTS inventory (taken UInt64, started Int64, parts String)
    ENGINE = ReplacingMergeTree(taken) ORDER BY tuple() {SETTINGS}, {_DURABLE}"""
_OURS = f"database = currentDatabase() AND match(name, '^({DATA}|{_BOOKKEEPING})$')"
_TABLES = f"""SELECT name, toString(uuid), engine_full LIKE '%remove_empty_parts = 0%'
    FROM system.tables WHERE {_OURS} ORDER BY total_bytes"""
_PARTS = f"""SELECT `table`, toString(uuid), groupArray(part) FROM (
        SELECT `table`, tuple(min_block_number, max_block_number, data_version, rows,
            CRC32(hash_of_all_files)) AS part
        FROM system.parts WHERE database = currentDatabase() AND active
    ) AS parts RIGHT JOIN (
        SELECT name AS `table`, uuid FROM system.tables
        WHERE database = currentDatabase() AND match(name, '^({DATA})$')
    ) AS tables USING (`table`) GROUP BY `table`, uuid"""
DETACHED = f"""SELECT DISTINCT `table` FROM system.detached_parts
    WHERE database = currentDatabase() AND match(`table`, '^({DATA})$')"""
_SIZES = f"""(SELECT mapFromArrays(groupArray(toString(uuid)), groupArray(ifNull(total_rows, 0)))
    FROM system.tables WHERE database = currentDatabase() AND match(name, '^({DATA})$'))"""


class Part(NamedTuple):
    first_block: int
    last_block: int
    """Each insert gets a table's next number, and a merged part spans those of its sources."""
    version: int
    """Its first block, or the number of the last mutation."""
    rows: int
    checksum: int


class Inventory(NamedTuple):
    taken: int
    started: int
    parts: dict[str, list[Part]]
    """By the table's UUID."""


def has_lost(table: str, before: Sequence[Part], now: Sequence[Part], restarted: bool) -> bool:
    """Whether merges, mutations and inserts cannot have made the one list of the other."""
    sources: dict[Part, list[Part]] = {}
    for old in before:
        spans = (
            p for p in now if p.first_block <= old.first_block <= old.last_block <= p.last_block
        )
        if (heir := next(spans, None)) is None:
            return True
        if not max(heir.first_block, old.version) < heir.version:  # Or a purge has rewritten it.
            sources.setdefault(heir, []).append(old)
    for heir, olds in sources.items():
        old = olds[0]
        is_single = heir.first_block == heir.last_block
        if old.rows and not heir.rows:
            return True
        # A later insert may have been given its number.
        if restarted and is_single and heir.checksum != old.checksum:
            return True
        # A merge may have closed the gap before anyone looked. It may also have removed repeats,
        # which only `erased` is full of, and of which each part of a log's projection has one.
        least = sum(each.rows - (table in ("keys", "erasure_log")) for each in olds)
        if restarted and table != "erased" and heir.rows < least:
            return True
    return False


class InspectedClickHouse(Connection):
    """One whose tables are on its own disk, with no replica to mend them from."""

    def __init__(self, connect: Callable[[], "Client"], connections: int = 3) -> None:
        super().__init__(connect, connections)
        self._started = "toInt64(toUnixTimestamp(now()) - uptime())"
        """SQL for a number that stays the same until the server restarts."""
        self._inventory: Inventory | None = None
        self._stored: Inventory | None = None
        self._sizes: dict[str, int] = {}
        self._sized_at = 0.0
        self._upsets = 0
        """How often it has met a restart or damage."""
        self._inspecting = asyncio.Lock()
        self._checking_files = False
        self._sound_until = 0.0

    async def insert(self, table: str, rows: Sequence[object]) -> None:
        if table == "checkpoints":  # It must not vouch for parts that the inventory lacks.
            await self.record_parts()
        await super().insert(table, rows)

    async def select_progress(self, sql: str, **parameters: object) -> list[list[Any]]:
        while True:
            upsets = self._upsets
            both = f"SELECT *, {self._signs()} FROM ({sql})"
            ((*row, started, sizes),) = await self.select(both, **parameters)
            await self._inspect_if_changed(started, sizes)
            if upsets == self._upsets:
                return [row]

    async def select_whole(self, sql: str, **parameters: object) -> list[list[Any]]:
        while True:
            upsets = self._upsets
            rows = await self.select(sql, **parameters)
            ((started, sizes),) = await self.select(f"SELECT {self._signs()}")
            await self._inspect_if_changed(started, sizes)
            if upsets == self._upsets:
                return rows

    async def record_parts(self) -> bool:
        async with self._inspecting:
            is_whole = await self._compare(())
            await self._store()
        return is_whole

    async def inspect_parts(self) -> bool:
        async with self._inspecting:
            return await self._inspect()

    def _signs(self) -> str:
        """A restart is free to ask about. Sizes would double the cost of reading a checkpoint."""
        if time.monotonic() < self._sized_at + _SIZE_SECONDS:
            return f"{self._started}, NULL"
        self._sized_at = time.monotonic()
        return f"{self._started}, {_SIZES}"

    async def _inspect_if_changed(self, started: int, sizes: dict[str, int] | None) -> None:
        sizes = self._sizes if sizes is None else sizes
        shrunk = any(size < self._sizes.get(uuid, 0) for uuid, size in sizes.items())
        if shrunk or not self._knows(started):
            async with self._inspecting:
                if shrunk or not self._knows(started):
                    await self._inspect()
        self._sizes = sizes

    def _knows(self, started: int) -> bool:
        return self._inventory is not None and _same_run(self._inventory.started, started)

    async def _inspect(self) -> bool:
        for table, _, is_durable in await self.select(_TABLES):
            if not is_durable:
                try:
                    await self.command(f"ALTER TABLE {table} MODIFY SETTING {_DURABLE}")
                except UnavailableError as error:
                    if not is_table_gone(error):
                        raise
        is_whole = await self._compare([table for (table,) in await self.select(DETACHED)])
        with suppress(UnavailableError):  # Reads go on while the disk is full.
            await self._store()
        return is_whole

    async def _compare(self, detached: Collection[str]) -> bool:
        known, (found, names) = self._inventory, await self._take_stock()
        is_news = not self._knows(found.started)
        if is_news:
            known = self._stored = await self._load()
            detached = [table for (table,) in await self.select(DETACHED)]
        lost = _lost(known, found, names)
        if lost:  # Another process may just have been dropping the table.
            found, names = await self._take_stock()
            lost = _lost(known, found, names)
        if damaged := lost.union(detached):
            await self._drop(damaged)
            found, names = await self._take_stock()
        self._inventory = found
        self._upsets += is_news
        return not damaged

    async def _take_stock(self) -> tuple[Inventory, dict[str, str]]:
        """With the tables' names, by UUID."""
        ((taken, started, tables),) = await self.select(
            f"""SELECT toUnixTimestamp64Micro(now64(6)), {self._started},
                groupArray(tuple(*)) FROM ({_PARTS})"""
        )
        # The join gives a table without parts one of zeros.
        parts = {uuid: sorted(Part(*p) for p in each if p[1]) for _, uuid, each in tables}
        return Inventory(taken, started, parts), {uuid: name for name, uuid, _ in tables}

    async def _load(self) -> Inventory | None:
        if await self.select("EXISTS TABLE inventory") == [[0]]:
            return None
        latest = "SELECT taken, started, parts FROM inventory ORDER BY taken DESC LIMIT 1"
        for taken, started, parts in await self.select(latest):
            tables = orjson.loads(parts).items()
            return Inventory(taken, started, {u: [Part(*p) for p in each] for u, each in tables})
        return None

    async def _store(self) -> None:
        new, old = self._inventory, self._stored
        if new is None or (old and old.parts == new.parts and _same_run(old.started, new.started)):
            return
        new = new._replace(taken=max(new.taken, old.taken + 1 if old else 0))
        row = new._asdict() | {"parts": orjson.dumps(new.parts, default=tuple).decode()}
        try:
            await self.insert("inventory", [row])
        except UnavailableError:
            if await self.select("EXISTS TABLE migrations") == [[0]]:
                return  # The database is no store's yet, so nothing more is put in it.
            await self.command(_INVENTORY)
            await self.insert("inventory", [row])
        self._stored = new

    async def _run(self, call: Callable[["Client"], T]) -> T:
        try:
            return await super()._run(call)
        except UnavailableError as error:
            await self._look_into(error)
            raise

    async def _look_into(self, error: UnavailableError) -> None:
        may_check = not self._checking_files and time.monotonic() >= self._sound_until
        if is_unreadable(error) and may_check:
            await self._drop_unreadable()

    async def _drop_unreadable(self) -> None:
        """A file of the right size is loaded unread, so its damage shows only in a query."""
        self._checking_files = True
        try:
            for table, *_ in await self.select(_TABLES):
                if not await self._has_sound_files(table):
                    await self._drop([table])
                    return  # Any other shows itself in the same way.
        finally:
            self._checking_files = False
        self._sound_until = time.monotonic() + _RECHECK_SECONDS

    async def _has_sound_files(self, table: str) -> bool:
        try:
            sql = f"CHECK TABLE {table} SETTINGS check_query_single_value_result = 1"
            return await self.select(sql) == [[1]]
        except UnavailableError as error:
            if is_unreadable(error):
                return False
            raise

    async def _drop(self, damaged: Iterable[str]) -> None:
        self._upsets += 1
        await drop_damaged(self, damaged)


async def drop_damaged(clickhouse: ClickHouse, tables: Iterable[str]) -> None:
    """Each goes first, so that a crash cannot leave it, and then all that is filled with it."""
    for table in sorted(tables):
        logger.error(
            "The ClickHouse table %s has a damaged or missing part. It is dropped, and "
            "refilled from the log.",
            table,
        )
        for name in dict.fromkeys([table, *reversed(_filled_with(table))]):
            await clickhouse.command(f"DROP TABLE IF EXISTS {name} SYNC")


def _lost(known: Inventory | None, found: Inventory, names: dict[str, str]) -> set[str]:
    if known is None:
        return set()
    restarted = not _same_run(known.started, found.started)
    return {
        names[uuid]
        for uuid, parts in found.parts.items()
        if has_lost(names[uuid], known.parts.get(uuid, ()), parts, restarted)
    }


def _same_run(started: int, other: int) -> bool:
    """The clock and the uptime are both in whole seconds, and do not tick together."""
    return abs(started - other) <= 1


def _filled_with(table: str) -> list[str]:
    if generation := re.fullmatch(r"\w+_g(\d+)", table):
        return generation_tables(int(generation[1]))
    return VECTOR_TABLES if table == "vectors" else []
