"""ClickHouse inside this process, through chdb, or on a server, over HTTP."""

import logging
import re
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from afterlog.errors import AfterlogError, ConfigurationError, UnavailableError
from afterlog.projections.stores.clickhouse.client import SESSION_SETTINGS, Connection
from afterlog.projections.stores.clickhouse.damaged_parts import InspectedClickHouse

if TYPE_CHECKING:
    from clickhouse_connect.driver import Client

DATABASE = "afterlog"
_CUT_SHORT = re.compile(
    r"Cannot attach table.*\((?:ATTEMPT_TO_READ_AFTER_EOF|CORRUPTED_DATA)\)", re.S
)
"""A file that a table needs in order to load was cut short, as by a full disk."""

_log = logging.getLogger("afterlog")


class _InProcess(InspectedClickHouse):
    """Nobody else writes to it, so how far it has come need not be asked twice."""

    def __init__(self, connect: Callable[[], "Client"]) -> None:
        super().__init__(connect)
        self._progress: dict[str, list[list[Any]]] = {}
        self._started = str(time.time_ns())  # It starts anew with each opening, however soon.

    async def close(self) -> None:
        if self._inventory:
            with suppress(AfterlogError):  # The last merges, which the next opening would doubt.
                await self.record_parts()
        await super().close()

    async def command(self, sql: str, **parameters: object) -> None:
        await self._change_progress(lambda client: client.command(sql, parameters))

    async def select_progress(self, sql: str, **parameters: object) -> list[list[Any]]:
        known, question = self._progress, f"{sql} {parameters}"
        if question not in known:
            known[question] = await super().select_progress(sql, **parameters)
        return known[question]

    async def insert_json(self, table: str, data: bytes) -> None:
        # The client's insert methods would pass the text through a temporary file, and its
        # `command` would search all of it with a regular expression, holding the interpreter.
        sql = f"INSERT INTO {table} FORMAT JSONEachRow\n{data.decode()}"
        run = self._change_progress if table == "checkpoints" else self._run
        await run(lambda client: client.raw_query(sql))

    async def _change_progress(self, change: Callable[["Client"], object]) -> None:
        def run(client: "Client") -> None:
            try:
                change(client)
            finally:
                # On its thread, since the caller may have been cancelled. An answer that is on its
                # way goes into the old dictionary.
                self._progress = {}

        await self._run(run)


def embedded_clickhouse(folder: Path) -> Connection:
    _remove_copies_of_links(folder)
    starting = threading.Lock()

    def start() -> "Client":
        import clickhouse_connect

        return clickhouse_connect.get_client(
            interface="chdb", path=str(folder), settings=SESSION_SETTINGS
        )

    def connect() -> "Client":
        from clickhouse_connect.driver.exceptions import ClickHouseError

        try:
            with starting:
                try:
                    client = start()
                except ClickHouseError as error:
                    if not _CUT_SHORT.search(str(error)):
                        raise
                    _log.warning("The projections are damaged, and are refilled from the log.")
                    shutil.rmtree(folder)
                    client = start()
            client.command(f"CREATE DATABASE IF NOT EXISTS {DATABASE} ENGINE = Atomic")
        except ClickHouseError as error:
            raise ConfigurationError(
                f"Cannot open the projections in {folder}: {error}\nIf they are damaged, delete "
                "that folder. It holds nothing that is not rebuilt from the log."
            ) from None
        client.database = DATABASE
        return client

    return _InProcess(connect)


def _remove_copies_of_links(folder: Path) -> None:
    """A program that copied the store may have followed ClickHouse's links into `store/`.

    ClickHouse does not start with what that leaves, and no purge would reach it. It makes the
    links again.
    """
    for link in (folder / "metadata" / DATABASE, *(folder / "data" / DATABASE).glob("*")):
        if link.is_dir() and not link.is_symlink():
            shutil.rmtree(link)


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
_REFUSALS = {"AUTHENTICATION_FAILED", "REQUIRED_PASSWORD", "ACCESS_DENIED", "READONLY"}
_CONNECTIONS = 8
"""As many as clickhouse-connect's pool keeps open."""


class ClickHouseServer(InspectedClickHouse):
    def __init__(self, database: str, **options: Any) -> None:
        """`options` are clickhouse-connect's. The database is created whenever it is missing."""
        super().__init__(self._shared_client, _CONNECTIONS)
        self._database = database
        self._options = options
        self._client: Client | None = None
        self._connecting = threading.Lock()

    def _shared_client(self) -> "Client":
        """A client takes long to make, and without a session it serves any number of threads."""
        with self._connecting:
            self._client = self._client or self._new_client()
            return self._client

    def _new_client(self) -> "Client":
        import clickhouse_connect
        from clickhouse_connect.driver.exceptions import ClickHouseError

        try:
            client = clickhouse_connect.get_client(
                **self._options,
                settings=SESSION_SETTINGS | _SERVER_SETTINGS,
                autogenerate_session_id=False,
                client_name="afterlog",
                compress=False,
            )
            self._create_database(client)
        except ClickHouseError as error:
            if (cause := getattr(error, "name", None)) not in _REFUSALS:
                raise
            raise ConfigurationError(
                f"ClickHouse refused the user ({cause}). Check clickhouse.username and "
                f"clickhouse.password, and grant it all on the database {self._database}."
            ) from None
        client.database = self._database
        return client

    def _create_database(self, client: "Client") -> None:
        name = f"`{self._database}`"
        if not client.command(f"EXISTS DATABASE {name}", use_database=False):
            sql = f"CREATE DATABASE IF NOT EXISTS {name} ENGINE = Atomic"
            client.command(sql, use_database=False)

    def _call(self, call: Callable[["Client"], T]) -> T:
        try:
            return super()._call(call)
        except UnavailableError as error:
            if "UNKNOWN_DATABASE" in str(error):
                super()._call(self._create_database)
            raise
