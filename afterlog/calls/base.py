"""What the asynchronous methods and their blocking faces are built on."""

import functools
import inspect
from collections.abc import Callable, Coroutine, Iterable, Mapping, Sequence, Set
from datetime import datetime
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from pydantic import BaseModel

from afterlog.api.base import Actor, Call, R
from afterlog.api.validation import not_known
from afterlog.client.connection import Connection

P = ParamSpec("P")
T = TypeVar("T")

When = datetime | str | None
"""An aware datetime, or an ISO 8601 string with an offset."""

_AT_HAND = (Sequence, Mapping, Set, BaseModel, type)


def explains_keywords(function: Callable[P, T]) -> Callable[P, T]:
    """Python's own error for `user_id=` does not say that the argument is `user=`."""
    parameters = inspect.signature(function).parameters
    if any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
        return function
    known = dict.fromkeys(name for name in parameters if name != "self")
    called = function.__qualname__.removesuffix(".__init__").rpartition(".")[2]

    @functools.wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> T:
        for name in kwargs:
            if name not in known:
                raise TypeError(f"{called}(): the argument {name} {not_known(name, known)}")
        return function(*args, **kwargs)

    @functools.wraps(function)
    async def awaited(*args: P.args, **kwargs: P.kwargs) -> Any:
        return await cast(Any, checked(*args, **kwargs))

    return cast(Callable[P, T], awaited) if inspect.iscoroutinefunction(function) else checked


class AsyncCalls:
    def __init_subclass__(cls) -> None:
        for name, member in list(vars(cls).items()):
            if inspect.isfunction(member) and not name.startswith("_"):
                setattr(cls, name, explains_keywords(member))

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
