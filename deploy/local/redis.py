"""Redis without persistence or eviction: alone, under Sentinel, or as a Cluster."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot
from redis.retry import Retry

from deploy.local import downloads
from deploy.local.server import HOST, Server, ServerError

_CONFIGURATION = """
bind {host}
port {port}
save ""
appendonly no
rdb-del-sync-files yes
repl-diskless-sync-delay 0
maxmemory-policy noeviction
set-proc-title no
"""
_SENTINEL = """
bind {host}
port {port}
set-proc-title no
sentinel monitor {name} {host} {primary} 2
sentinel down-after-milliseconds {name} {silence}
sentinel failover-timeout {name} {failover}
"""
PRIMARY_NAME = "afterlog"
_SILENCE_MS = 2000
"""A node that is silent for this long is replaced."""
_FORMING_SECONDS = 120


class Redis(Server):
    name = "redis"

    def __init__(self, parent: Path, port: int | None = None, name: str = name) -> None:
        self.name = name
        super().__init__(parent, port)

    @property
    def address(self) -> str:
        return f"redis://{HOST}:{self.port}"

    def ask(self, *command: object) -> Any:
        """A Sentinel closes the connections of a node whose role it changes, hence the retry."""
        with redis.Redis(
            HOST,
            self.port,
            decode_responses=True,
            protocol=2,
            socket_timeout=2,
            retry=Retry(NoBackoff(), 1, (redis.ConnectionError,)),
        ) as client:
            return client.execute_command(*command)

    def prepare(self) -> list[str]:
        configuration = self.folder / "redis.conf"
        configuration.write_text(self._configuration() + self.extra)
        return [*downloads.redis_server(), str(configuration)]

    def _configuration(self) -> str:
        return _CONFIGURATION.format(host=HOST, port=self.port)


class _Watched(Redis):
    """It starts as the primary or as its replica, by what the Sentinels last decided."""

    primary_port: Callable[[], int]

    def _configuration(self) -> str:
        primary = self.primary_port()
        follows = "" if primary == self.port else f"replicaof {HOST} {primary}\n"
        return super()._configuration() + follows


class _Sentinel(Redis):
    primary_port: Callable[[], int]

    def prepare(self) -> list[str]:
        configuration = self.folder / "sentinel.conf"
        if not configuration.exists():  # It keeps its state there.
            own = {"host": HOST, "port": self.port, "primary": self.primary_port()}
            times = {"silence": _SILENCE_MS, "failover": 3 * _SILENCE_MS}
            configuration.write_text(_SENTINEL.format(name=PRIMARY_NAME, **own, **times))
        return [*downloads.redis_server(), str(configuration), "--sentinel"]

    def decision(self) -> tuple[int, int] | None:
        """The epoch of the last failover that it knows of, and the primary's port since."""
        file = self.folder / "sentinel.conf"
        lines = [line.split() for line in file.read_text().splitlines()] if file.exists() else []
        said = {line[1]: line[2:] for line in lines if line[:1] == ["sentinel"]}
        if "monitor" not in said:
            return None
        return int(said.get("config-epoch", [0])[-1]), int(said["monitor"][2])


class _ClusterNode(Redis):
    def __init__(self, parent: Path, name: str) -> None:
        super().__init__(parent, name=name)
        self.bus_port = self._remembered_port("bus-port")

    def _configuration(self) -> str:
        return (
            f"{super()._configuration()}cluster-enabled yes\ncluster-port {self.bus_port}\n"
            f"cluster-node-timeout {_SILENCE_MS}\ncluster-require-full-coverage no\n"
            "cluster-replica-validity-factor 0\nrepl-ping-replica-period 1\n"
        )


class _Group(ABC):
    nodes: list[Redis]
    """Those that hold data."""
    servers: list[Redis]

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """The table `redis`."""

    @abstractmethod
    def primary(self, key: str = "") -> Redis:
        """The node that takes writes to a key now."""

    @abstractmethod
    def _is_formed(self) -> bool:
        """Whether it would survive the loss of a node. It may take a step towards that."""

    def start(self) -> None:
        for server in self.servers:
            server.launch()
        for server in self.servers:
            server.start()
        deadline = time.monotonic() + _FORMING_SECONDS
        while time.monotonic() < deadline:
            with suppress(redis.RedisError):
                if self._is_formed() and all(map(_is_in_step, self.nodes)):
                    return
            time.sleep(0.2)
        raise ServerError(f"The Redis nodes did not join up. See {self.nodes[0].log}.")

    def stop(self) -> None:
        for server in reversed(self.servers):
            server.stop()

    def kill(self) -> None:
        for server in reversed(self.servers):
            server.kill()


class SentinelGroup(_Group):
    """A primary, its replicas and three Sentinels."""

    def __init__(self, folder: Path, replicas: int = 2) -> None:
        watched = [_Watched(folder, name=f"redis-{n + 1}") for n in range(1 + replicas)]
        self.sentinels = [_Sentinel(folder, name=f"sentinel-{n + 1}") for n in range(3)]
        self.nodes, self.servers = [*watched], [*watched, *self.sentinels]
        for server in (*watched, *self.sentinels):
            server.primary_port = lambda: self.primary().port

    def settings(self) -> dict[str, Any]:
        return _settings("sentinel", self.sentinels) | {"primary_name": PRIMARY_NAME}

    def primary(self, key: str = "") -> Redis:
        decisions = filter(None, (sentinel.decision() for sentinel in self.sentinels))
        _, port = max(decisions, default=(0, self.nodes[0].port))
        return next(node for node in self.nodes if node.port == port)

    def _is_formed(self) -> bool:
        states = [each.ask("SENTINEL MASTER", PRIMARY_NAME) for each in self.sentinels]
        known = {(state["num-slaves"], state["num-other-sentinels"]) for state in states}
        roles = [node.ask("ROLE")[0] for node in self.nodes]
        return known == {(len(self.nodes) - 1, 2)} and roles.count("master") == 1


class RedisCluster(_Group):
    """Three primaries, with a replica each."""

    def __init__(self, folder: Path) -> None:
        self._nodes = [_ClusterNode(folder, f"redis-cluster-{n + 1}") for n in range(6)]
        self.nodes, self.servers = [*self._nodes], [*self._nodes]

    def settings(self) -> dict[str, Any]:
        return _settings("cluster", self.nodes)

    def primary(self, key: str = "") -> Redis:
        slot, asked = key_slot(key.encode()), next(node for node in self.nodes if node.pid)
        ports = (owner[1] for a, b, owner, *_ in asked.ask("CLUSTER", "SLOTS") if a <= slot <= b)
        port = next(ports)
        return next(node for node in self.nodes if node.port == port)

    def _is_formed(self) -> bool:
        first, share = self._nodes[0], REDIS_CLUSTER_HASH_SLOTS // 3 + 1
        if not first.ask("CLUSTER", "SLOTS"):
            for n, node in enumerate(self._nodes):
                node.ask("CLUSTER", "SET-CONFIG-EPOCH", n + 1)
                if slots := range(REDIS_CLUSTER_HASH_SLOTS)[n * share : (n + 1) * share]:
                    node.ask("CLUSTER", "ADDSLOTSRANGE", slots[0], slots[-1])
            for n, node in enumerate(self._nodes):
                for other in self._nodes[:n]:
                    node.ask("CLUSTER", "MEET", HOST, other.port, other.bus_port)
        owners = {owner[1] for _, _, owner, *_ in first.ask("CLUSTER", "SLOTS")}
        for primary, node in zip(self._nodes[:3], self._nodes[3:], strict=True):
            if node.port not in owners and node.ask("ROLE")[0] == "master":
                node.ask("CLUSTER", "REPLICATE", primary.ask("CLUSTER", "MYID"))
        return all(
            node.ask("CLUSTER INFO")["cluster_state"] == "ok"
            and len({each[1] for row in node.ask("CLUSTER", "SLOTS") for each in row[2:]}) == 6
            for node in self._nodes
        )


def _is_in_step(node: Redis) -> bool:
    return bool(node.ask("INFO", "replication").get("master_link_status", "up") == "up")


def _settings(mode: str, servers: Any) -> dict[str, Any]:
    first, *others = servers
    nodes = ",".join(f"{HOST}:{server.port}" for server in others)
    return {"url": first.address, "mode": mode, "nodes": nodes}
