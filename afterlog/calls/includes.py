"""A tenant's default includes, as `memory.includes`."""

from collections.abc import Sequence

from afterlog.api.admin import GetDefaultIncludes, SetDefaultIncludes
from afterlog.calls.base import AsyncCalls, BlockingCalls, blocking


class AsyncIncludes(AsyncCalls):
    async def default(self) -> list[str]:
        """The subjects that every search and context of the tenant sees."""
        return (await self._call(GetDefaultIncludes)).subjects

    async def set_default(self, subjects: Sequence[str]) -> list[str]:
        """Replaces them. Each must be a `shared:` or an `agent:` subject."""
        return (await self._call(SetDefaultIncludes, subjects=subjects)).subjects


class Includes(BlockingCalls):
    default = blocking(AsyncIncludes.default)
    set_default = blocking(AsyncIncludes.set_default)
