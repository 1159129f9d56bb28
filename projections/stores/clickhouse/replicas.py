"""One shard's replicas, which ClickHouse keeps in step, used as if they were one server.

The database has the Replicated engine, so each replica has the same tables under the same UUIDs.
Replication is asynchronous, and three rules hide that:

- An insert is answered once a majority has it, so it outlives any minority.
- Before each statement, its replica catches up with the database's log and with those of the
  tables that it reads. `select_sequential_consistency` would not do: it holds only while one
  insert into a table runs at a time.
- What must be true of every copy, as after a purge, is asked of every replica.

Every statement can be repeated, so one that a replica fails is sent to the next.
"""

import asyncio
import logging
import re
import time
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from afterlog.errors import ConfigurationError, UnavailableError
from afterlog.projections.stores.clickhouse.client import is_unreadable
from afterlog.projections.stores.clickhouse.damaged_parts import DATA, drop_damaged
from afterlog.projections.stores.clickhouse.servers import (
    CONNECTIONS,
    NO_DEDUPLICATION,
    Endpoint,
    Node,
    Shard,
    literal,
    tables_in,
)
from afterlog.streams.concurrency import Batcher
from afterlog.streams.problems import Problem, enforce

logger = logging.getLogger("afterlog")

T = TypeVar("T")

_SETTINGS = NO_DEDUPLICATION | {
    "insert_quorum": "auto",
    "insert_quorum_parallel": 1,
    "insert_quorum_timeout": 30_000,
    # A replica that is down makes its tables when it is back.
    "distributed_ddl_output_mode": "none_only_active",
}
_OLDEST = [25, 8]
_SYNC_SECONDS = 2
"""A replica that takes longer to catch up is passed over, for as long as another does better."""
_SYNC_CONNECTIONS = 3
_WATCH_SECONDS = 1
_RETRY_SECONDS = 0.1
_LOSS_SECONDS = 1
_PASSING = re.compile(
    r"TIMEOUT_EXCEEDED|TABLE_IS_READ_ONLY|KEEPER_EXCEPTION|NO_ZOOKEEPER|UNKNOWN_STATUS_OF_INSERT"
    r"|NO_SUCH_COLUMN_IN_TABLE"
)
"""As while Keeper elects a leader, or has yet to notice that a replica is gone."""

_OURS = f"database = currentDatabase() AND match(`table`, '^({DATA})$')"
# A replica fetches a damaged part again. Lost is only one that none has, or that someone detached.
_LOST = f"""SELECT `table` FROM system.replicas WHERE {_OURS} AND lost_part_count > 0
    UNION DISTINCT SELECT `table` FROM system.detached_parts WHERE {_OURS} AND reason = ''"""
_SET_ASIDE = f"SELECT `table`, name, reason = '' FROM system.detached_parts WHERE {_OURS}"
_LEFT_BEHIND = """SELECT 1 FROM system.dropped_tables WHERE database = currentDatabase()
    UNION ALL SELECT 1 FROM system.tables
    WHERE database = concat(currentDatabase(), '_broken_replicated_tables')"""
# A replicated table gains a column through its own log, and so perhaps later than its filter does,
# which would then leave that column's values out.
_NEWER_COLUMNS = """SELECT name FROM system.columns
    WHERE database = currentDatabase() AND `table` IN ({into:String}, {table:String})
    GROUP BY name HAVING NOT max(`table` = {table:String}) AND {table:String} IN (
        SELECT name FROM system.tables WHERE database = currentDatabase())"""
_MEMBERSHIP = """SELECT zookeeper_path, shard_name, replica_name, total_replicas
    FROM system.database_replicas WHERE database = {db:String}"""


class _Membership(NamedTuple):
    path: str
    shard: str
    name: str
    total: int


class _Replica:
    def __init__(self, endpoint: Endpoint) -> None:
        database, options = endpoint.database, endpoint.options
        self.name = endpoint.name
        settings = {**endpoint.settings, **_SETTINGS}
        self.node = Node(Endpoint(database, options, settings), CONNECTIONS - _SYNC_CONNECTIONS)
        # On threads of their own, so that a replica with long queries does not seem to hang.
        impatient = {**options, "send_receive_timeout": 2 * _SYNC_SECONDS}
        self._syncing = Node(
            Endpoint(database, impatient, {"receive_timeout": _SYNC_SECONDS}), _SYNC_CONNECTIONS
        )
        self._database = f"`{database}`"
        self._syncs: dict[str, Batcher[None, None]] = {}

    async def sync(self, tables: Collection[str] = ()) -> None:
        """The database goes first, or a table could be one that the others have dropped."""
        await self._sync(f"DATABASE REPLICA {self._database}")
        await asyncio.gather(*(self._sync(f"REPLICA {table} LIGHTWEIGHT") for table in tables))

    async def watch(self, job: Awaitable[T]) -> T:
        """However long it takes, for as long as the replica shows signs of life."""
        running = asyncio.ensure_future(job)
        try:
            while not (await asyncio.wait([running], timeout=_WATCH_SECONDS))[0]:
                await _promptly(self._syncing.ask("SELECT 1"))
            return running.result()
        finally:
            running.cancel()

    async def is_well(self) -> bool:
        try:
            await self.sync()
        except UnavailableError:
            return False
        return True

    async def examine(self) -> tuple[_Membership | None, list[Problem]]:
        """It is no member yet if it has no database."""
        ask, found = self.node.ask, await self.node.balancer_problems()

        def refuse(what: str, cure: str) -> tuple[None, list[Problem]]:
            return None, [*found, Problem("error", f"ClickHouse at {self.name} {what}.", cure)]

        ((version,),) = await ask("SELECT version()")
        if [int(number) for number in version.split(".")[:2]] < _OLDEST:
            return refuse(f"is version {version}", "Replicas need 25.8 or later.")
        engine = await self.node.database_engine()
        if engine is None:
            if (
                len(await ask("SELECT 1 FROM system.macros WHERE macro IN ('shard', 'replica')"))
                < 2
            ):
                return refuse(
                    "is listed as a replica, but is not set up as one",
                    "Give it Keeper's addresses, and the macros shard and replica. Servers that "
                    "each hold some of the subjects go in clickhouse.other_shards.",
                )
            return None, found
        if engine != "Replicated" or await ask(
            """SELECT 1 FROM system.tables WHERE database = {db:String}
            AND engine LIKE '%MergeTree' AND engine NOT LIKE 'Replicated%'"""
        ):
            return refuse(
                f"does not replicate the database {self._database} with all its tables, so its "
                "answers would differ from the other servers'",
                "Name a new clickhouse.database, which is filled from the log, and drop that one.",
            )
        return next((_Membership(*row) for row in await ask(_MEMBERSHIP)), None), found

    async def close(self) -> None:
        await self.node.close()
        await self._syncing.close()

    async def _sync(self, what: str) -> None:
        if what not in self._syncs:
            self._syncs[what] = Batcher(lambda _: self._syncing.command(f"SYSTEM SYNC {what}"))
        await _promptly(self._syncs[what].submit(None))


async def _promptly(job: Awaitable[object]) -> None:
    try:
        async with asyncio.timeout(_SYNC_SECONDS + 0.5):
            await job
    except TimeoutError:
        raise UnavailableError("ClickHouse is unavailable (TIMEOUT_EXCEEDED).") from None


class ReplicaSet(Shard):
    def __init__(self, endpoints: Sequence[Endpoint]) -> None:
        self._replicas = [_Replica(endpoint) for endpoint in endpoints]
        """The first is asked first. One that fails goes to the end."""
        self._members: set[_Replica] = set()
        """Those that have been seen to belong together. No other is sent a statement."""
        self._database = endpoints[0].database
        self._patience = endpoints[0].options["send_receive_timeout"]
        self._inspected_at = 0.0

    async def command(self, sql: str, **parameters: object) -> None:
        sql = re.sub(r"ENGINE = (\w*MergeTree)", r"ENGINE = Replicated\1", sql)
        await self.with_node((), lambda node: node.command(sql, **parameters))

    async def select(self, sql: str, **parameters: object) -> list[list[Any]]:
        return await self.with_node(tables_in(sql), lambda node: node.select(sql, **parameters))

    async def select_columns(self, sql: str, **parameters: object) -> list[list[Any]]:
        return await self.with_node(
            tables_in(sql), lambda node: node.select_columns(sql, **parameters)
        )

    async def insert_json(self, table: str, data: bytes) -> None:
        async def through_filter(node: Node) -> None:
            if await node.select(_NEWER_COLUMNS, into=table, table=table.removeprefix("into_")):
                raise UnavailableError("A ClickHouse replica is behind (NO_SUCH_COLUMN_IN_TABLE).")
            await node.insert_json(table, data)

        if table.startswith("into_"):
            await self.with_node(["erased"], through_filter)
        else:
            await self.with_node(tables_in(table), lambda node: node.insert_json(table, data))

    async def select_progress(self, sql: str, **parameters: object) -> list[list[Any]]:
        """Asking about lost parts costs Keeper several requests a table, so it is rationed."""
        if time.monotonic() >= self._inspected_at + _LOSS_SECONDS:
            await self.inspect_parts()
        return await self.select(sql, **parameters)

    async def select_whole(self, sql: str, **parameters: object) -> list[list[Any]]:
        """Beyond what it has caught up with, a replica may have a later insert but not an earlier
        one, or one that will never reach a majority. So a majority has to give the same answer.
        """
        tables, final = tables_in(sql), f"{sql} SETTINGS final = 1"  # Each merges in its own time.
        deadline = time.monotonic() + self._patience
        asked: list[Node] = []

        async def ask(node: Node) -> list[list[Any]]:
            rows = await node.select(final, **parameters)
            asked.append(node)
            return rows

        while time.monotonic() < deadline:
            asked.clear()
            majority = range(len(self._replicas) // 2 + 1)
            first, *others = [await self.with_node(tables, ask, asked) for _ in majority]
            if all(sorted(map(repr, other)) == sorted(map(repr, first)) for other in others):
                return first
        raise UnavailableError("ClickHouse's replicas give different answers.")

    async def select_on_each(self, sql: str, **parameters: object) -> list[list[Any]]:
        answers = await self._on_each(tables_in(sql), lambda node: node.select(sql, **parameters))
        return [row for rows in answers for row in rows]

    async def inspect_parts(self) -> bool:
        started = time.monotonic()
        lost = [table for (table,) in await self.select(_LOST)]
        await drop_damaged(self, lost)
        self._inspected_at = started
        return not lost

    async def inspect_every_copy(self) -> bool:
        enforce([each for each in await self.problems() if each.severity == "error"])
        damaged = await self._on_each((), _drop_parts_set_aside)
        await drop_damaged(self, set().union(*damaged))
        return await self.inspect_parts() and not any(damaged)

    async def with_node(
        self,
        tables: Collection[str],
        call: Callable[[Node], Awaitable[T]],
        but: Collection[Node] = (),
    ) -> T:
        deadline = time.monotonic() + self._patience
        while True:
            errors = []
            for replica in [each for each in self._replicas if each.node not in but]:
                is_sent = False
                try:
                    await self._sync(replica, tables)
                    is_sent = True
                    return await replica.watch(call(replica.node))
                except UnavailableError as error:
                    if not await _is_to_blame(replica, error, is_sent):
                        raise
                    errors.append(error)
                    self._replicas.sort(key=lambda each: each is replica)
            is_passing = any(_PASSING.search(str(error)) for error in errors)
            if not is_passing or time.monotonic() >= deadline:
                raise errors[-1]
            await asyncio.sleep(_RETRY_SECONDS)

    async def problems(self) -> list[Problem]:
        members, found, down = {}, [], []
        for replica in list(self._replicas):
            try:
                membership, problems = await replica.watch(replica.examine())
            except UnavailableError as error:
                if "ACCESS_DENIED" in str(error):
                    what = f"The user cannot read the system tables at {replica.name}."
                    return [Problem("error", what, "Grant it SELECT ON system.*.")]
                down.append(error)
                what = f"The ClickHouse replica at {replica.name} does not answer. {error}"
                problems = [Problem("warning", what, "No erasure is certified until it is back.")]
                membership = None
            found += problems
            if membership:
                members[replica] = membership
        if len(down) == len(self._replicas):
            raise down[0]
        found += _membership_problems(members, len(self._replicas))
        if all(problem.severity != "error" for problem in found):
            self._members.update(members)
        return found

    async def prepare(self, partitions: int) -> None:
        if self._members == set(self._replicas):
            return
        engine = f"Replicated('/afterlog/{self._database}/{{shard}}', '{{shard}}', '{{replica}}')"
        failures = []
        for replica in self._replicas:
            try:
                await replica.watch(replica.node.create_database(engine))
            except UnavailableError as error:
                failures.append(f"{replica.name}: {error}")
                logger.warning("Cannot create the replicated database at %s", failures[-1])
        enforce([each for each in await self.problems() if each.severity == "error"])
        if not self._members:
            raise ConfigurationError(
                "No replica could create the replicated database. Each must be a ClickHouse "
                f"server that reaches Keeper, and has an interserver port. {' '.join(failures)}"
            )

    async def close(self) -> None:
        for replica in self._replicas:
            await replica.close()

    async def _sync(self, replica: _Replica, tables: Collection[str]) -> None:
        await replica.sync(tables if replica in self._members else ())
        if replica not in self._members:  # It was down at the start.
            await self.problems()
            if replica not in self._members:
                raise UnavailableError(f"ClickHouse at {replica.name} is no replica of the others.")
            await replica.sync(tables)

    async def _on_each(
        self, tables: Collection[str], call: Callable[[Node], Awaitable[T]]
    ) -> list[T]:
        async def on(replica: _Replica) -> T:
            try:
                await self._sync(replica, tables)
                return await replica.watch(call(replica.node))
            except UnavailableError as error:
                raise UnavailableError(
                    f"A purge needs the replica {replica.name}. {error}"
                ) from None

        return [await on(replica) for replica in list(self._replicas)]


async def _is_to_blame(replica: _Replica, error: UnavailableError, is_sent: bool) -> bool:
    """Whether another replica might do better."""
    if "UNKNOWN_TABLE" in str(error):
        return False
    if not is_sent or _PASSING.search(str(error)) or is_unreadable(error):
        return True
    return not await replica.is_well()


async def _drop_parts_set_aside(node: Node) -> set[str]:
    """A replica keeps those that it has replaced or given up. Names the tables that lack one."""
    damaged = set()
    for table, part, is_missed in await node.select(_SET_ASIDE):
        if is_missed:
            damaged.add(table)
        else:
            drop = f"ALTER TABLE {table} DROP DETACHED PART {literal(part)}"
            await node.command(f"{drop} SETTINGS allow_drop_detached = 1")
    if await node.select(_LEFT_BEHIND):
        raise UnavailableError(
            "It still has dropped tables on its disk. If it has a database "
            f"{node.endpoint.database}_broken_replicated_tables, drop that."
        )
    return damaged


def _membership_problems(members: Mapping[_Replica, _Membership], listed: int) -> list[Problem]:
    found, names = [], ", ".join(sorted(replica.name for replica in members))
    total = max((each.total for each in members.values()), default=0)
    places = {(each.path, each.shard) for each in members.values()}
    distinct = len({each.name for each in members.values()})
    if len(places) > 1 or min(distinct, total) < len(members):
        what = f"The ClickHouse servers at {names} are not distinct replicas of one shard."
        cure = "Give them one Keeper and one macro shard, and each its own macro replica."
        found.append(Problem("error", what, cure))
    elif total > listed:
        what = (
            f"The database at {names} has {total} replicas, but its URL names {listed}, so "
            "an erasure could not be checked on all."
        )
        cure = (
            "List each replica's own address, with commas between them. Remove one that is gone "
            "for good with SYSTEM DROP REPLICA and SYSTEM DROP DATABASE REPLICA."
        )
        found.append(Problem("error", what, cure))
    if listed < 3:
        what = "With fewer than three ClickHouse replicas, the loss of one leaves no majority."
        found.append(Problem("advice", what, "Add replicas until there are three."))
    return found
