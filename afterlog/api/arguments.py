"""A call's arguments are the fields of its model. This reads their signature and docs from it."""

import ast
import inspect
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, reduce
from itertools import pairwise
from operator import or_
from types import UnionType
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    Generic,
    TypeVar,
    Union,
    dataclass_transform,
    get_args,
    get_origin,
)

from pydantic import BaseModel, ConfigDict, Field
from pydantic.fields import FieldInfo

Given = TypeVar("Given")
Held = TypeVar("Held")

_USUAL_DOCS = {
    "user": "Whose memory it is. Short for the subject `user:<id>`.",
    "subject": "Instead of `user`, as in `device:7` or `shared:faq`.",
    "since": "Only from then on.",
    "until": "Only up to then, and not including.",
    "limit": "The most to give.",
    "cursor": "Where the page starts, as the previous one gave it.",
}
_FIRST, _LAST = ("user", "subject"), ("now", "known_at", "record")


@dataclass(frozen=True)
class _GivenAs:
    annotation: object


@dataclass(frozen=True)
class _InPython:
    name: str


if TYPE_CHECKING:

    class Takes(Generic[Given, Held]):
        """A field that a caller gives as one type, and a handler reads as another.

        A type checker takes it for a descriptor, and pydantic sees only the second type. Under
        pydantic's plugin for mypy, a handler sees an inherited field as the first.
        """

        def __set__(self, call: object, given: Given) -> None: ...
        def __get__(self, call: object, owner: object) -> Held: ...

    Many = Takes[Sequence[Held], list[Held]]
else:

    class Takes:
        def __class_getitem__(cls, types):
            return Annotated[types[1], _GivenAs(types[0])]

    class Many:
        def __class_getitem__(cls, each):
            return Takes[Sequence[each], list[each]]


def argument(*, alias: str | None = None, **options: Any) -> Any:
    """Pydantic's `Field`, with three options that shape the Python method and nothing else.

    `kw_only=False` makes it positional, `init=False` leaves it out, and `alias` renames it.
    """
    field = Field(**options)
    field.metadata += [_InPython(alias)] if alias else []
    return field


# Pydantic's own transform will not do: its plugin for mypy makes every field a keyword of any type.
@dataclass_transform(kw_only_default=True, field_specifiers=(argument,))
class Arguments(BaseModel):
    """The base of a call, and of any fields that several calls share."""

    model_config = ConfigDict(defer_build=True)


def parameters_of(model: type[Arguments]) -> dict[str, inspect.Parameter]:
    """As the Python method has them, by the names of their fields."""
    fields = {name: field for name, field in model.model_fields.items() if field.init is not False}
    order = sorted(
        fields, key=lambda n: (fields[n].kw_only is not False, n not in _FIRST, n in _LAST)
    )
    return {name: _parameter(name, fields[name]) for name in order}


def _parameter(name: str, field: FieldInfo) -> inspect.Parameter:
    kind = inspect.Parameter
    given = (each.annotation for each in field.metadata if isinstance(each, _GivenAs))
    return inspect.Parameter(
        next((each.name for each in field.metadata if isinstance(each, _InPython)), name),
        kind.POSITIONAL_OR_KEYWORD if field.kw_only is False else kind.KEYWORD_ONLY,
        default=kind.empty if field.is_required() else _default_of(field),
        annotation=bare(next(given, field.annotation)),
    )


def _default_of(field: FieldInfo) -> object:
    if field.default_factory or field.default == {}:
        return None
    return tuple(field.default) if isinstance(field.default, list) else field.default


def bare(annotation: Any) -> Any:
    """A type without its checks."""
    origin, inside = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return bare(inside[0])
    if origin in (Union, UnionType):
        return reduce(or_, map(bare, inside))
    return origin[tuple(map(bare, inside))] if origin in (list, dict, Sequence) else annotation


def field_docs(model: type[BaseModel]) -> dict[str, str]:
    """The docstring under each field.

    Pydantic can find them too, but it reads the source as each class is made, which costs every
    process a second at its start. This reads it only when asked.
    """
    docs = dict(_USUAL_DOCS) if issubclass(model, Arguments) else {}
    for base in reversed(model.__mro__):
        if base.__module__.partition(".")[0] == __name__.partition(".")[0]:
            docs |= _docs_in(base.__module__).get(base.__name__, {})
    return {name: docs[name] for name in model.model_fields if name in docs}


def describe_fields(schema: dict[str, Any], model: type[BaseModel]) -> None:
    """For `json_schema_extra`."""
    for name, text in field_docs(model).items():
        schema.get("properties", {}).get(name, {}).setdefault("description", text)


@cache
def _docs_in(module: str) -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = {}
    for node in ast.parse(inspect.getsource(sys.modules[module])).body:
        if isinstance(node, ast.ClassDef):
            docs = found[node.name] = {}
            for pair in pairwise(node.body):
                match pair:
                    case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(ast.Constant(str(text))):
                        docs[name] = inspect.cleandoc(text)
    return found
