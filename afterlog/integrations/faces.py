"""Lets an adapter be written once, as coroutines, for callers that await and callers that block."""

import copy
from collections.abc import Coroutine
from typing import Any, TypeVar, cast

from afterlog.api.admin import Identity
from afterlog.api.base import Call, R
from afterlog.client.connection import Connection
from afterlog.errors import InvalidInputError
from afterlog.memory import AsyncMemory, Memory

T = TypeVar("T")

AnyMemory = Memory | AsyncMemory


def awaiting(memory: AnyMemory) -> AsyncMemory:
    if not isinstance(memory, AnyMemory):
        raise InvalidInputError(
            f"memory must be a Memory or an AsyncMemory, not {type(memory).__name__}"
        )
    return memory.aio if isinstance(memory, Memory) else memory


def blocking(memory: AnyMemory) -> AsyncMemory:
    """A handle whose calls block rather than suspend, so that `finish` can run what awaits them."""
    handle = copy.copy(awaiting(memory))
    handle._connection = cast(Connection, _Blocking(handle._connection))
    return handle


class KeyBinding:
    """The one subject that an API key may reach, if it is bound to one. It is asked once."""

    def __init__(self) -> None:
        self._identity: Identity | None = None

    async def subject(self, memory: AsyncMemory) -> str | None:
        self._identity = self._identity or await memory.admin.whoami()
        return self._identity.subject


async def is_opted_out(memory: AsyncMemory, subject: str) -> bool:
    """An `add` of nothing says so, and any key that may write may ask."""
    return (await memory.add([], subject=subject)).opted_out


def finish(work: Coroutine[Any, Any, T]) -> T:
    """Runs it with no event loop, so the application's callbacks stay in the caller's thread."""
    try:
        work.send(None)
    except StopIteration as done:
        return cast(T, done.value)
    work.close()
    raise RuntimeError("It awaited something other than a blocking handle.")


class _Blocking:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    async def call(self, call: Call[R]) -> R:
        return self._connection.run(self._connection.call(call))
