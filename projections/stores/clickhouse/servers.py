"""ClickHouse behind one URL: a single server, or a service of ClickHouse Cloud."""

import re
import threading
from abc import abstractmethod
from collections.abc import Awaitable, Callable, Collection, Mapping
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import unquote, urlsplit

import orjson

from afterlog.api.protocol import is_local_and_plain
from afterlog.errors import ConfigurationError, UnavailableError
from afterlog.projections.stores.clickhouse.client import SESSION_SETTINGS, ClickHouse, Connection
from afterlog.projections.stores.clickhouse.damaged_parts import (
    DETACHED,
    InspectedClickHouse,
    drop_damaged,
)
from afterlog.streams.problems import Problem

if TYPE_CHECKING:
    from clickhouse_connect.driver import Client

T = TypeVar("T")

_SERVER_SETTINGS = {
    # These logs would keep what a query held, where no erasure reaches.
    "log_queries": 0,
    "log_query_threads": 0,
    "log_query_views": 0,
    # Otherwise a query that fails halfway has already answered 200.
    "wait_end_of_query": 1,
}
NO_DEDUPLICATION = {"deduplicate_insert": "disable"}
"""Where a server has this setting, it overrides `insert_deduplicate`."""
_REFUSALS = {"AUTHENTICATION_FAILED", "REQUIRED_PASSWORD", "ACCESS_DENIED", "READONLY"}
CONNECTIONS = 8
"""As many as clickhouse-connect's pool keeps open to one server."""

IDENTITY = "concat(toString(serverUUID()), ' ', hostName(), ' ', toString(tcpPort()))"
_PROBES = 12
"""A balancer that picks one of two servers at random passes once in 2,048 starts."""
_ON_EACH = (
    "SELECT * FROM clusterAllReplicas(default, view({})) SETTINGS skip_unavailable_shards = 0"
)
_TABLE = re.compile(r"\b(?<!ARRAY )((?:FROM|JOIN)\s+)(\w+)\b(?![.(])")


def tables_in(sql: str) -> set[str]:
    """Those of the store that it reads. Values are parameters, so none can pass for a table."""
    return {name for _, name in _TABLE.findall(sql)}


def replace_tables(sql: str, source: Callable[[str], str]) -> str:
    return _TABLE.sub(lambda found: found[1] + source(found[2]), sql)


def literal(text: str) -> str:
    """For where a parameter cannot stand. Nothing is left that the client or a server reads."""
    return "'" + re.sub(r"[^\w.:-]", _escaped, text, flags=re.ASCII) + "'"


def _escaped(character: re.Match[str]) -> str:
    return "".join(f"\\x{byte:02x}" for byte in character[0].encode())


class Endpoint:
    """One URL, and the client for it."""

    def __init__(
        self, database: str, options: Mapping[str, Any], settings: Mapping[str, object]
    ) -> None:
        """`options` are clickhouse-connect's. `settings` apply where the server knows them."""
        self.database = database
        self.options = options
        self.settings = settings
        url = urlsplit(options["dsn"])
        self.name = url.netloc.rpartition("@")[2]
        """For messages, since the URL may hold a password."""
        self.host = f"[{url.hostname}]" if ":" in (url.hostname or "") else url.hostname
        self.username: str = options.get("username") or unquote(url.username or "default")
        self.password: str = options.get("password") or unquote(url.password or "")
        self._client: Client | None = None
        self._connecting = threading.Lock()

    def client(self) -> "Client":
        """A client takes long to make, and without a session it serves any number of threads."""
        with self._connecting:
            self._client = self._client or self.signed_in(self._new_client)
            return self._client

    def signed_in(self, step: Callable[[], T]) -> T:
        from clickhouse_connect.driver.exceptions import ClickHouseError

        try:
            return step()
        except ClickHouseError as error:
            if (cause := getattr(error, "name", None)) not in _REFUSALS:
                raise
            raise ConfigurationError(
                f"ClickHouse refused the user ({cause}). Check clickhouse.username and "
                f"clickhouse.password, and grant it all on the database {self.database}."
            ) from None

    def _new_client(self) -> "Client":
        import clickhouse_connect
        from clickhouse_connect.driver.httputil import default_pool_manager

        is_direct = is_local_and_plain(self.options["dsn"])
        client = clickhouse_connect.get_client(
            **self.options,
            pool_mgr=default_pool_manager() if is_direct else None,
            settings=SESSION_SETTINGS | _SERVER_SETTINGS,
            autogenerate_session_id=False,
            client_name="afterlog",
            compress=False,
        )
        settings = dict(self.settings)
        if _is_cloud(client):
            settings |= NO_DEDUPLICATION | {"select_sequential_consistency": 1}
        for name in settings.keys() & client.server_settings.keys():
            client.set_client_setting(name, settings[name])
        client.database = self.database
        return client


def _is_cloud(client: "Client") -> bool:
    mode = client.server_settings.get("cloud_mode")
    return mode is not None and mode.value == "1"


class Node(Connection):
    """Whatever answers at one URL."""

    def __init__(self, endpoint: Endpoint, connections: int = CONNECTIONS) -> None:
        super().__init__(endpoint.client, connections)
        self.endpoint = endpoint

    async def ask(self, sql: str, *, hang_up: bool = False) -> list[list[Any]]:
        """About the server, whether or not the database exists. `{db:String}` is its name."""
        reply = await self._run(
            lambda client: client.raw_query(
                sql,
                {"db": self.endpoint.database},
                fmt="JSONCompact",
                use_database=False,
                transport_settings={"Connection": "close"} if hang_up else None,
            )
        )
        rows: list[list[Any]] = orjson.loads(reply)["data"]
        return rows

    def stop(self) -> None:
        """Ends its threads, and leaves the client open."""
        self._threads.close()

    async def is_cloud(self) -> bool:
        return await self._run(_is_cloud)

    async def database_engine(self) -> str | None:
        rows = await self.ask("SELECT engine FROM system.databases WHERE name = {db:String}")
        return str(rows[0][0]) if rows else None

    async def create_database(self, engine: str | None) -> None:
        await self._run(lambda client: self._create_database(client, engine))

    async def balancer_problems(self) -> list[Problem]:
        """A balancer chooses a server for each request or connection, so each has its own."""
        sql = f"SELECT {IDENTITY}"
        if len({(await self.ask(sql, hang_up=True))[0][0] for _ in range(_PROBES)}) == 1:
            return []
        return [
            Problem(
                "error",
                f"Several ClickHouse servers answer at {self.endpoint.name}, so a read could miss "
                "rows, and an erasure a copy.",
                "Name the servers themselves: replicas in clickhouse.url, with commas between "
                "them, and shards in clickhouse.other_shards.",
            )
        ]

    def _create_database(self, client: "Client", engine: str | None) -> None:
        name = f"`{self.endpoint.database}`"

        def create() -> None:
            if not client.command(f"EXISTS DATABASE {name}", use_database=False):
                clause = f"ENGINE = {engine}" if engine else ""
                client.command(f"CREATE DATABASE IF NOT EXISTS {name} {clause}", use_database=False)

        self.endpoint.signed_in(create)


class Servers(ClickHouse):
    """A fleet's ClickHouse, or one shard of it."""

    @abstractmethod
    async def problems(self) -> list[Problem]: ...

    @abstractmethod
    async def prepare(self, partitions: int) -> None:
        """Creates the database if it is missing. Call it before anything but `problems`."""


class Shard(Servers):
    @abstractmethod
    async def with_node(self, tables: Collection[str], call: Callable[[Node], Awaitable[T]]) -> T:
        """Calls it with a server that has all that has been written to these tables."""

    async def owners(self) -> set[str]:
        """The stores in its ledger of migrations. Unlike a `select`, it mends and makes nothing."""

        async def ask(node: Node) -> set[str]:
            ledger = """SELECT 1 FROM system.tables
                WHERE database = {db:String} AND name = 'migrations'"""
            owners = "SELECT DISTINCT store FROM {db:Identifier}.migrations"
            return {store for (store,) in await node.ask(ledger) and await node.ask(owners)}

        return await self.with_node([], ask)


class ClickHouseServer(Node, InspectedClickHouse, Shard):
    """The database is created whenever it is missing."""

    async def problems(self) -> list[Problem]:
        name = self.endpoint.name
        found = await self.balancer_problems()
        if await self.ask(
            "SELECT 1 FROM system.tables WHERE database = {db:String} AND engine LIKE 'Replicated%'"
        ):
            what = (
                f"The tables at {name} are replicated, but their database is not, so an erasure "
                "could not be checked on the other replicas."
            )
            cure = "List the replicas in clickhouse.url, and name a new clickhouse.database."
            found.append(Problem("error", what, cure))
        what = f"ClickHouse at {name} has no replica. Without it, only Redis can answer reads."
        return [*found, Problem("advice", what, "List three replicas in clickhouse.url.")]

    async def prepare(self, partitions: int) -> None:
        await self.create_database("Atomic")

    async def with_node(self, tables: Collection[str], call: Callable[[Node], Awaitable[T]]) -> T:
        try:
            return await call(self)
        except UnavailableError as error:
            await self._look_into(error)  # Its files may have been read through another shard.
            raise

    def _call(self, call: Callable[["Client"], T]) -> T:
        try:
            return super()._call(call)
        except UnavailableError as error:
            if "UNKNOWN_DATABASE" in str(error):
                super()._call(lambda client: self._create_database(client, "Atomic"))
            raise


class CloudService(Node, Shard):
    """Its replicas share one copy of the parts, which it looks after, and any of them may answer.

    It makes each table a SharedMergeTree. There every insert is a quorum insert, and under
    `select_sequential_consistency` a query first learns of all parts from Keeper.
    """

    async def problems(self) -> list[Problem]:
        try:
            await self.ask(
                _ON_EACH.format("SELECT 1 FROM system.parts WHERE database = {db:String} LIMIT 1")
            )
        except UnavailableError as error:
            if "ACCESS_DENIED" not in str(error):
                raise
            what = "The user cannot see the parts on ClickHouse Cloud's replicas, as a purge must."
            return [Problem("error", what, "Grant it REMOTE ON *.* and SELECT ON system.*.")]
        return []

    async def prepare(self, partitions: int) -> None:
        await self.create_database(None)

    async def with_node(self, tables: Collection[str], call: Callable[[Node], Awaitable[T]]) -> T:
        return await call(self)

    async def select_on_each(self, sql: str, **parameters: object) -> list[list[Any]]:
        """The rows are shared, but each replica has system tables of its own."""
        if not tables_in(sql):
            each = sql.replace("currentDatabase()", literal(self.endpoint.database))
            sql = _ON_EACH.format(each)
        return await self.select(sql, **parameters)

    async def inspect_every_copy(self) -> bool:
        damaged = {table for (table,) in await self.select_on_each(DETACHED)}
        await drop_damaged(self, damaged)
        return not damaged
