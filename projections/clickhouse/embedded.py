"""ClickHouse inside this process, through chdb."""

from pathlib import Path
from typing import TYPE_CHECKING

from afterlog.projections.clickhouse.client import SESSION_SETTINGS, ClickHouse
from afterlog.streams.errors import ConfigurationError

if TYPE_CHECKING:
    from clickhouse_connect.driver import Client

DATABASE = "afterlog"


class _InProcess(ClickHouse):
    async def _insert(self, table: str, data: bytes) -> None:
        # The client's insert methods would pass the text through a temporary file, and its
        # `command` would search all of it with a regular expression, holding the interpreter.
        sql = f"INSERT INTO {table} FORMAT JSONEachRow\n{data.decode()}"
        await self._run(lambda client: client.raw_query(sql))


def embedded_clickhouse(folder: Path) -> ClickHouse:
    def connect() -> "Client":
        import clickhouse_connect
        from clickhouse_connect.driver.exceptions import ClickHouseError

        try:
            client = clickhouse_connect.get_client(
                interface="chdb", path=str(folder), settings=SESSION_SETTINGS
            )
            client.command(f"CREATE DATABASE IF NOT EXISTS {DATABASE} ENGINE = Atomic")
        except ClickHouseError as error:
            raise ConfigurationError(
                f"Cannot open the projections in {folder}: {error}\nIf they are damaged, delete "
                "that folder. It holds nothing that is not rebuilt from the log."
            ) from None
        client.database = DATABASE
        return client

    return _InProcess(connect)
