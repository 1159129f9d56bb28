"""ClickHouse over HTTP: the `clickhouse` program if there is one, or else the engine in chdb."""

import secrets
import shutil
import sys
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from deploy.local.server import HOST, Server, ServerError

_CONFIGURATION = """<clickhouse>
  <listen_host>{host}</listen_host>
  <http_port>{port}</http_port>
  <tcp_port>{native_port}</tcp_port>
  <path>{folder}/data/</path>
  <users_config>{folder}/users.xml</users_config>
  <logger><level>warning</level><console>1</console></logger>
  <mark_cache_size>134217728</mark_cache_size>
  {extra}
</clickhouse>
"""
_USERS = """<clickhouse>
  <profiles><default/></profiles>
  <users>
    <afterlog><password>{password}</password><networks><ip>{host}</ip></networks></afterlog>
    <!-- clickhouse-local's own session takes no password, so it may do no more than it must. -->
    <default><password/><grants>
      <query>GRANT SYSTEM LISTEN ON *.*</query><query>GRANT SELECT ON system.numbers</query>
    </grants></default>
  </users>
</clickhouse>
"""
# Unlike chdb's public functions, this one runs clickhouse-local, which reads ./config.xml and
# listens for as long as its query lasts.
_SERVE = """
import os, sys
folder = os.getcwd()
os.chdir("/")  # The import opens a session too, which must not find the configuration.
import chdb
os.chdir(folder)
forever = "SELECT sleepEachRow(1) FROM system.numbers SETTINGS max_block_size = 1 FORMAT Null"
listen = "".join(f"SYSTEM START LISTEN {protocol}; " for protocol in sys.argv[2:])
ended = chdb._chdb.query(listen + forever, "TabSeparated", path=sys.argv[1])
sys.exit(ended.error_message())
"""
_REPLICA = """
  <interserver_http_host>{host}</interserver_http_host>
  <interserver_http_port>{interserver_port}</interserver_http_port>
  <macros><shard>{shard}</shard><replica>{name}</replica></macros>
  <zookeeper>{keepers}<session_timeout_ms>4000</session_timeout_ms></zookeeper>
"""
_KEEPER = """
  <keeper_server>
    <tcp_port>{keeper_port}</tcp_port>
    <server_id>{number}</server_id>
    <coordination_settings>
      <quorum_reads>true</quorum_reads>
      <min_session_timeout_ms>4000</min_session_timeout_ms>
    </coordination_settings>
    <raft_configuration>{voters}</raft_configuration>
  </keeper_server>
  <interserver_listen_host>{host}</interserver_listen_host>
"""


def can_replicate() -> bool:
    """chdb's engine has no interserver address, so its replicated tables stay read-only."""
    return shutil.which("clickhouse") is not None


class ClickHouse(Server):
    name = "clickhouse"
    username = "afterlog"
    protocols: tuple[str, ...] = ("HTTP",)

    @property
    def address(self) -> str:
        return f"http://{HOST}:{self.port}"

    @property
    def password(self) -> str:
        """Without one, any web page open on this machine could send it queries."""
        return _password_in(self.folder / "password")

    def port_for(self, purpose: str) -> int:
        return self._remembered_port(f"{purpose}-port")

    def prepare(self) -> list[str]:
        folder, configuration = escape(str(self.folder)), self.folder / "config.xml"
        values = {"host": HOST, "port": self.port, "folder": folder, "password": self.password}
        more = {"native_port": self.port_for("native"), "extra": self.extra}
        configuration.write_text(_CONFIGURATION.format(**values, **more))
        (self.folder / "users.xml").write_text(_USERS.format(**values))
        if program := shutil.which("clickhouse"):
            watchless = ["env", "CLICKHOUSE_WATCHDOG_ENABLE=0"]  # So that its pid is the server's.
            return [*watchless, program, "server", f"--config-file={configuration}"]
        return [sys.executable, "-c", _SERVE, str(self.folder / "data"), *self.protocols]


class _ClusterNode(ClickHouse):
    protocols = ("TCP", "HTTP")  # Shards query each other on the first.

    def __init__(self, parent: Path, shard: int, replica: int) -> None:
        self.name = f"clickhouse-{shard}-{replica}"
        super().__init__(parent)

    @property
    def password(self) -> str:
        return _password_in(self.folder.parent / "clickhouse-password")


class ClickHouseCluster:
    """Shards of replicas. The first shard's servers run Keeper too."""

    def __init__(self, folder: Path, shards: int = 1, replicas: int = 3) -> None:
        if replicas > 1 and not can_replicate():
            raise ServerError("ClickHouse replicas need the clickhouse program on the PATH.")
        self.shards = [
            [_ClusterNode(folder, shard + 1, replica + 1) for replica in range(replicas)]
            for shard in range(shards)
        ]
        self.servers = [server for shard in self.shards for server in shard]
        if replicas > 1:
            self._replicate()

    def start(self) -> None:
        """All are launched first, since none answers until Keeper has a majority."""
        for server in self.servers:
            server.launch()
        for server in self.servers:
            server.start()

    def settings(self, database: str = "afterlog") -> dict[str, Any]:
        first, *others = (",".join(server.address for server in shard) for shard in self.shards)
        login = {"username": ClickHouse.username, "password": self.servers[0].password}
        return {"url": first, "other_shards": others, "database": database} | login

    def _replicate(self) -> None:
        keepers = dict(enumerate(self.shards[0], 1))
        addresses = "".join(
            f"<node><host>{HOST}</host><port>{keeper.port_for('keeper')}</port></node>"
            for keeper in keepers.values()
        )
        voters = "".join(
            f"<server><id>{number}</id><hostname>{HOST}</hostname>"
            f"<port>{keeper.port_for('raft')}</port></server>"
            for number, keeper in keepers.items()
        )
        for shard, replicas in enumerate(self.shards, 1):
            for server in replicas:
                server.extra = _REPLICA.format(
                    host=HOST,
                    interserver_port=server.port_for("interserver"),
                    shard=shard,
                    name=server.name,
                    keepers=addresses,
                )
        for number, keeper in keepers.items():
            keeper.extra += _KEEPER.format(
                host=HOST, keeper_port=keeper.port_for("keeper"), number=number, voters=voters
            )


def _password_in(file: Path) -> str:
    if not file.exists():
        file.write_text(secrets.token_hex(16))
    return file.read_text()
