"""ClickHouse inside this process, through chdb, or on servers, over HTTP."""

import logging
import re
import shutil
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from afterlog.errors import AfterlogError, ConfigurationError
from afterlog.projections.stores.clickhouse.client import SESSION_SETTINGS, Connection
from afterlog.projections.stores.clickhouse.damaged_parts import InspectedClickHouse
from afterlog.projections.stores.clickhouse.replicas import ReplicaSet
from afterlog.projections.stores.clickhouse.servers import (
    ClickHouseServer,
    CloudService,
    Endpoint,
    Node,
    Servers,
    Shard,
)
from afterlog.projections.stores.clickhouse.shards import SHARD_SETTINGS, Shards

if TYPE_CHECKING:
    from clickhouse_connect.driver import Client

DATABASE = "afterlog"
_CUT_SHORT = re.compile(
    r"Cannot attach table.*\((?:ATTEMPT_TO_READ_AFTER_EOF|CORRUPTED_DATA)\)"
    r"|Cannot parse definition from metadata file",
    re.S,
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


async def clickhouse_servers(database: str, shards: Sequence[Sequence[dict[str, Any]]]) -> Servers:
    """Takes clickhouse-connect's options for each replica of each shard. It changes nothing."""
    settings = SHARD_SETTINGS if len(shards) > 1 else {}
    async with AsyncExitStack() as on_failure:
        found = []
        for replicas in shards:
            found.append(await _shard([Endpoint(database, each, settings) for each in replicas]))
            on_failure.push_async_callback(found[-1].close)
        on_failure.pop_all()
    return Shards(found) if len(found) > 1 else found[0]


async def _shard(endpoints: list[Endpoint]) -> Shard:
    if len(endpoints) > 1:
        return ReplicaSet(endpoints)
    node = Node(endpoints[0], connections=1)
    try:
        is_cloud, engine = await node.is_cloud(), await node.database_engine()
    finally:
        node.stop()  # Its client is the endpoint's, and serves on.
    if is_cloud:
        return CloudService(node.endpoint)
    return ReplicaSet(endpoints) if engine == "Replicated" else ClickHouseServer(node.endpoint)
