"""Redis without persistence or eviction, as Afterlog wants it."""

from deploy.local import downloads
from deploy.local.server import HOST, Server

_CONFIGURATION = """
bind {host}
port {port}
save ""
appendonly no
maxmemory-policy noeviction
set-proc-title no
"""


class Redis(Server):
    name = "redis"

    @property
    def address(self) -> str:
        return f"redis://{HOST}:{self.port}"

    def prepare(self) -> list[str]:
        configuration = self.folder / "redis.conf"
        configuration.write_text(_CONFIGURATION.format(host=HOST, port=self.port) + self.extra)
        return [*downloads.redis_server(), str(configuration)]
