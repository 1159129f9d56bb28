"""Working memory in Redis, for a fleet. Each call is one Lua script, and so atomic.

With P for `{prefix:store:generation:partition}`:

    P            hash        applied, flushed
    P:progress   stream      one entry, whose id is `applied`, for readers to block on
    P:unflushed  sorted set  subjects with entries that ClickHouse lacks, by an offset no later
    P:flushed    sorted set  the other subjects, by when their tails expire
    P:SUBJECT    hash        head, first, last, bytes, erasures; SEQ: the entry; @SEQ: its offset

Only a tail that is wholly flushed has a time to live, so only those can expire or be evicted.
"""

import asyncio
import logging
import math
import time
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import fields
from importlib.resources import files
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple, get_args, get_type_hints

import orjson
from redis import exceptions
from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from afterlog.errors import ConfigurationError, UnavailableError
from afterlog.projections.rows import Entry, Head, RecordRow
from afterlog.projections.stores.working_memory.port import WINDOW_BYTES, Snapshot, Tail

# Entries as JSON arrays of their rows' values, in the order of the fields.
# Values that a reader has no field for are left out, so during an upgrade it can read rows that
# have gained fields at their end.


class _Shape(NamedTuple):
    row: Any
    width: int
    values: Callable[[Any], tuple[Any, ...]]

    @classmethod
    def of(cls, row: Any) -> "_Shape":
        names = [field.name for field in fields(row)]
        return cls(row, len(names), attrgetter(*names))


_RECORD = _Shape.of(RecordRow)
_LISTS = {
    name: _Shape.of(get_args(hint)[0])
    for name, hint in get_type_hints(Entry).items()
    if name != "record"
}


def encode_entry(entry: Entry) -> bytes:
    lists = (list(map(shape.values, getattr(entry, name))) for name, shape in _LISTS.items())
    return orjson.dumps([_RECORD.values(entry.record), *lists])


def decode_entries(data: bytes) -> list[Entry]:
    """Takes a JSON list of encoded entries."""
    return [_entry(*parts) for parts in orjson.loads(data)]


def _entry(record: list[Any], *lists: list[list[Any]]) -> Entry:
    rows = {
        name: [shape.row(*values[: shape.width]) for values in some]
        for (name, shape), some in zip(_LISTS.items(), lists, strict=False)
    }
    return Entry(RecordRow(*record[: _RECORD.width]), **rows)


logger = logging.getLogger("afterlog")

LONGEST_WAIT = 1.0
"""Seconds for which a command may ask Redis to block."""
_LEAST_PATIENCE = 2.0
"""However little a call waits for the workers, a busy Redis may take this long."""
_CONNECTIONS = 32
_WAITING_CONNECTIONS = 256
_WRITING = ("rdb_bgsave_in_progress", "aof_rewrite_in_progress", "aof_rewrite_scheduled")
_RECHECK_SECONDS = 0.1


class RedisServer:
    def __init__(self, url: str, timeout: float, patience: float, **options: Any) -> None:
        """`options` are those of redis-py's connections."""
        self.client = _client(url, timeout, _CONNECTIONS, options)
        self.waiting = _client(url, timeout + LONGEST_WAIT, _WAITING_CONNECTIONS, options)
        """For commands that block, so that they never keep others from a connection."""
        self.scripts = {
            name: self.client.register_script(
                files(__package__).joinpath(f"{name}.lua").read_text()
            )
            for name in ("read", "publish", "settle")
        }
        self._patience = min(max(patience, _LEAST_PATIENCE), timeout)
        self._probe: asyncio.Task[None] | None = None
        """While it runs, Redis counts as hung."""

    @asynccontextmanager
    async def promptly(self, blocking: float = 0) -> AsyncIterator[None]:
        """A circuit breaker, for commands that a caller waits on.

        Once one has gone unanswered, the next fail at once, until Redis answers a ping.
        """
        if self._probe and not self._probe.done():
            raise _hung()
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
            except (TimeoutError, exceptions.TimeoutError):
                if not self._probe or self._probe.done():
                    self._probe = asyncio.create_task(self._until_it_answers())
                raise _hung() from None

    async def _until_it_answers(self) -> None:
        """A refusal is an answer too: it keeps nobody waiting."""
        with suppress(exceptions.RedisError, OSError):
            while True:
                with suppress(TimeoutError, exceptions.TimeoutError):
                    async with asyncio.timeout(self._patience):
                        await self.client.ping()
                    return

    async def check(self) -> None:
        """Refuses a server that may drop what only it has. Warns of one that saves text."""
        with outages():
            info, saves = await self.client.info(), await self._saves()
        if info.get("cluster_enabled"):
            raise ConfigurationError("Redis runs in cluster mode. Afterlog needs a single primary.")
        if (policy := info.get("maxmemory_policy", "")).startswith("allkeys"):
            raise ConfigurationError(
                f"Redis has maxmemory-policy {policy}, so it may evict messages that ClickHouse "
                "does not have yet. Set it to volatile-lru or noeviction."
            )
        if saves or info.get("aof_enabled"):
            logger.warning(
                "Redis saves to disk, so each purge has it write all its files again. Afterlog "
                'needs none of them: set save "" and appendonly no.'
            )

    async def scrub(self) -> None:
        """Has Redis write its files again, if it keeps any, since they hold what it once did."""
        with outages():
            info = await self.client.info("persistence")
            if info.get("aof_enabled"):
                await self._rewrite("BGREWRITEAOF", "aof_last_bgrewrite_status")
            if info.get("rdb_saves") or await self._saves():
                await self._rewrite("BGSAVE", "rdb_last_bgsave_status")

    async def _saves(self) -> bool:
        with suppress(exceptions.ResponseError):  # Hosted servers often forbid CONFIG.
            return any((await self.client.config_get("save")).values())
        return False

    async def _rewrite(self, command: str, status: str) -> None:
        await self._until_written()  # A file that is being written may have begun too early.
        try:
            await self.client.execute_command(command)  # type: ignore[no-untyped-call]
        except exceptions.ResponseError as error:
            if isinstance(error, exceptions.NoPermissionError) or "unknown command" in str(error):
                logger.warning("Redis forbids %s, so its files may hold erased text.", command)
                return
            raise
        if (await self._until_written()).get(status) != "ok":
            raise UnavailableError(f"Redis failed at {command}, so its files may hold erased text.")

    async def _until_written(self) -> dict[str, Any]:
        while True:
            info: dict[str, Any] = await self.client.info("persistence")
            if not any(map(info.get, _WRITING)):
                return info
            await asyncio.sleep(_RECHECK_SECONDS)

    async def close(self) -> None:
        if self._probe:
            self._probe.cancel()
            await asyncio.wait([self._probe])
        await self.client.aclose()
        await self.waiting.aclose()


@contextmanager
def outages() -> Iterator[None]:
    try:
        yield
    except (exceptions.AuthenticationError, exceptions.NoPermissionError) as error:
        raise ConfigurationError(
            f"Redis refused the user ({type(error).__name__}). Check redis.username and "
            "redis.password, and what the user may do."
        ) from None
    except (exceptions.RedisError, OSError) as error:
        # Its own message may quote a command's arguments.
        raise UnavailableError(f"Redis is unavailable ({type(error).__name__}).") from None


def _hung() -> UnavailableError:
    return UnavailableError("Redis is unavailable (it does not answer).")


def _client(url: str, timeout: float, connections: int, options: dict[str, Any]) -> Redis:
    pool = BlockingConnectionPool.from_url(
        url,
        max_connections=connections,
        timeout=timeout,
        socket_timeout=timeout,
        socket_connect_timeout=timeout,
        protocol=2,
        # Every command is safe to repeat, and a connection may be from before a restart.
        retry=Retry(NoBackoff(), 1, (exceptions.ConnectionError,)),
        **options,
    )
    return Redis.from_pool(pool)


_SUFFIXES = ("", ":progress", ":unflushed", ":flushed")


class RedisWorkingMemory:
    def __init__(self, server: RedisServer, name: str, idle_seconds: float) -> None:
        self._server = server
        self._name = name
        self._idle_ms = math.ceil(idle_seconds * 1000)

    async def read(self, partition: int, after: Mapping[str, int]) -> Snapshot | None:
        async with self._server.promptly():
            reply = await self._server.scripts["read"](
                self._keys(partition), list(chain.from_iterable(after.items()))
            )
        if reply is None:
            return None
        applied, flushed, *held = reply
        tails = {
            subject_hash.decode(): Tail(Head(*orjson.loads(head)), decode_entries(entries))
            for subject_hash, head, entries in held
        }
        return Snapshot(int(applied), int(flushed), tails)

    async def publish(self, partition: int, start: int, end: int, entries: Sequence[Entry]) -> bool:
        pairs = chain.from_iterable((_label(entry), encode_entry(entry)) for entry in entries)
        return bool(await self._run("publish", partition, [start, end, *pairs]))

    async def settle(self, partition: int, flushed: int) -> None:
        await self._run("settle", partition, [flushed, WINDOW_BYTES, self._idle_ms])

    async def wait(self, partition: int, offset: int, timeout: float) -> bool:
        progress, deadline = self._keys(partition)[1], time.monotonic() + timeout
        while True:
            left = min(deadline - time.monotonic(), LONGEST_WAIT)
            block = math.ceil(left * 1000) if left > 0 else None
            async with self._server.promptly(blocking=max(left, 0)):
                if await self._server.waiting.xread({progress: f"{offset}-0"}, block=block):
                    return True
            if time.monotonic() >= deadline:
                return False

    async def drop(self) -> None:
        """The checkpoints go first, so that no reader takes a missing tail for an empty one."""
        client = self._server.client
        with outages():
            for pattern in (f"{{{self._name}:*}}", f"{{{self._name}:*"):
                cursor = None
                while cursor != 0:
                    cursor, keys = await client.scan(cursor or 0, pattern, count=10_000)
                    if keys:
                        await client.unlink(*keys)

    async def _run(self, script: str, partition: int, arguments: Iterable[Any]) -> Any:
        async with self._server.promptly():
            return await self._server.scripts[script](self._keys(partition), list(arguments))

    def _keys(self, partition: int) -> list[str]:
        return [f"{{{self._name}:{partition}}}{suffix}" for suffix in _SUFFIXES]


class RedisFlushRequests:
    """A stream of one entry, on which every worker blocks."""

    def __init__(self, server: RedisServer, prefix: str) -> None:
        self._server = server
        self._key = f"{{{prefix}:flush}}"
        self._last: Any = "0"

    async def send(self) -> None:
        async with self._server.promptly():
            await self._server.client.xadd(self._key, {"": ""}, maxlen=1, approximate=False)

    async def receive(self) -> bool:
        # Ids are times. After an outage, Redis may be another server, whose clock is behind.
        last, self._last = self._last, "0"
        async with self._server.promptly(blocking=LONGEST_WAIT):
            block = round(LONGEST_WAIT * 1000)
            found: Any = await self._server.waiting.xread({self._key: last}, block=block)
        self._last = found[0][1][-1][0] if found else last
        return bool(found)


def _label(entry: Entry) -> bytes:
    record = entry.record
    label = f"{record.subject_hash} {record.offset} {record.erases:d} "
    return label.encode() + orjson.dumps(tuple(record.head))
