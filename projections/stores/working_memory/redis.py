"""Working memory in Redis, for a fleet. Each call is one Lua script, and so atomic.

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
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields
from importlib.resources import files
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple, get_args, get_type_hints

import orjson

from afterlog.projections.rows import Entry, Head, RecordRow
from afterlog.projections.stores.redis_server import LONGEST_WAIT, RedisServer, outages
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


_SUFFIXES = ("", ":progress", ":unflushed", ":flushed", ":absent")
"""No key has the last. A Cluster runs no script that names a missing key while its slot is being
moved, when the tails that the script does not name may be on either node.
"""
_KEYS_AT_ONCE = 1000


class RedisWorkingMemory:
    def __init__(self, server: RedisServer, name: str, idle_seconds: float) -> None:
        self._server = server
        self._name = name
        self._idle_ms = math.ceil(idle_seconds * 1000)
        self._scripts = {
            name: server.client.register_script(
                files(__package__).joinpath(f"{name}.lua").read_text()
            )
            for name in ("read", "publish", "settle")
        }

    async def read(self, partition: int, after: Mapping[str, int]) -> Snapshot | None:
        reply = await self._run("read", partition, chain.from_iterable(after.items()))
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
            async with self._server.promptly(progress, blocking=max(left, 0)):
                if await self._server.waiting.xread({progress: f"{offset}-0"}, block=block):
                    return True
            if time.monotonic() >= deadline:
                return False

    async def drop(self) -> None:
        """The checkpoints go first, so that no reader takes a missing tail for an empty one."""
        client = self._server.client
        with outages():
            for pattern in (f"{{{self._name}:*}}", f"{{{self._name}:*"):
                keys = [key async for key in client.scan_iter(pattern, count=10_000)]
                for start in range(0, len(keys), _KEYS_AT_ONCE):
                    await client.unlink(*keys[start : start + _KEYS_AT_ONCE])

    async def _run(self, script: str, partition: int, arguments: Iterable[Any]) -> Any:
        keys = self._keys(partition)
        async with self._server.promptly(keys[0]):
            return await self._scripts[script](keys, list(arguments))

    def _keys(self, partition: int) -> list[str]:
        return [f"{{{self._name}:{partition}}}{suffix}" for suffix in _SUFFIXES]


class RedisFlushRequests:
    """A stream of one entry, on which every worker blocks."""

    def __init__(self, server: RedisServer, prefix: str) -> None:
        self._server = server
        self._key = f"{{{prefix}:flush}}"
        self._last: Any = "0"

    async def send(self) -> None:
        async with self._server.promptly(self._key):
            await self._server.client.xadd(self._key, {"": ""}, maxlen=1, approximate=False)

    async def receive(self) -> bool:
        # Ids are times. After an outage, Redis may be another server, whose clock is behind.
        last, self._last = self._last, "0"
        async with self._server.promptly(self._key, blocking=LONGEST_WAIT):
            block = round(LONGEST_WAIT * 1000)
            found: Any = await self._server.waiting.xread({self._key: last}, block=block)
        self._last = found[0][1][-1][0] if found else last
        return bool(found)


def _label(entry: Entry) -> bytes:
    record = entry.record
    label = f"{record.subject_hash} {record.offset} {record.erases:d} "
    return label.encode() + orjson.dumps(tuple(record.head))
