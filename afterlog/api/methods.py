"""Turns a call's model into a method, both to await and to block on.

A class of methods is written once, and is generic in its face: `AuditCalls[Blocking]` is what
`Memory.audit` gives, and `AuditCalls[Awaited]` what `AsyncMemory.audit` does.
"""

import functools
import inspect
from collections.abc import Callable, Coroutine, Iterable, Mapping, Sequence, Set
from types import SimpleNamespace, new_class
from typing import (
    TYPE_CHECKING,
    Any,
    ClassVar,
    Concatenate,
    Generic,
    ParamSpec,
    Protocol,
    TypeVar,
    cast,
    get_args,
    overload,
)

from pydantic import BaseModel

from afterlog.api.arguments import parameters_of
from afterlog.api.base import Actor, Call, Listing, R
from afterlog.api.validation import not_known

P = ParamSpec("P")
T = TypeVar("T")

_AT_HAND = (Sequence, Mapping, Set, BaseModel, type)


class Results(list[T]):
    """A list that also knows how it was served. It compares by its items alone."""

    def __init__(self, listing: Listing[T]) -> None:
        super().__init__(listing.items)
        self.receipt = listing.receipt
        self.cursor = listing.cursor
        """Where the next page starts, if there is one."""
        self.generation = listing.generation
        self.head = listing.head
        self.stale = listing.stale
        self.warnings = listing.warnings
        self.withheld = listing.withheld


class Channel(Protocol):
    """Where methods send their calls."""

    async def call(self, call: Call[R]) -> R: ...

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        """Blocks until it is done."""


class Awaited:
    """The face whose methods are coroutines."""


class Blocking:
    """The face whose methods return their results."""


Face = TypeVar("Face", bound=Awaited | Blocking)


class Calls(Generic[Face]):
    """A class of methods, whose calls are made as one actor."""

    _face: ClassVar[type]

    def __init_subclass__(cls) -> None:
        """A subclass that names its face gets plain functions, as `help` and mocks expect."""
        super().__init_subclass__()
        faces = (face for base in vars(cls).get("__orig_bases__", ()) for face in get_args(base))
        if face := next((face for face in faces if face in (Awaited, Blocking)), None):
            cls._face = face
            for name, member in inspect.getmembers_static(cls):
                if isinstance(member, Method):
                    awaited = member.function
                    setattr(cls, name, awaited if face is Awaited else blocking(awaited))

    def __init__(self, connection: Channel, actor: Actor) -> None:
        self._connection = connection
        self._actor = actor

    async def _call(self, call: type[Call[R]], /, **arguments: Any) -> R:
        return await self._connection.call(call.of(actor=self._actor, **arguments))

    def _group(self, kind: type[T]) -> T:
        """Other methods, with the same face, connection and actor."""
        return cast(T, _with_face(cast(Any, kind), self._face)(self._connection, self._actor))


@functools.cache
def _with_face(kind: Any, face: type) -> type:
    told = {"__module__": kind.__module__, "__doc__": kind.__doc__}
    return new_class(kind.__name__, (kind[face],), exec_body=lambda body: body.update(told))


class Method(Generic[P, T]):
    """A member of `Calls`. As a decorator, it is for the few methods that do more than one call."""

    def __init__(self, function: Callable[Concatenate[Any, P], Coroutine[Any, Any, T]]) -> None:
        self.function = explains_keywords(function)

    if TYPE_CHECKING:

        @overload
        def __get__(self, calls: None, owner: object) -> Callable[..., Any]: ...
        @overload
        def __get__(self, calls: Calls[Blocking], owner: object) -> Callable[P, T]: ...
        @overload
        def __get__(
            self, calls: Calls[Awaited], owner: object
        ) -> Callable[P, Coroutine[Any, Any, T]]: ...
        def __get__(self, calls: object, owner: object) -> Any: ...


@overload
def method(call: Callable[P, Call[Listing[T]]]) -> Method[P, Results[T]]: ...  # type: ignore[overload-overlap]
@overload
def method(call: Callable[P, Call[R]]) -> Method[P, R]: ...
@overload
def method(call: Callable[P, Call[R]], part: Callable[[R], T]) -> Method[P, T]: ...
def method(call: Any, part: Any = None) -> Any:
    """The method that makes this call. `part` picks a field of the result, to give only that."""
    name, parameters = call.name.rpartition(".")[2], parameters_of(call)
    fields = {parameter.name: field for field, parameter in parameters.items()}
    optional = {each.name for each in parameters.values() if each.default is None}
    signature = inspect.Signature(list(parameters.values()))
    unwrap, returned = _unwrapping(call.result, part)

    async def function(self: Calls[Any], /, *args: Any, **kwargs: Any) -> Any:
        try:
            given = signature.bind(*args, **kwargs).arguments
        except TypeError as error:
            raise TypeError(f"{name}(): {error}") from None
        named = {fields[k]: v for k, v in given.items() if v is not None or k not in optional}
        return unwrap(await self._call(call, **named))

    own = inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    whole = inspect.Signature([own, *parameters.values()], return_annotation=returned)
    function.__name__ = function.__qualname__ = name
    function.__module__, function.__doc__ = call.__module__, call.__doc__
    function.__annotations__ = {p.name: p.annotation for p in parameters.values()}
    function.__annotations__["return"] = returned
    vars(function).update(__signature__=whole, call=call)
    return Method(function)


def _unwrapping(result: type[BaseModel], part: Any) -> tuple[Callable[[Any], Any], object]:
    """What a method does to its call's result, and the type that comes of it."""
    types = {name: field.annotation for name, field in result.model_fields.items()}
    if part:  # What picks a field from a result picks its type from the fields' types.
        return part, part(SimpleNamespace(**types))
    if issubclass(result, Listing):
        return Results, cast(Any, Results)[get_args(types["items"])]
    return lambda whole: whole, result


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


def blocking(
    function: Callable[Concatenate[Any, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate[Calls[Blocking], P], T]:
    """The same method, signature and docstring, for a caller that does not await."""

    @functools.wraps(function)
    def blocks(self: Calls[Blocking], /, *args: P.args, **kwargs: P.kwargs) -> T:
        drawn: Any = map(_drawn, args), {name: _drawn(value) for name, value in kwargs.items()}
        return self._connection.run(function(self, *drawn[0], **drawn[1]))

    return blocks


def _drawn(argument: object) -> object:
    """A generator or a query set has to run on the caller's thread, and may itself call us."""
    if isinstance(argument, Iterable) and not isinstance(argument, _AT_HAND):
        return list(argument)
    return argument
