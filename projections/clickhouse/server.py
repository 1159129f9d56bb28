"""A ClickHouse server, over HTTP."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from afterlog.projections.clickhouse.client import SESSION_SETTINGS
from afterlog.projections.clickhouse.parts import InspectedClickHouse
from afterlog.streams.errors import ConfigurationError, UnavailableError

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
