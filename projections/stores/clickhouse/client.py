"""A small asynchronous face on clickhouse-connect, whose in-process client can only block."""

import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import fields
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

import orjson

from afterlog.errors import UnavailableError
from afterlog.streams.concurrency import Threads

if TYPE_CHECKING:
    from _typeshed import DataclassInstance
    from clickhouse_connect.driver import Client

T = TypeVar("T")
Row = TypeVar("Row", bound="DataclassInstance")

SESSION_SETTINGS = {
    "output_format_json_quote_64bit_integers": 0,
    "async_insert": 0,
    # A refill inserts the same rows again, and deduplication would swallow them.
    "insert_deduplicate": 0,
    "max_query_size": 16 * 1024 * 1024,
}
_WHERE_KNOWN = {
    # The primary key finds our rows. Weighing each part's statistics too doubles a query's time.
    "use_statistics_for_part_pruning": 0,
}
_ROWS_PER_INSERT = 10_000
_MOST_DAMAGED = 5
_UNREADABLE = re.compile(
    r"\((?!CANNOT_WRITE)(?:\w*(?:CHECKSUM|CORRUPT|COMPRESS|FILE|EOF|MARKS?)\w*|UNKNOWN_CODEC"
    r"|CANNOT_READ_ALL_DATA)\)|While reading or decompressing"
)
_CANNOT_READ = "cannot read one of its files"


class ClickHouse(ABC):
    """The store's tables, wherever they lie. A query sees each write that was answered earlier."""

    @abstractmethod
    async def command(self, sql: str, **parameters: object) -> None: ...

    @abstractmethod
    async def select(self, sql: str, **parameters: object) -> list[list[Any]]:
        """Values reach the query only as parameters, written `{name:Type}`."""

    @abstractmethod
    async def select_columns(self, sql: str, **parameters: object) -> list[list[Any]]:
        """Cheaper than `select`, on both sides, for many rows. No rows give no columns."""

    @abstractmethod
    async def insert_json(self, table: str, data: bytes) -> None: ...

    async def close(self) -> None:
        return

    @property
    def shards(self) -> Sequence["ClickHouse"]:
        """Each has its own tables, and so its own rows in the system tables. See shards.py."""
        return [self]

    def shard_of_partition(self, partition: int) -> "ClickHouse":
        return self

    def shard_of(self, subject_hash: str) -> "ClickHouse":
        """A query about one subject may be sent to the whole, but only this shard need answer."""
        return self

    def by_shard(self, subjects: Iterable[str]) -> list[tuple["ClickHouse", list[str]]]:
        """As `chunks`, with the shard that each run of subjects is on."""
        held: dict[ClickHouse, list[str]] = {}
        for subject_hash in subjects:
            held.setdefault(self.shard_of(subject_hash), []).append(subject_hash)
        return [(shard, some) for shard, its in held.items() for some in chunks(its)]

    async def select_on_each(self, sql: str, **parameters: object) -> list[list[Any]]:
        """The answers of all the servers that have a copy, together. It fails if one is down."""
        return await self.select(sql, **parameters)

    async def select_progress(self, sql: str, **parameters: object) -> list[list[Any]]:
        """For one row that only a command, or an insert into `checkpoints`, can change.

        No table had lost a part when it was read, so it vouches for the queries before it.
        """
        return await self.select(sql, **parameters)

    async def select_whole(self, sql: str, **parameters: object) -> list[list[Any]]:
        """For a table without a checkpoint. It fails rather than answer from a damaged one."""
        return await self.select(sql, **parameters)

    async def ping(self) -> None:
        await self.select("SELECT 1")

    async def has_tables(self) -> bool:
        return bool(await self.select("SHOW TABLES"))

    async def record_parts(self) -> bool:
        """Takes note of what has been inserted, so that its loss is noticed. See damaged_parts.py.

        False if it had to drop a table.
        """
        return True

    async def inspect_parts(self) -> bool:
        """Drops each table with a part that is detached or missing. True if there was none."""
        return True

    async def inspect_every_copy(self) -> bool:
        """The same for a purge. Afterwards no server has a part that no mutation reaches."""
        return await self.inspect_parts()

    async def select_rows(self, row: type[Row], rest: str, **parameters: object) -> list[Row]:
        """`rest` is the query from FROM on."""
        columns = ", ".join(f"`{field.name}`" for field in fields(row))
        found = await self.select_columns(f"SELECT {columns} {rest}", **parameters)
        return list(map(row, *found)) if found else []

    async def insert(self, table: str, rows: Sequence[object]) -> None:
        """Takes dataclasses or dicts, whose names are the columns'."""
        for start in range(0, len(rows), _ROWS_PER_INSERT):
            await self.insert_json(table, orjson.dumps(rows[start : start + _ROWS_PER_INSERT]))


class Connection(ClickHouse):
    """To one engine, in this process or on a server."""

    def __init__(self, connect: Callable[[], "Client"], connections: int = 3) -> None:
        """`connect` must select the database and apply `SESSION_SETTINGS`."""
        self._connect = connect
        self._local = threading.local()
        self._clients: list[Client] = []
        self._threads = Threads("clickhouse", connections)

    async def command(self, sql: str, **parameters: object) -> None:
        await self._run(lambda client: client.command(sql, parameters))

    async def select(self, sql: str, **parameters: object) -> list[list[Any]]:
        reply = await self._run(lambda client: client.raw_query(sql, parameters, fmt="JSONCompact"))
        rows: list[list[Any]] = orjson.loads(reply)["data"]
        return rows

    async def select_columns(self, sql: str, **parameters: object) -> list[list[Any]]:
        form = "JSONCompactColumns"
        reply = await self._run(lambda client: client.raw_query(sql, parameters, fmt=form))
        columns: list[list[Any]] = orjson.loads(reply)
        return columns

    async def close(self) -> None:
        self._threads.close()
        for client in self._clients:
            client.close()

    async def insert_json(self, table: str, data: bytes) -> None:
        sql = f"INSERT INTO {table} FORMAT JSONEachRow"
        await self._run(lambda client: client.command(sql, data=data))

    async def _run(self, call: Callable[["Client"], T]) -> T:
        return await self._threads.run(lambda: self._call(call))

    def _call(self, call: Callable[["Client"], T]) -> T:
        from clickhouse_connect.driver.exceptions import ClickHouseError

        try:
            if not hasattr(self._local, "client"):
                self._local.client = _tuned(self._connect())
                self._clients.append(self._local.client)
            return call(self._local.client)
        except ClickHouseError as error:
            # ClickHouse's own message may quote the rows, and so must not reach a log.
            cause = getattr(error, "name", None) or type(error).__name__
            trouble = _CANNOT_READ if _UNREADABLE.search(str(error)) else "is unavailable"
            raise UnavailableError(f"ClickHouse {trouble} ({cause}).") from None


def is_unreadable(error: UnavailableError) -> bool:
    return _CANNOT_READ in str(error)


def is_table_gone(error: BaseException) -> bool:
    causes = "UNKNOWN_TABLE", "TABLE_IS_DROPPED"
    return isinstance(error, UnavailableError) and any(cause in str(error) for cause in causes)


async def despite_damage(step: Callable[[], Awaitable[T]]) -> T:
    """For a step that makes the tables it needs. Each failure has dropped one that was damaged."""
    for _ in range(_MOST_DAMAGED):
        try:
            return await step()
        except UnavailableError as error:
            if not is_unreadable(error):
                raise
    return await step()


def _tuned(client: "Client") -> "Client":
    for name, value in _WHERE_KNOWN.items():
        if (known := client.server_settings.get(name)) and not known.readonly:
            client.set_client_setting(name, value)
    return client


def chunks(values: Iterable[str]) -> list[list[str]]:
    """Runs of hashes that each fit a query parameter, of which a server takes 128 KiB."""
    rest = iter(values)
    return list(iter(lambda: list(islice(rest, 2000)), []))
