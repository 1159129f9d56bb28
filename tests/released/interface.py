"""Describes all that a program can call, and says what a later description has broken.

An entry lists what it `takes` by name, what it takes in `order`, what it `needs`, and what it
`gives`. By name, it has the types that it `accepts` and `returns`, its `defaults` and its `limits`.
A release may take more, need less, and give more names, each of the same or a narrower type.

Nothing here depends on where a class is defined, so it can describe any release's checkout.
"""

import ast
import importlib
import inspect
import pkgutil
import sys
from collections import abc
from functools import cache
from itertools import accumulate
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

import typer
from pydantic import BaseModel

import afterlog
import afterlog.integrations
from afterlog.__main__ import main

_LOWER, _UPPER = ("ge", "gt", "min_length"), ("le", "lt", "max_length")
_WIDER = {
    "int": {"float"},
    "list": {"Sequence", "Iterable"},
    "Sequence": {"Iterable"},
    "dict": {"Mapping"},
}


def describe():
    settings = _model(_defined("Settings"), "settings")
    entries = dict([*_python(), *_commands(), *_routes(), *_events(), *settings])
    return {name: {k: v for k, v in entries[name].items() if v} for name in sorted(entries)}


def breaks(released, current):
    for name, old in released.items():
        if (new := current.get(name)) is None:
            yield f"{name} is gone"
        else:
            yield from (f"{name} {change}" for change in (*_lost(old, new), *_changed(old, new)))


def _lost(old, new):
    for side in ("takes", "gives"):
        for item in sorted(set(old.get(side, ())) - set(new.get(side, ()))):
            yield f"no longer {side} {item}"
    for item in sorted(set(new.get("needs", ())) - set(old.get("needs", ()))):
        yield f"now needs {item}"
    order = old.get("order", [])
    if new.get("order", [])[: len(order)] != order:
        yield "has changed the order of its arguments"


def _changed(old, new):
    def pairs(side):
        later = new.get(side, {})
        return [(key, was, later[key]) for key, was in old.get(side, {}).items() if key in later]

    for key, was, now in pairs("accepts"):
        if not _covers(now, was):
            yield f"accepts {key} as {now}, not {was}"
    for key, was, now in pairs("returns"):
        if not _covers(was, now):
            yield f"returns {key} as {now}, not {was}"
    for key, was, now in pairs("defaults"):
        if was != now:
            yield f"has {now} for {key} by default, not {was}"
    for key in old.get("accepts", {}):
        for bound, now in new.get("limits", {}).get(key, {}).items():
            was = old.get("limits", {}).get(key, {}).get(bound)
            if was is None or (now > was if bound in _LOWER else now < was):
                yield f"limits {key} by {bound}={now}, not {was}"


def _covers(wide, narrow):
    """Whether every value of one spelled type is a value of another."""
    return _all_within(ast.parse(narrow).body[0].value, ast.parse(wide).body[0].value)


def _all_within(narrow, wide):
    return all(any(_within(n, w) for w in _choices(wide)) for n in _choices(narrow))


def _choices(node):
    return [*_choices(node.left), *_choices(node.right)] if isinstance(node, ast.BinOp) else [node]


def _within(narrow, wide):
    (name, inside), (wide_name, wide_inside) = _parts(narrow), _parts(wide)
    if wide_name == "Any" or ast.dump(narrow) == ast.dump(wide):
        return True
    if isinstance(narrow, ast.Constant):
        return type(narrow.value).__name__ == wide_name
    is_kind = wide_name == name or wide_name in _WIDER.get(name, ())
    return is_kind and all(map(_all_within, inside, wide_inside))


def _parts(node):
    if not isinstance(node, ast.Subscript):
        return ast.unparse(node), []
    return ast.unparse(node.value), getattr(node.slice, "elts", [node.slice])


def _spelled(kind):
    """A type by its bare names, less what is checked beyond the type."""
    origin, inside = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return _spelled(inside[0])
    if origin in (Union, UnionType, Literal):
        return " | ".join(sorted(set(map(repr if origin is Literal else _spelled, inside))))
    if kind in (None, NoneType):
        return "None"
    if kind in (inspect.Parameter.empty, Any, object, ...) or isinstance(kind, TypeVar | str):
        return "Any"
    if origin is abc.Callable:
        return "Callable"
    if generic := getattr(kind, "__pydantic_generic_metadata__", {}).get("origin"):
        origin, inside = generic, kind.__pydantic_generic_metadata__["args"]
    if origin and inside:
        return f"{origin.__name__}[{', '.join(map(_spelled, inside))}]"
    return kind.__name__


def _value(default):
    """A default. An empty one means the same whatever holds it."""
    if isinstance(default, BaseModel):
        return f"{type(default).__name__}({default.model_dump(exclude_defaults=True) or ''})"
    if isinstance(default, list | tuple | frozenset):
        return repr(list(default))
    if isinstance(default, float) and default.is_integer():
        return repr(int(default))
    return repr(str(default) if isinstance(default, Path) else default)


@cache
def _defined(name):
    """The one thing of this name in the package."""
    for found in pkgutil.walk_packages(afterlog.__path__, "afterlog."):
        importlib.import_module(found.name)
    modules = [m for key, m in list(sys.modules.items()) if key.startswith("afterlog.")]
    (thing,) = {vars(module)[name] for module in modules if name in vars(module)}
    return thing


def _python():
    for name in afterlog.__all__:
        yield from _object(f"python afterlog.{name}", getattr(afterlog, name))
    for name in afterlog.errors.__all__:
        error = getattr(afterlog.errors, name)
        yield f"python afterlog.errors.{name}", {"gives": [error.code, *_kinds_of(error)]}
    for found in pkgutil.iter_modules(afterlog.integrations.__path__):
        module = importlib.import_module(f"afterlog.integrations.{found.name}")
        for name in getattr(module, "__all__", ()):
            yield from _object(f"python {module.__name__}.{name}", getattr(module, name))


def _kinds_of(error):
    return [kind.__name__ for kind in error.__mro__[1:-3]]


def _object(name, thing):
    if inspect.isfunction(thing):
        yield name, _signature(thing)
    elif inspect.isclass(thing) and issubclass(thing, BaseModel):
        thing.model_rebuild()
        yield name, _given(thing.model_fields)
    elif inspect.isclass(thing):
        yield from _class(name, thing)


def _class(name, kind):
    own = (base for base in reversed(kind.__mro__) if base.__module__.startswith("afterlog"))
    members = {key: value for base in own for key, value in vars(base).items()}
    public = sorted(key for key in members if not key.startswith("_"))
    yield name, {"gives": public}
    for key in ("__init__", *public):
        member = members.get(key)
        if inspect.isfunction(member):
            yield f"{name}.{key}", _signature(member)
        elif isinstance(member, property) and kind.__name__.endswith("Memory"):
            group = type(getattr(_unconnected(kind), key))
            yield from ((k, v) for k, v in _class(f"{name}.{key}", group) if "__" not in k)


@cache
def _unconnected(kind):
    with afterlog.Memory("http://localhost:0") as memory:
        return memory if kind is afterlog.Memory else memory.aio


def _signature(function):
    signature = inspect.signature(function)
    given = [p for p in signature.parameters.values() if p.name != "self"]
    named = [p for p in given if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    result = _spelled(signature.return_annotation)
    awaited = inspect.iscoroutinefunction(function)
    return {
        "order": [p.name for p in named if p.kind != p.KEYWORD_ONLY],
        "takes": sorted(p.name for p in named if p.kind != p.POSITIONAL_ONLY),
        "needs": [p.name for p in named if p.default is p.empty],
        "accepts": {p.name: _spelled(p.annotation) for p in named},
        "defaults": {p.name: _value(p.default) for p in named if p.default is not p.empty},
        "returns": {"its result": f"Awaitable[{result}]" if awaited else result},
    }


def _commands(name="command afterlog", command=None):
    command = command or typer.main.get_command(inspect.getmodule(main)._app())
    options = [p for p in command.params if p.param_type_name == "option"]
    typed = {p.opts[0]: p for p in command.params}
    yield (
        name,
        {
            "order": [p.name for p in command.params if p not in options],
            "takes": sorted(flag for p in options for flag in (*p.opts, *p.secondary_opts)),
            "needs": [p.name for p in command.params if p.required],
            "accepts": {flag: _typed_as(command, p) for flag, p in typed.items()},
            "defaults": {flag: _value(p.default) for flag, p in typed.items() if not p.required},
        },
    )
    for word, each in getattr(command, "commands", {}).items():
        yield from _commands(f"{name} {word}", each)


def _typed_as(command, parameter):
    """A command line cannot say None."""
    kind = _spelled(command.callback.__annotations__[parameter.name])
    return " | ".join(each for each in kind.split(" | ") if each != "None")


def _routes():
    for call in _descendants(_defined("Call")):
        if "name" in vars(call):
            route = f"route {_defined('route_of')(call)}"
            yield from _model(call, route)
            yield f"{route} gives", _given(dict(_fields(call.result)))


def _events():
    for event in _descendants(_defined("Versioned")):
        if "type" in vars(event):
            yield from _model(event, f"event {event.type} {event.version}")


def _descendants(kind):
    children = [each for each in kind.__subclasses__() if each.__module__.startswith("afterlog.")]
    return {each for child in children for each in (child, *_descendants(child))}


def _model(model, name):
    fields = dict(sorted(_fields(model), key=lambda pair: pair[0]))
    plain = {p: f for p, f in fields.items() if not (f.is_required() or f.default_factory)}
    yield (
        name,
        {
            "takes": list(fields),
            "needs": sorted(_needed(fields)),
            "accepts": {path: _spelled(field.annotation) for path, field in fields.items()},
            "defaults": {path: _value(field.default) for path, field in plain.items()},
            "limits": {path: found for path, field in fields.items() if (found := _limits(field))},
        },
    )


def _limits(field):
    bounds = (
        (name, getattr(each, name, None)) for each in field.metadata for name in _LOWER + _UPPER
    )
    return {name: bound for name, bound in bounds if bound is not None}


def _needed(fields):
    """A part that may be left out may need what it likes."""
    required = {path for path, field in fields.items() if field.is_required()}
    return [
        path for path in required if required >= set(accumulate(path.split("."), "{}.{}".format))
    ]


def _given(fields):
    returns = {path: _spelled(fields[path].annotation) for path in sorted(fields)}
    return {"gives": list(returns), "returns": returns}


def _fields(model, within=()):
    """With those of the models inside it, by their dotted paths."""
    model.model_rebuild()
    for name, field in model.model_fields.items():
        yield name, field
        for inner in _models_in(field.annotation):
            if inner not in (model, *within):
                parts = _fields(inner, (model, *within))
                yield from ((f"{name}.{path}", part) for path, part in parts)


def _models_in(annotation):
    if inspect.isclass(annotation) and issubclass(annotation, BaseModel):
        return [annotation]
    return [model for argument in get_args(annotation) for model in _models_in(argument)]
