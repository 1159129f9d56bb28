"""What the asynchronous methods and their blocking faces are built on."""

import functools
from collections.abc import Callable, Coroutine, Iterable, Mapping, Sequence, Set
from datetime import datetime
from typing import Any, Concatenate, ParamSpec, TypeVar

from pydantic import BaseModel

from afterlog.calls.connection import Connection
from afterlog.services.api.base import Call, R
from afterlog.streams.events import Actor

P = ParamSpec("P")
T = TypeVar("T")

When = datetime | str | None
"""An aware datetime, or an ISO 8601 string with an offset."""

_AT_HAND = (Sequence, Mapping, Set, BaseModel, type)


class AsyncCalls:
    def __init__(self, connection: Connection, actor: Actor) -> None:
        self._connection = connection
        self._actor = actor

    async def _call(self, call: type[Call[R]], /, **arguments: Any) -> R:
        return await self._connection.call(call.of(actor=self._actor, **arguments))


class BlockingCalls:
    def __init__(self, calls: AsyncCalls) -> None:
        self._calls = calls


def blocking(
    method: Callable[Concatenate[Any, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate[BlockingCalls, P], T]:
    """The same method, signature and docstring, for a caller that does not await."""

    @functools.wraps(method)
    def call(self: BlockingCalls, /, *args: P.args, **kwargs: P.kwargs) -> T:
        drawn: Any = map(_drawn, args), {name: _drawn(value) for name, value in kwargs.items()}
        return self._calls._connection.thread.run(method(self._calls, *drawn[0], **drawn[1]))

    return call


def _drawn(argument: object) -> object:
    """A generator or a query set has to run on the caller's thread, and may itself call us."""
    if isinstance(argument, Iterable) and not isinstance(argument, _AT_HAND):
        return list(argument)
    return argument
