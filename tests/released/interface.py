"""Describes all that a program can call, and says what a later description has broken.

Each entry has up to four lists: what it `takes` by name, what it takes in `order`, what it
`needs`, and what it `gives`. A release may add to all but `needs`.
"""

import importlib
import inspect
import pkgutil
from itertools import accumulate
from typing import get_args

import typer
from pydantic import BaseModel

import afterlog
import afterlog.integrations
import afterlog.services.app.service  # Defines every call.
from afterlog.api.base import Call
from afterlog.api.protocol import route_of
from afterlog.services.cli.main import _app
from afterlog.services.core.settings import Settings
from afterlog.streams.events import Versioned


def describe():
    entries = dict(
        [*_python(), *_commands(), *_routes(), *_events(), *_model(Settings, "settings")]
    )
    return {name: {k: v for k, v in entries[name].items() if v} for name in sorted(entries)}


def breaks(released, current):
    for name, old in released.items():
        if (new := current.get(name)) is None:
            yield f"{name} is gone"
            continue
        for side in ("takes", "gives"):
            for item in sorted(set(old.get(side, ())) - set(new.get(side, ()))):
                yield f"{name} no longer {side} {item}"
        for item in sorted(set(new.get("needs", ())) - set(old.get("needs", ()))):
            yield f"{name} now needs {item}"
        order = old.get("order", [])
        if new.get("order", [])[: len(order)] != order:
            yield f"{name} has changed the order of its arguments"


def _python():
    for name in afterlog.exports.__all__:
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
        yield name, {"gives": sorted(thing.model_fields)}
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
        elif isinstance(member, property):
            group = inspect.signature(member.fget).return_annotation
            if getattr(group, "__module__", "").startswith("afterlog.calls"):
                yield from ((k, v) for k, v in _class(f"{name}.{key}", group) if "__" not in k)


def _signature(function):
    given = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    named = [p for p in given if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    return {
        "order": [p.name for p in named if p.kind != p.KEYWORD_ONLY],
        "takes": [p.name for p in named if p.kind == p.KEYWORD_ONLY]
        + [p.name for p in named if p.kind == p.POSITIONAL_OR_KEYWORD],
        "needs": [p.name for p in named if p.default is p.empty],
    }


def _commands(name="command afterlog", command=None):
    command = command or typer.main.get_command(_app())
    options = [p for p in command.params if p.param_type_name == "option"]
    yield (
        name,
        {
            "order": [p.name for p in command.params if p not in options],
            "takes": sorted(flag for p in options for flag in (*p.opts, *p.secondary_opts)),
            "needs": [p.name for p in command.params if p.required],
        },
    )
    for word, each in getattr(command, "commands", {}).items():
        yield from _commands(f"{name} {word}", each)


def _routes():
    for call in _descendants(Call):
        if "name" in vars(call):
            yield from _model(call, f"route {route_of(call)}")
            yield from _result(call.result, f"route {route_of(call)} gives")


def _events():
    for event in _descendants(Versioned):
        if "type" in vars(event):
            yield from _model(event, f"event {event.type} {event.version}")


def _descendants(kind):
    return {each for child in kind.__subclasses__() for each in (child, *_descendants(child))}


def _model(model, name):
    fields = dict(_fields(model))
    yield name, {"takes": sorted(fields), "needs": sorted(_needed(fields))}


def _needed(fields):
    """A part that may be left out may need what it likes."""
    required = {path for path, field in fields.items() if field.is_required()}
    return [
        path for path in required if required >= set(accumulate(path.split("."), "{}.{}".format))
    ]


def _result(model, name):
    yield name, {"gives": sorted(path for path, _ in _fields(model))}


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
