"""ClickHouse over HTTP: the `clickhouse` program if there is one, or else the engine in chdb."""

import secrets
import shutil
import sys
from xml.sax.saxutils import escape

from deploy.local.server import HOST, Server

_CONFIGURATION = """<clickhouse>
  <listen_host>{host}</listen_host>
  <http_port>{port}</http_port>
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
ended = chdb._chdb.query(f"SYSTEM START LISTEN HTTP; {forever}", "TabSeparated", path=sys.argv[1])
sys.exit(ended.error_message())
"""


class ClickHouse(Server):
    name = "clickhouse"
    username = "afterlog"

    @property
    def address(self) -> str:
        return f"http://{HOST}:{self.port}"

    @property
    def password(self) -> str:
        """Without one, any web page open on this machine could send it queries."""
        file = self.folder / "password"
        if not file.exists():
            file.write_text(secrets.token_hex(16))
        return file.read_text()

    def prepare(self) -> list[str]:
        folder, configuration = escape(str(self.folder)), self.folder / "config.xml"
        values = {"host": HOST, "port": self.port, "folder": folder, "password": self.password}
        configuration.write_text(_CONFIGURATION.format(**values, extra=self.extra))
        (self.folder / "users.xml").write_text(_USERS.format(**values))
        if program := shutil.which("clickhouse"):
            watchless = ["env", "CLICKHOUSE_WATCHDOG_ENABLE=0"]  # So that its pid is the server's.
            return [*watchless, program, "server", f"--config-file={configuration}"]
        return [sys.executable, "-c", _SERVE, str(self.folder / "data")]
