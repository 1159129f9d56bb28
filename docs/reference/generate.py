"""Writes the pages in this folder from the declarations. Run it with `make reference`."""

import inspect
import json
import re
from collections.abc import Iterator
from functools import reduce
from itertools import groupby
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import typer
from pydantic import BaseModel

import afterlog
from afterlog.api.arguments import bare, field_docs, parameters_of
from afterlog.api.base import Call, Read, Retriable, Served
from afterlog.api.methods import Calls
from afterlog.api.protocol import all_calls, route_of
from afterlog.client.settings import ClientSettings
from afterlog.memory import Memory
from afterlog.services.cli.commands import SUMMARIES
from afterlog.services.cli.main import _app
from afterlog.services.cli.options import Invocation
from afterlog.services.core.authorization import GRANTS
from afterlog.services.core.settings import Settings

FOLDER = Path(__file__).parent

_NOTICE = "<!-- Written by `make reference` from the declarations in the source. Change those. -->"
_COMMON = field_docs(Read) | field_docs(Retriable)


def pages() -> dict[str, str]:
    parts = {"calls.md": _calls(), "commands.md": _commands(), "settings.md": _settings()}
    return {
        name: "\n\n".join([_NOTICE, *filter(None, part)]) + "\n" for name, part in parts.items()
    }


def _calls() -> Iterator[str]:
    yield "# Calls"
    yield (
        "Each call is a method of `Memory` and `AsyncMemory`, and a route that takes the same "
        "arguments as a JSON object. [The Python API](../api.md) has the limits and the errors, "
        "and [HTTP](../http.md) the headers. Many calls take these, which are described only here. "
        "`actor` and `write_id` are for HTTP alone."
    )
    yield _table(["Argument", "Meaning"], [[f"`{name}`", doc] for name, doc in _COMMON.items()])
    memory = Memory.__new__(Memory)  # Its methods are only looked at.
    Calls.__init__(memory, None, None)
    calls = sorted(all_calls(), key=lambda call: ("." in call.name, call.name))
    for group, members in groupby(calls, lambda call: call.name.rpartition(".")[0]):
        yield f"## memory.{group}" if group else "## memory"
        yield getattr(memory, group).__doc__ if group else ""
        for call in members:
            yield from _call(
                call, reduce(lambda a, b: getattr(a, b, None), call.name.split("."), memory)
            )
    yield "## Types"
    yield "A method gives a `Listing` as a list, with its other fields as attributes."
    for name, model in sorted(_results(calls).items()):
        yield from _result(name, model)


def _call(call: type[Call[Any]], method: Any) -> Iterator[str]:
    yield f"### {call.name}"
    yield inspect.getdoc(method or call)
    if method:
        yield f"```text\n{call.name}{_signature(method)}\n```"
    roles = ", ".join(role for role, granted in GRANTS.items() if call.access in granted)
    grant = f", and any key with the grant `{call.grant}`" if call.grant else ""
    yield f"`POST {route_of(call)}` gives {_linked(call.result)}. For: {roles}{grant}."
    docs, rows = field_docs(call), []
    for name, parameter in parameters_of(call).items():
        if docs[name] != _COMMON.get(name):
            field = call.model_fields[name]
            named = f"`{name}`" + (f" (`{parameter.name}` in Python)" * (parameter.name != name))
            rows.append([named, _linked(field.annotation) + _limits(field), docs[name]])
    yield _table(["Argument", "Type", "Meaning"], rows)


def _signature(method: Any) -> str:
    signature = inspect.signature(method)
    plain = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
    return f"{inspect.Signature(plain)} -> {_spelled(signature.return_annotation)}"


def _results(calls: list[type[Call[Any]]]) -> dict[str, type[BaseModel]]:
    """With every model inside them, or inside an argument."""
    found: dict[str, type[BaseModel]] = {}

    def visit(annotation: Any) -> None:
        for model in _models_in(annotation):
            if found.get(_heading(model)) is not model:
                assert _heading(model) not in found, f"Two results are named {model.__name__}"
                found[_heading(model)] = model
                for field in model.model_fields.values():
                    visit(field.annotation)

    for call in calls:
        for annotation in (call.result, *(f.annotation for f in call.model_fields.values())):
            visit(annotation)
    return found | {"Served": Served}


def _result(name: str, model: type[BaseModel]) -> Iterator[str]:
    yield f"### Type {name}"  # A bare name may have the same anchor as a call.
    yield inspect.cleandoc(vars(model).get("__doc__") or "")
    is_served = issubclass(model, Served) and model is not Served
    yield "It also has the fields of [`Served`](#type-served)." if is_served else ""
    docs = field_docs(model)
    rows = [
        [f"`{key}`", _linked(field.annotation), docs.get(key, "")]
        for key, field in model.model_fields.items()
        if not (is_served and key in Served.model_fields)
    ]
    yield _table(["Field", "Type", "Meaning"], rows)


def _commands() -> Iterator[str]:
    yield "# Commands"
    yield (
        "[The command line](../api.md#the-command-line) describes their output and exit codes. "
        "Every command takes "
        "these options, before or after its name."
    )
    root: Any = typer.main.get_command(_app())
    shared = [each for each in root.params if each.name in Invocation.__annotations__]
    yield _options(shared)
    for word, summary in SUMMARIES.items():
        members = getattr(root.commands[word], "commands", {})
        yield f"## {word}"
        yield summary if members else ""
        for name, command in sorted(members.items()) or [("", root.commands[word])]:
            own = [each for each in command.params if each.name not in Invocation.__annotations__]
            arguments = [each for each in own if each.param_type_name == "argument"]
            usage = [_argument(a) if a.required else f"[{_argument(a)}]" for a in arguments]
            yield f"### {word} {name}" if name else ""
            yield f"```text\n{' '.join(filter(None, ['afterlog', word, name, *usage]))}\n```"
            yield re.sub(r"\x08\n(.*)\n(.*)", r"\1\n\n    \2", inspect.cleandoc(command.help))
            yield _options(own)


def _argument(parameter: Any) -> str:
    return parameter.name.upper() + "..." * (parameter.nargs < 0)


def _options(parameters: list[Any]) -> str:
    rows = []
    for each in parameters:
        flags = " ".join([", ".join([*each.opts, *each.secondary_opts]), each.metavar or ""])
        name = flags.strip() if each.param_type_name == "option" else _argument(each)
        is_off = each.default is None or (each.default is False and not each.secondary_opts)
        default = "Required" if each.required else "" if is_off else _value(each.default)
        rows.append([f"`{name}`", default, re.sub(r"[<\[\]]", r"\\\g<0>", each.help or "")])
    return _table(["Option", "Default", "Meaning"], rows)


def _settings() -> Iterator[str]:
    yield "# Settings"
    yield (
        "[Settings](../api.md#settings) says where settings come from. A dot reaches into a "
        "table: `kafka.servers` is `AFTERLOG_KAFKA__SERVERS` as a variable."
    )
    own = ClientSettings.model_fields
    yield "## For a client"
    yield _setting_table(Settings, list(own))
    yield "## For a store, a server or a worker"
    yield _setting_table(Settings, sorted(Settings.model_fields.keys() - own.keys()))
    yield from _tables(Settings, "")


def _tables(model: type[BaseModel], path: str) -> Iterator[str]:
    """The table `rules` is a language of its own, with a page of its own."""
    for name, field in sorted(model.model_fields.items()):
        for inner in _models_in(field.annotation) if path + name != "rules" else ():
            yield f"## {path}{name}"
            yield _setting_table(inner, list(inner.model_fields), f"{path}{name}.")
            yield from _tables(inner, f"{path}{name}.")


def _setting_table(model: type[BaseModel], names: list[str], path: str = "") -> str:
    docs, rows = field_docs(model), []
    for name in names:
        field = model.model_fields[name]
        is_table = _models_in(field.annotation)
        kind = _spelled(field.annotation).replace(" | None", "").replace("SecretStr", "str")
        is_empty = is_table or field.default_factory or field.default in (None, [])
        default = "Required" if field.is_required() else "" if is_empty else _value(field.default)
        described = (
            ("Tables" if get_origin(field.annotation) is list else "A table")
            if is_table
            else f"`{kind}`{_limits(field)}"
        )
        rows.append([f"`{path}{name}`", described, default, docs[name]])
    return _table(["Setting", "Type", "Default", "Meaning"], rows)


def _table(headings: list[str], rows: list[list[str]]) -> str:
    cells = [[" ".join(cell.split()).replace("|", r"\|") for cell in row] for row in rows]
    lines = [f"| {' | '.join(row)} |" for row in (headings, *cells)]
    return "\n".join([lines[0], "|---" * len(headings) + "|", *lines[1:]]) if rows else ""


def _value(default: object) -> str:
    return f"`{default if isinstance(default, str | Path) else json.dumps(default)}`"


def _limits(field: Any) -> str:
    words = {"ge": "from", "gt": "over", "le": "up to", "lt": "under"}
    words |= {"min_length": "of length from", "max_length": "of length up to"}
    bounds = (
        (word, getattr(m, name, None)) for name, word in words.items() for m in field.metadata
    )
    return "".join(f", {word} {bound:,}" for word, bound in bounds if bound is not None)


def _spelled(annotation: Any) -> str:
    kind = bare(annotation)
    origin, inside = _generic(kind)
    if origin in (Union, UnionType):
        return " | ".join(map(_spelled, inside))
    if origin is Literal:
        return " | ".join(map(json.dumps, inside))
    if origin:
        return f"{origin.__name__}[{', '.join(map(_spelled, inside))}]"
    return {None: "None", NoneType: "None", ...: "..."}.get(kind) or kind.__name__


def _generic(kind: Any) -> tuple[Any, tuple[Any, ...]]:
    """Its origin and arguments, if it has any."""
    if (held := getattr(kind, "__pydantic_generic_metadata__", None)) and held["origin"]:
        return held["origin"], held["args"]
    return get_origin(kind), get_args(kind)


def _models_in(annotation: Any) -> list[type[BaseModel]]:
    origin, inside = _generic(annotation)
    own = origin or annotation
    is_model = isinstance(own, type) and issubclass(own, BaseModel)
    return [own] * is_model + [model for each in inside for model in _models_in(each)]


def _heading(model: type[BaseModel]) -> str:
    """Two results may share a name. The one that `afterlog` exports keeps it bare."""
    is_another = getattr(afterlog, model.__name__, model) is not model
    return (
        f"{model.__name__} of {model.__module__.rpartition('.')[2]}"
        if is_another
        else model.__name__
    )


def _linked(annotation: Any) -> str:
    """A type, as a link to the innermost model in it."""
    text, models = f"`{_spelled(annotation)}`", _models_in(annotation)
    return f"[{text}](#type-{_heading(models[-1]).lower().replace(' ', '-')})" if models else text


if __name__ == "__main__":
    for file, page in pages().items():
        (FOLDER / file).write_text(page, encoding="utf-8")
