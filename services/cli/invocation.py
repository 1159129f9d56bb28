"""The options that every command takes, before its name or after it."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer


@dataclass
class Invocation:
    data: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The store's folder. By default ./afterlog-data."),
    ] = None
    url: Annotated[
        str | None,
        typer.Option("--url", metavar="URL", help="A server. Its key goes in AFTERLOG_API_KEY."),
    ] = None
    config: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The settings file. By default ./afterlog.toml."),
    ] = None
    tenant: Annotated[
        str | None, typer.Option(metavar="ID", help='The organisation. By default "default".')
    ] = None
    json: Annotated[
        bool, typer.Option("--json", help="Print the result, or the error, as JSON.")
    ] = False


def with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """Offers the fields of `Invocation` as options, and passes them as the first argument."""

    @wraps(command)
    def run(context: typer.Context, **arguments: Any) -> None:
        for field in fields(Invocation):
            if (value := arguments.pop(field.name)) != field.default:
                setattr(context.obj, field.name, value)
        command(context.obj, **arguments)

    first, *own = inspect.signature(command).parameters.values()
    shared = inspect.signature(Invocation).parameters.values()
    parameters = [first.replace(name="context", annotation=typer.Context), *own, *shared]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
