"""Small sets, lists and locks that servers share through Redis. Any of them may be lost."""

import asyncio
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING

from afterlog.errors import UnavailableError

if TYPE_CHECKING:  # Its client is slow to import, and an embedded store has no use for it.
    from afterlog.projections.stores.redis_server import RedisServer

_PUSH = """for n, key in ipairs(KEYS) do
  redis.call('LPUSH', key, ARGV[2 * n])
  redis.call('LTRIM', key, 0, ARGV[2 * n + 1])
  redis.call('EXPIRE', key, ARGV[1])
end"""
_LOCK_SECONDS = 4
"""So long it outlasts a holder that has died."""
_RETRY_SECONDS = 0.02


class SharedSets:
    def __init__(self, server: "RedisServer", prefix: str) -> None:
        self._server = server
        self._prefix = prefix
        self._push = server.client.register_script(_PUSH)

    async def members(self, name: str) -> set[str]:
        key = f"{self._prefix}:{name}"
        async with self._server.promptly(key):
            return {each.decode() for each in await self._server.client.smembers(key)}

    async def add(self, name: str, members: Collection[str], seconds: int) -> None:
        key = f"{self._prefix}:{name}"
        async with self._server.promptly(key):
            pipeline = self._server.client.pipeline()
            await pipeline.sadd(key, *members).expire(key, seconds).execute()

    async def push(self, pushes: Sequence[tuple[str, bytes, int]], seconds: int) -> None:
        """Each is a list's name, its newest item, and how many it keeps. Of one Cluster slot."""
        if pushes:
            keys = [f"{self._prefix}:{name}" for name, _, _ in pushes]
            arguments = [each for _, item, kept in pushes for each in (item, kept - 1)]
            async with self._server.promptly(keys[0]):
                await self._push(keys, [seconds, *arguments])

    async def latest(self, counts: Mapping[str, int]) -> list[bytes]:
        """So many items of each of these lists."""
        pipeline = self._server.client.pipeline(transaction=False)
        for name, count in counts.items():
            pipeline.lrange(f"{self._prefix}:{name}", 0, count - 1)
        async with self._server.promptly():
            return [item for items in await pipeline.execute() for item in items]

    @asynccontextmanager
    async def locked(self, name: str) -> AsyncIterator[bool]:
        """Says whether it is held. While Redis is down, the block runs without the lock."""
        from redis.exceptions import LockError

        key = f"{self._prefix}:{name}"
        lock = self._server.client.lock(key, _LOCK_SECONDS, blocking=False, thread_local=False)

        async def acquire() -> bool:
            async with self._server.promptly(key):
                return bool(await lock.acquire())

        async def renew() -> None:
            with suppress(UnavailableError, LockError):
                while True:
                    await asyncio.sleep(_LOCK_SECONDS / 4)
                    async with self._server.promptly(key):
                        await lock.reacquire()

        is_held = False
        with suppress(UnavailableError):
            while not (is_held := await acquire()):  # noqa: ASYNC110 (its holder is another process)
                await asyncio.sleep(_RETRY_SECONDS)
        renewing = asyncio.create_task(renew())
        try:
            yield is_held
        finally:
            renewing.cancel()
            with suppress(UnavailableError, LockError):
                async with self._server.promptly(key):
                    await lock.release()

    async def delete(self, names: Collection[str]) -> None:
        if names:
            async with self._server.promptly():
                await self._server.client.unlink(*(f"{self._prefix}:{name}" for name in names))
