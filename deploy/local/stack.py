"""The three servers together."""

import json
import secrets
from pathlib import Path
from typing import Any, Self

from deploy.local.clickhouse import ClickHouse
from deploy.local.kafka import Kafka
from deploy.local.redis import Redis

_PARTITIONS = 4


class Stack:
    """Ports that are not chosen are free ones, and stay the same for a folder."""

    def __init__(
        self,
        folder: Path,
        kafka_port: int | None = None,
        redis_port: int | None = None,
        clickhouse_port: int | None = None,
    ) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder = folder.resolve()
        self.kafka = Kafka(folder, kafka_port)
        self.redis = Redis(folder, redis_port)
        self.clickhouse = ClickHouse(folder, clickhouse_port)
        self.servers = [self.kafka, self.redis, self.clickhouse]

    def start(self) -> None:
        """Starts those that are not running, or leaves none of them started."""
        stopped = [server for server in self.servers if not server.pid]
        try:
            for server in stopped:
                server.launch()
            for server in stopped:
                server.start()
        except BaseException:
            for server in stopped:
                server.kill()
            raise

    def stop(self) -> None:
        for server in self.servers:
            server.stop()

    def settings(self, name: str = "afterlog") -> dict[str, Any]:
        """For `Memory(**settings)`. Each name is a store of its own on the same servers."""
        master_key = self.folder / "master.key"
        if not master_key.exists():
            master_key.touch(mode=0o600)
            master_key.write_text(secrets.token_hex(32))
        return {
            "master_key_file": str(master_key),
            "kafka": {"servers": self.kafka.address, "prefix": name, "partitions": _PARTITIONS},
            "redis": {"url": self.redis.address},
            "clickhouse": {
                "url": self.clickhouse.address,
                "username": self.clickhouse.username,
                "password": self.clickhouse.password,
                "database": name,
            },
        }

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()


def write_settings(path: Path, settings: dict[str, Any]) -> Path:
    """As TOML, whose simple values are written as JSON's are."""

    def lines(table: dict[str, Any], prefix: str) -> str:
        return "".join(
            lines(value, f"{prefix}{name}.")
            if isinstance(value, dict)
            else f"{prefix}{name} = {json.dumps(value, ensure_ascii=False)}\n"
            for name, value in table.items()
        )

    path.touch(mode=0o600)
    path.write_text(lines(settings, ""), encoding="utf-8")
    return path
