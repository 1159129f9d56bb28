"""The working memory port on Redis. Each call is one Lua script, and so atomic.

With P for `{prefix:store:generation:partition}`:

    P            hash        applied, flushed
    P:progress   stream      one entry, whose id is `applied`, for readers to block on
    P:unflushed  sorted set  subjects with entries that ClickHouse lacks, by an offset no later
    P:flushed    sorted set  the other subjects, by when their tails expire
    P:SUBJECT    hash        head, first, last, bytes, erasures; SEQ: the entry; @SEQ: its offset

Only a tail that is wholly flushed has a time to live, so only those can expire or be evicted.
"""

import math
import time
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import orjson

from afterlog.projections.rows import Entry, Head
from afterlog.projections.working.port import WINDOW_BYTES, Snapshot, Tail
from afterlog.projections.working.redis.encoding import decode_entries, encode_entry
from afterlog.projections.working.redis.server import LONGEST_WAIT, RedisServer, outages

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
        with outages():
            return await self._server.scripts[script](self._keys(partition), list(arguments))

    def _keys(self, partition: int) -> list[str]:
        return [f"{{{self._name}:{partition}}}{suffix}" for suffix in _SUFFIXES]


def _label(entry: Entry) -> bytes:
    record = entry.record
    label = f"{record.subject_hash} {record.offset} {record.erases:d} "
    return label.encode() + orjson.dumps(tuple(record.head))
