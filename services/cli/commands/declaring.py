"""How a command is declared. One that makes a call takes its options and help from that call.

A field becomes an option of its name, or an argument if it is positional in Python. `spellings`
say otherwise, by field: `grants="--grant"` names an option, and `policy="name"` an argument.
"""

import inspect
import re
from collections.abc import Callable
from datetime import datetime
from functools import wraps
from inspect import Parameter
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from typer import Argument, Option

from afterlog.api.arguments import bare, field_docs, parameters_of
from afterlog.api.base import Call
from afterlog.errors import InvalidInputError
from afterlog.services.cli.commands import COMMANDS
from afterlog.services.cli.options import Invocation, ask
from afterlog.services.cli.output import show

F = TypeVar("F", bound=Callable[..., None])

_METAVARS: dict[object, str] = {
    **dict.fromkeys(("user", "session", "current_session", "case", "id", "agent", "key"), "ID"),
    **dict.fromkeys(("subject", "include"), "KIND:ID"),
    **dict.fromkeys(("budget", "window"), "TOKENS"),
    **dict.fromkeys(("ttl", "expires_in"), "LENGTH"),
    "timeout": "SECONDS",
    datetime: "TIME",
    int: "N",
    float: "N",
    dict: "NAME=VALUE",
}


def prints(
    name: str, call: type[Call[Any]], /, *, create: bool = False, **spellings: str
) -> Callable[[F], F]:
    """Declares a command that makes the call, by what prints its result for a person.

    Any further parameters of that function are options too. `create` allows a new store.
    """

    def declare(for_people: F) -> F:
        first, *own = inspect.signature(for_people).parameters.values()

        def run(invocation: Invocation, **arguments: Any) -> None:
            options = {each.name: arguments.pop(each.name) for each in own}
            result = ask(invocation, call.of(**arguments), create=create)
            show(invocation, result, lambda result: for_people(result, **options))

        vars(run)["__signature__"] = inspect.Signature([first.replace(name="invocation"), *own])
        command(name, call, **spellings)(run)
        return for_people

    return declare


def command(
    name: str, call: type[Call[Any]] | None = None, /, **spellings: str
) -> Callable[[F], F]:
    """Declares a command by a function of the invocation and of its own options.

    With a call, the fields that the function does not name come in its `**arguments`.
    """

    def declare(function: F) -> F:
        assert name not in COMMANDS, f"{name} is declared twice"
        COMMANDS[name] = _with_fields(function, call, spellings) if call else function
        return function

    return declare


def _with_fields(
    function: Callable[..., None], call: type[Call[Any]], spellings: dict[str, str]
) -> Callable[..., None]:
    first, *rest = inspect.signature(function).parameters.values()
    own = {each.name: each for each in rest if each.kind is not each.VAR_KEYWORD}
    in_python, docs = parameters_of(call), field_docs(call)
    spelled = {field: _spelling(field, each) for field, each in in_python.items()} | spellings
    derived = {
        field: _Field(call, field, spelled[field], _as_help(docs[field], spelled))
        for field in in_python
        if field not in own
    }

    @wraps(function)
    def run(invocation: Invocation, **given: Any) -> None:
        values = {name: each.read(given.pop(each.key)) for name, each in derived.items()}
        function(invocation, **given, **{k: v for k, v in values.items() if v is not None})

    in_order = {name: own.get(name) or derived[name].parameter() for name in in_python} | own
    named = [each.replace(kind=Parameter.KEYWORD_ONLY) for each in in_order.values()]
    vars(run)["__signature__"] = inspect.Signature([first, *named])
    run.__doc__ = function.__doc__ or _as_help(inspect.cleandoc(call.__doc__ or ""), spelled)
    return run


def _spelling(field: str, in_python: Parameter) -> str:
    return f"--{field.replace('_', '-')}" if in_python.kind is Parameter.KEYWORD_ONLY else field


def _as_help(text: str, spelled: dict[str, str]) -> str:
    """Quoted names of fields become those of the command line."""

    def named(quoted: re.Match[str]) -> str:
        word = quoted[1]
        return spelled[word] if spelled.get(word, "").startswith("--") else word

    return re.sub(r"`([^`]*)`", named, text)


class _Field:
    """One field of a call, as it is typed. The call checks it, so its errors are as in Python."""

    def __init__(self, call: type[Call[Any]], name: str, spelling: str, doc: str) -> None:
        self._name, self._spelling, self._doc = name, spelling, " ".join(doc.split())
        self._info = call.model_fields[name]
        self._is_option = spelling.startswith("--")
        self.key = name if self._is_option else spelling
        kind = bare(self._info.annotation)
        if get_origin(kind) in (Union, UnionType):
            (kind,) = (each for each in get_args(kind) if each is not NoneType)
        self._holder = get_origin(kind) if get_origin(kind) in (list, dict) else None
        self._kind = get_args(kind)[0] if self._holder else kind

    def parameter(self) -> Parameter:
        one: Any = self._kind if self._kind in (bool, int, float) else str
        default = Parameter.empty if self._info.is_required() else self._info.default
        if self._holder or self._info.default_factory:
            default = None
        kind = list[one] if self._holder else one
        annotation = Annotated[kind | None if default is None else kind, self._described(default)]  # type: ignore[valid-type]
        return Parameter(self.key, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)

    def read(self, typed: Any) -> Any:
        """None if it was left out."""
        if self._holder is list and self._info.is_required():
            return typed or []
        if self._holder is dict and typed:
            if any("=" not in pair for pair in typed):
                which = self._spelling if self._is_option else f"Each of the {self._name}"
                raise InvalidInputError(f"{which} must be written NAME=VALUE")
            return dict(pair.split("=", 1) for pair in typed)
        return typed or None if self._holder else typed

    def _described(self, default: object) -> object:
        text = self._doc
        if get_origin(self._kind) is Literal:
            text += f" One of: {', '.join(get_args(self._kind))}."
        if not self._is_option:
            return Argument(help=text, metavar="NAME=VALUE..." if self._holder is dict else None)
        if self._kind is bool:
            both = f"{self._spelling}/--no-{self._spelling[2:]}"
            return Option(self._spelling if default is False else both, help=text)
        found = (_METAVARS[k] for k in (self._name, self._holder, self._kind) if k in _METAVARS)
        text += " Repeatable." if self._holder else ""
        return Option(self._spelling, metavar=next(found, "TEXT"), help=text)
