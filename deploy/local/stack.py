"""Kafka, Redis and ClickHouse together: one of each, or replicated."""

import json
import secrets
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, Self

from deploy.local.clickhouse import ClickHouse, ClickHouseCluster, can_replicate
from deploy.local.kafka import Kafka, KafkaCluster
from deploy.local.redis import Redis, SentinelGroup
from deploy.local.server import Server

_PARTITIONS = 4


class _Stack(ABC):
    brokers: list[Kafka]
    redis_nodes: list[Redis]
    servers: list[Server]

    def __init__(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder = folder.resolve()

    def start(self) -> None:
        """Starts those that are not running, or leaves none of them started."""
        stopped = [server for server in self.servers if not server.pid]
        try:
            for server in stopped:
                server.launch()
            for server in stopped:
                server.start()
            self._join_up()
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
        servers = ",".join(broker.address for broker in self.brokers)
        kafka = {"servers": servers, "prefix": name, "partitions": _PARTITIONS}
        return {"master_key_file": str(master_key), "kafka": kafka} | self._other_settings(name)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def _join_up(self) -> None:  # noqa: B027 (single servers have nothing to do)
        """Waits until servers that answer also know of each other."""

    @abstractmethod
    def _other_settings(self, name: str) -> dict[str, Any]:
        """The tables `redis` and `clickhouse`."""


class Stack(_Stack):
    """Ports that are not chosen are free ones, and stay the same for a folder."""

    def __init__(
        self,
        folder: Path,
        kafka_port: int | None = None,
        redis_port: int | None = None,
        clickhouse_port: int | None = None,
    ) -> None:
        super().__init__(folder)
        self.kafka = Kafka(folder, kafka_port)
        self.redis = Redis(folder, redis_port)
        self.clickhouse = ClickHouse(folder, clickhouse_port)
        self.brokers, self.redis_nodes = [self.kafka], [self.redis]
        self.servers = [self.kafka, self.redis, self.clickhouse]

    def _other_settings(self, name: str) -> dict[str, Any]:
        return {
            "redis": {"url": self.redis.address},
            "clickhouse": {
                "url": self.clickhouse.address,
                "username": self.clickhouse.username,
                "password": self.clickhouse.password,
                "database": name,
            },
        }


class ReplicatedStack(_Stack):
    """Three brokers, Redis under Sentinel, and three ClickHouse replicas where they can run."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        # A folder keeps the number that it began with, since its tables are made for that.
        replicas = len(list(folder.glob("clickhouse-1-*"))) or (3 if can_replicate() else 1)
        self.kafka = KafkaCluster(folder)
        self.redis = SentinelGroup(folder)
        self.clickhouse = ClickHouseCluster(folder, replicas=replicas)
        self.brokers, self.redis_nodes = self.kafka.servers, self.redis.nodes
        self.servers = [*self.kafka.servers, *self.redis.servers, *self.clickhouse.servers]

    def stop(self) -> None:
        """The Sentinels go before what they watch, or they would begin a failover."""
        self.redis.stop()
        for server in self.clickhouse.servers:
            server.stop()
        self.kafka.stop()

    def _join_up(self) -> None:
        self.redis.start()

    def _other_settings(self, name: str) -> dict[str, Any]:
        return {"redis": self.redis.settings(), "clickhouse": self.clickhouse.settings(name)}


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
