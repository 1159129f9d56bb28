"""Reaches Redis, as one server, through Sentinel or as a Cluster. Checks it, and scrubs its copies.

Nothing here guards against a failover that loses writes, since no reader takes Redis for current.
"""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from typing import Any, NamedTuple

from redis import exceptions
from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.cluster import ClusterNode, RedisCluster
from redis.asyncio.connection import parse_url
from redis.asyncio.retry import Retry
from redis.asyncio.sentinel import Sentinel, SentinelConnectionPool
from redis.backoff import NoBackoff

from afterlog.errors import ConfigurationError, UnavailableError
from afterlog.streams.concurrency import all_of
from afterlog.streams.problems import Problem

logger = logging.getLogger("afterlog")

LONGEST_WAIT = 1.0
"""Seconds for which a command may ask Redis to block."""

_LEAST_PATIENCE = 2.0
"""However little a call waits for the workers, a busy Redis may take this long."""
_SENTINEL_SECONDS = 1.0
_CONNECTIONS = 32
_WAITING_CONNECTIONS = 256
_WRITING = ("rdb_bgsave_in_progress", "aof_rewrite_in_progress", "aof_rewrite_scheduled")
_RECHECK_SECONDS = 0.1
_REFUSALS = (exceptions.AuthenticationError, exceptions.NoPermissionError)
_OUT_OF_REACH = (
    OSError,
    exceptions.ConnectionError,
    exceptions.TimeoutError,
    exceptions.ClusterError,
    exceptions.RedisClusterException,
)

Address = tuple[str, int]


class Topology(NamedTuple):
    mode: str = "standalone"
    """Or sentinel, or cluster, as Redis itself names them."""
    nodes: Sequence[Address] = ()
    """Besides that of the URL."""
    primary_name: str = ""
    sentinel_password: str | None = None


class _SentinelPool(SentinelConnectionPool, BlockingConnectionPool):  # type: ignore[misc]
    """A burst of calls waits for a connection, and is not refused."""


class RedisServer:
    def __init__(
        self, url: str, topology: Topology, timeout: float, patience: float, **options: Any
    ) -> None:
        """`options` are those of redis-py's connections."""
        self._topology, self._timeout = topology, timeout
        self._options: dict[str, Any] = {
            "socket_timeout": timeout + LONGEST_WAIT,
            "socket_connect_timeout": timeout,
            "protocol": 2,
            # Every command is safe to repeat, and a connection may be from before a restart.
            "retry": Retry(NoBackoff(), 1, (exceptions.ConnectionError,)),
            **options,
            **parse_url(url),
        }
        self._sentinel: Any = None
        self.client: Any
        self.waiting: Any
        """For commands that block, so that they never keep others from a connection."""
        if topology.mode == "standalone":
            self.client, self.waiting = self._pooled(BlockingConnectionPool, **self._options)
        else:
            first = self._options.pop("host"), self._options.pop("port", 6379)
            self._options["ssl"] = bool(self._options.pop("connection_class", None))
            connect = self._join_cluster if topology.mode == "cluster" else self._ask_sentinels
            connect([first, *topology.nodes])
        self._patience = min(max(patience, _LEAST_PATIENCE), timeout)
        self._probe: asyncio.Task[None] | None = None
        """While it runs, Redis counts as down."""
        self._trouble = ""

    def _pooled(self, pool: Any, *arguments: Any, **options: Any) -> list[Redis]:
        return [
            Redis.from_pool(pool(*arguments, max_connections=n, timeout=self._timeout, **options))
            for n in (_CONNECTIONS, _WAITING_CONNECTIONS)
        ]

    def _ask_sentinels(self, nodes: list[Address]) -> None:
        own = {name: value for name, value in self._options.items() if name.startswith("ssl")}
        own |= dict.fromkeys(("socket_timeout", "socket_connect_timeout"), _SENTINEL_SECONDS)
        own |= {"protocol": 2, "password": self._topology.sentinel_password}
        self._sentinel = Sentinel(nodes, sentinel_kwargs=own)
        self.client, self.waiting = self._pooled(
            _SentinelPool, self._topology.primary_name, self._sentinel, **self._options
        )

    def _join_cluster(self, nodes: list[Address]) -> None:
        """One client, so that what the probe learns of a failover holds for every command."""
        self.client = self.waiting = RedisCluster(
            startup_nodes=[ClusterNode(*node) for node in nodes],
            dynamic_startup_nodes=False,
            require_full_coverage=False,
            max_connections=_CONNECTIONS + _WAITING_CONNECTIONS,
            **self._options,
        )

    @asynccontextmanager
    async def promptly(self, key: str = "afterlog", blocking: float = 0) -> AsyncIterator[None]:
        """A circuit breaker, for commands on a key that a caller waits on.

        Once one has gone unanswered, the next fail at once, until that key can be read again.
        """
        if self._probe and not self._probe.done():
            raise UnavailableError(f"Redis is unavailable ({self._trouble}).")
        loop, half = asyncio.get_running_loop(), self._patience / 2
        with outages():
            try:
                async with asyncio.timeout(None) as limit:
                    # In two steps, so that a stall of this process is not blamed on Redis.
                    step = loop.call_later(
                        blocking + half, lambda: limit.reschedule(loop.time() + half)
                    )
                    try:
                        yield
                    finally:
                        step.cancel()
            except _OUT_OF_REACH as error:
                if _is_refusal(error) or isinstance(error, exceptions.MaxConnectionsError):
                    raise
                is_silent = isinstance(error, TimeoutError | exceptions.TimeoutError)
                self._trouble = "it does not answer" if is_silent else type(error).__name__
                if not self._probe or self._probe.done():
                    self._probe = asyncio.create_task(self._until_it_answers(key))
                raise UnavailableError(f"Redis is unavailable ({self._trouble}).") from None

    async def _until_it_answers(self, key: str) -> None:
        """It waits out the client's own timeout, which is what makes that look for a successor."""
        task = asyncio.current_task()
        while task and not task.cancelling():  # redis-py can swallow a cancellation.
            try:
                await self.client.exists(key)
                return
            except (exceptions.RedisError, *_OUT_OF_REACH) as error:
                if _is_refusal(error) or not isinstance(error, _OUT_OF_REACH):
                    return
            await asyncio.sleep(_RECHECK_SECONDS)

    async def problems(self) -> list[Problem]:
        mode, found, infos = self._topology.mode, [], []
        with outages():
            if mismatch := await self._other_mode():
                return [mismatch]
            async with self._nodes() as nodes:
                for node in nodes:
                    try:
                        infos.append(await node.info())
                    except _OUT_OF_REACH as error:
                        if _is_refusal(error) or len(nodes) == 1:
                            raise
                        what = "One of the Redis nodes cannot be reached, so erasures wait for it."
                        found.append(
                            Problem("warning", what, "Start it, or let Afterlog reach it.")
                        )
                        continue
                    found += await _problems_of(node, infos[-1], mode != "standalone")
        if any(info["role"] == "master" and not info.get("connected_slaves") for info in infos):
            what = "A Redis primary has no replica, so while it is down reads are slower."
            found.append(Problem("advice", what, "Run it under Sentinel, or as a Cluster."))
        return list(dict.fromkeys(found))

    async def _other_mode(self) -> Problem | None:
        """Asks the first of the given nodes that answers what it is."""
        wanted, failure = self._topology.mode, None
        async with AsyncExitStack() as stack:
            if wanted == "cluster":
                given = [(node.host, node.port) for node in self.client.startup_nodes]
                nodes = [await stack.enter_async_context(self._node(each)) for each in given]
            else:
                nodes = self._sentinel.sentinels if self._sentinel else [self.client]
            for node in nodes:
                try:
                    info = await node.info("server")
                except _OUT_OF_REACH as error:
                    failure = error
                    continue
                if (mode := info.get("redis_mode", info.get("server_mode", wanted))) != wanted:
                    what = f"Redis runs in {mode} mode, and redis.mode is {wanted}."
                    return Problem("error", what, f'Set redis.mode = "{mode}".')
                name = self._topology.primary_name
                if self._sentinel and name not in (names := await node.sentinel_masters()):
                    what = f"The Sentinels watch no primary called {name}."
                    return Problem("error", what, f"Set redis.primary_name to one of {[*names]}.")
                return None
        assert failure
        raise failure

    async def scrub(self) -> None:
        """Returns once what the primaries have let go has left their replicas, and all files."""
        with outages():
            async with self._nodes() as nodes:
                await all_of(_until_replicated(node, self._timeout) for node in nodes)
                is_replicated = self._topology.mode != "standalone"
                await all_of(_rewrite_files(node, is_replicated) for node in nodes)

    @asynccontextmanager
    async def _nodes(self) -> AsyncIterator[list[Redis]]:
        """Each primary and replica that is not known to be down. A lone URL gives only its own."""
        if self._topology.mode == "standalone":
            yield [self.client]
            return
        if self._sentinel:
            name = self._topology.primary_name
            found = [await self._sentinel.discover_master(name)]
            found += await self._sentinel.discover_slaves(name)
        else:
            shards = (await self.client.cluster_slots()).values()
            found = [node for shard in shards for node in (shard["primary"], *shard["replicas"])]
        async with AsyncExitStack() as stack:
            yield [await stack.enter_async_context(self._node(each)) for each in set(found)]

    def _node(self, address: Address) -> Redis:
        return Redis(host=address[0], port=address[1], **self._options)

    async def close(self) -> None:
        if self._probe:
            self._probe.cancel()
            await asyncio.wait([self._probe])
        for client in filter(None, (self.client, self.waiting, self._sentinel)):
            await client.aclose()


@contextmanager
def outages() -> Iterator[None]:
    try:
        yield
    except (exceptions.RedisError, *_OUT_OF_REACH) as error:
        if _is_refusal(error):
            raise ConfigurationError(
                f"Redis refused the user ({type(error).__name__}). Check redis.username, "
                "redis.password and any redis.sentinel_password, and what the user may do."
            ) from None
        # Its own message may quote a command's arguments.
        raise UnavailableError(f"Redis is unavailable ({type(error).__name__}).") from None


def _is_refusal(error: BaseException) -> bool:
    """A Cluster's client wraps it."""
    return isinstance(error, _REFUSALS) or isinstance(error.__cause__, _REFUSALS)


async def _problems_of(node: Redis, info: dict[str, Any], is_replicated: bool) -> list[Problem]:
    found = []
    if (policy := info.get("maxmemory_policy", "")).startswith("allkeys"):
        what = (
            f"Redis has maxmemory-policy {policy}, so it may evict messages that ClickHouse does "
            "not have yet."
        )
        found.append(Problem("error", what, "Set it to volatile-lru or noeviction."))
    if await _setting(node, "save") or info.get("aof_enabled"):
        what = "Redis saves to disk, so each purge has it write all its files again."
        cure = 'Afterlog needs none of them: set save "" and appendonly no.'
        found.append(Problem("warning", what, cure))
    elif is_replicated and await _keeps_sync_files(node):
        what = "Redis keeps the file that filled a replica, so each purge has it write that again."
        found.append(Problem("warning", what, "Set rdb-del-sync-files yes on every node."))
    return found


async def _until_replicated(node: Redis, timeout: float) -> None:
    """WAIT would count only the writes of its own connection."""
    info, deadline = await node.info("replication"), time.monotonic() + timeout
    if info["role"] != "master" and info.get("master_link_status") != "up":
        raise UnavailableError("A Redis replica has lost its primary, and may hold erased text.")
    written = info.get("master_repl_offset", 0)
    while True:
        replicas = [info[f"slave{n}"] for n in range(info.get("connected_slaves", 0))]
        if all(each["state"] == "online" and each["offset"] >= written for each in replicas):
            return
        if time.monotonic() >= deadline:
            raise UnavailableError("A Redis replica is behind, and may hold erased text.")
        await asyncio.sleep(_RECHECK_SECONDS)
        info = await node.info("replication")


async def _rewrite_files(node: Redis, is_replicated: bool) -> None:
    """They hold what it once did."""
    info = await node.info("persistence")
    if info.get("aof_enabled"):
        await _rewrite(node, "BGREWRITEAOF", "aof_last_bgrewrite_status")
    has_saved = info.get("rdb_saves") or await _setting(node, "save")
    if has_saved or (is_replicated and await _keeps_sync_files(node)):
        await _rewrite(node, "BGSAVE", "rdb_last_bgsave_status")


async def _keeps_sync_files(node: Redis) -> bool:
    """A replica is filled through a file even if it saves none. Any node may have been one."""
    is_kept = await _setting(node, "rdb-del-sync-files") == "no"
    return is_kept or await _setting(node, "appendonly") == "yes"


async def _setting(node: Redis, name: str) -> str:
    with suppress(exceptions.ResponseError):  # Hosted servers often forbid CONFIG.
        return str((await node.config_get(name)).get(name) or "")
    return ""


async def _rewrite(node: Redis, command: str, status: str) -> None:
    await _until_written(node)  # A file that is being written may have begun too early.
    try:
        await node.execute_command(command)  # type: ignore[no-untyped-call]
    except exceptions.ResponseError as error:
        if isinstance(error, exceptions.NoPermissionError) or "unknown command" in str(error):
            logger.warning("Redis forbids %s, so its files may hold erased text.", command)
            return
        raise
    if (await _until_written(node)).get(status) != "ok":
        raise UnavailableError(f"Redis failed at {command}, so its files may hold erased text.")


async def _until_written(node: Redis) -> dict[str, Any]:
    while True:
        info: dict[str, Any] = await node.info("persistence")
        if not any(map(info.get, _WRITING)):
            return info
        await asyncio.sleep(_RECHECK_SECONDS)
