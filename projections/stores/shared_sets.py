"""Small sets that a fleet's servers share through Redis. Any of them may be lost."""

from collections.abc import Collection
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # Its client is slow to import, and an embedded store has no use for it.
    from afterlog.projections.stores.redis_server import RedisServer


class SharedSets:
    def __init__(self, server: "RedisServer", prefix: str) -> None:
        self._server = server
        self._prefix = prefix

    async def members(self, name: str) -> set[str]:
        key = f"{self._prefix}:{name}"
        async with self._server.promptly(key):
            return {each.decode() for each in await self._server.client.smembers(key)}

    async def add(self, name: str, members: Collection[str], seconds: int) -> None:
        key = f"{self._prefix}:{name}"
        async with self._server.promptly(key):
            pipeline = self._server.client.pipeline()
            await pipeline.sadd(key, *members).expire(key, seconds).execute()
