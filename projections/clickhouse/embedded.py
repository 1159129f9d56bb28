"""ClickHouse inside this process, through chdb."""

from pathlib import Path
from typing import TYPE_CHECKING

from afterlog.projections.clickhouse.client import SESSION_SETTINGS, ClickHouse
from afterlog.streams.errors import ConfigurationError

if TYPE_CHECKING:
    from clickhouse_connect.driver import Client

DATABASE = "afterlog"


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

    return ClickHouse(connect)
