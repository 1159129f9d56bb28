"""Several shards, used as if they were one server.

A partition of the log belongs to one shard. So its subjects' rows, the list of what is erased of
them and its checkpoints lie together, and each shard is whole in the way that a single server is.
Any table that is not split by subject lies on the first shard.

Rows are inserted where they belong. A query that is sent to the whole runs on the first shard,
which reads the others through `remote`. A Distributed table would choose the replicas itself, and
could take one that is behind.
"""

import re
from collections import defaultdict
from collections.abc import Awaitable, Callable, Collection, Sequence
from typing import Any, TypeVar

from afterlog.errors import ConfigurationError, UnavailableError
from afterlog.projections.stores.clickhouse.client import ClickHouse
from afterlog.projections.stores.clickhouse.servers import (
    IDENTITY,
    Node,
    Servers,
    Shard,
    literal,
    replace_tables,
    tables_in,
)
from afterlog.streams.log.port import partition_of
from afterlog.streams.problems import Problem

T = TypeVar("T")

SHARD_SETTINGS = {"skip_unavailable_shards": 0}
"""A user's profile may say otherwise, and a query would then pass a part for the whole."""

_SPLIT = re.compile(r"(into_)?(\w+_g\d+|vectors|erased)")
_CHANGED = re.compile(r"\bTABLE (?:IF (?:NOT )?EXISTS )?(\w+)")


class Shards(Servers):
    def __init__(self, shards: Sequence[Shard]) -> None:
        self._shards = shards
        self._first = shards[0]
        self._partitions = 0
        self._addresses: dict[tuple[Node, Node], str] = {}
        """At which one server has been seen to reach another."""

    @property
    def shards(self) -> Sequence[ClickHouse]:
        return self._shards

    def shard_of_partition(self, partition: int) -> ClickHouse:
        return self._shards[partition % len(self._shards)]

    def shard_of(self, subject_hash: str) -> ClickHouse:
        return self.shard_of_partition(partition_of(bytes.fromhex(subject_hash), self._partitions))

    async def command(self, sql: str, **parameters: object) -> None:
        for shard in self._holding(_CHANGED.findall(sql)):
            await shard.command(sql, **parameters)

    async def select(self, sql: str, **parameters: object) -> list[list[Any]]:
        return await self._across(sql, lambda on, sql: on.select(sql, **parameters))

    async def select_columns(self, sql: str, **parameters: object) -> list[list[Any]]:
        return await self._across(sql, lambda on, sql: on.select_columns(sql, **parameters))

    async def select_whole(self, sql: str, **parameters: object) -> list[list[Any]]:
        return await self._first.select_whole(sql, **parameters)

    async def select_on_each(self, sql: str, **parameters: object) -> list[list[Any]]:
        shards = self._holding(tables_in(sql))
        return [row for shard in shards for row in await shard.select_on_each(sql, **parameters)]

    async def insert(self, table: str, rows: Sequence[object]) -> None:
        if not _SPLIT.fullmatch(table):
            await self._first.insert(table, rows)
            return
        held: dict[ClickHouse, list[object]] = defaultdict(list)
        for row in rows:
            if table.startswith("quarantine_"):  # A foreign record has no subject.
                held[self.shard_of_partition(_column(row, "partition"))].append(row)
            else:
                held[self.shard_of(_column(row, "subject_hash"))].append(row)
        for shard, its in held.items():
            await shard.insert(table, its)

    async def insert_json(self, table: str, data: bytes) -> None:
        raise TypeError("Rows have to be parted by shard before they are encoded.")

    async def ping(self) -> None:
        for shard in self._shards:
            await shard.ping()

    async def has_tables(self) -> bool:
        return any([await shard.has_tables() for shard in self._shards])

    async def record_parts(self) -> bool:
        return all([await shard.record_parts() for shard in self._shards])

    async def inspect_parts(self) -> bool:
        return all([await shard.inspect_parts() for shard in self._shards])

    async def inspect_every_copy(self) -> bool:
        return all([await shard.inspect_every_copy() for shard in self._shards])

    async def problems(self) -> list[Problem]:
        return [problem for shard in self._shards for problem in await shard.problems()]

    async def prepare(self, partitions: int) -> None:
        if partitions < len(self._shards):
            raise ConfigurationError(
                f"The log's {partitions} partitions cannot fill {len(self._shards)} ClickHouse "
                "shards. Name fewer in clickhouse.other_shards."
            )
        self._partitions = partitions
        for shard in self._shards:
            await shard.prepare(partitions)
        try:
            await self._with_nodes(set(), self._addresses_of)
        except _UnreachableError as error:
            raise ConfigurationError(f"{error} {_HOW_TO_REACH}") from None

    async def close(self) -> None:
        for shard in self._shards:
            await shard.close()

    def _holding(self, tables: Collection[str]) -> Sequence[Shard]:
        """A statement that names no table of the store is for all."""
        return self._shards if not tables or any(map(_SPLIT.fullmatch, tables)) else [self._first]

    async def _across(self, sql: str, send: Callable[[ClickHouse, str], Awaitable[T]]) -> T:
        tables = tables_in(sql)
        if not any(map(_SPLIT.fullmatch, tables)):
            return await send(self._first, sql)

        async def run(nodes: list[Node]) -> T:
            addresses, first = await self._addresses_of(nodes), nodes[0]

            def source(table: str) -> str:
                held = addresses if _SPLIT.fullmatch(table) else addresses[:1]
                return _remote(first, held, f"`{first.endpoint.database}`.{table}")

            return await send(first, replace_tables(sql, source))

        return await self._with_nodes(tables, run)

    async def _with_nodes(
        self, tables: set[str], call: Callable[[list[Node]], Awaitable[T]], *chosen: Node
    ) -> T:
        """One within the other, so that each shard replaces its own server if that fails."""
        if len(chosen) == len(self._shards):
            return await call(list(chosen))
        its = {table for table in tables if not chosen or _SPLIT.fullmatch(table)}
        return await self._shards[len(chosen)].with_node(
            its, lambda node: self._with_nodes(tables, call, *chosen, node)
        )

    async def _addresses_of(self, nodes: list[Node]) -> list[str]:
        """For the first of them to reach each by: its URL's host, and its native port."""
        first = nodes[0]
        for node in nodes:
            if (first, node) not in self._addresses:
                self._addresses[first, node] = await _address(first, node)
        return [self._addresses[first, node] for node in nodes]


class _UnreachableError(UnavailableError):
    pass


_HOW_TO_REACH = (
    "Each shard must be reached from the first at the host in its URL, on its native port, with "
    "the same user and password. Grant that user REMOTE and CREATE TEMPORARY TABLE ON *.*."
)


async def _address(first: Node, node: Node) -> str:
    port = "getServerPort('tcp_port_secure')" if first.endpoint.options["secure"] else "tcpPort()"
    ((identity,),) = await node.ask(f"SELECT {IDENTITY}")
    try:
        ((number,),) = await node.ask(f"SELECT {port}")
        address = f"{node.endpoint.host}:{number}"
        reached = await first.ask(
            f"SELECT {IDENTITY} FROM {_remote(first, [address], 'system.one')}"
        )
    except UnavailableError as error:
        raise _UnreachableError(
            f"{first.endpoint.name} cannot query the shard at {node.endpoint.name}. {error}"
        ) from None
    if reached != [[identity]]:
        raise _UnreachableError(
            f"From {first.endpoint.name}, {address} is not the shard at {node.endpoint.name}."
        )
    return address


def _remote(first: Node, addresses: list[str], table: str) -> str:
    """A server hides this password wherever it shows a query."""
    endpoint = first.endpoint
    function = "remoteSecure" if endpoint.options["secure"] else "remote"
    login = f"{literal(endpoint.username)}, {literal(endpoint.password)}"
    return f"{function}({literal(','.join(addresses))}, {table}, {login})"


def _column(row: object, name: str) -> Any:
    return row[name] if isinstance(row, dict) else getattr(row, name)
