"""What commands share: their common options, and their backend."""

import asyncio
import gc
import inspect
import json
import signal
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer
from typer import Option

from afterlog.errors import ConfigurationError, InvalidInputError, NotFoundError

if TYPE_CHECKING:
    from afterlog.api.base import Backend, Call, R
    from afterlog.services.core.settings import Settings

T = TypeVar("T")

_SIGNALS = (signal.SIGINT, signal.SIGTERM)

User = Annotated[str | None, Option(metavar="ID", help="Whose memory it is.")]
Subject = Annotated[
    str | None, Option(metavar="KIND:ID", help="Instead of --user, as in device:7 or shared:faq.")
]


def json_option(name: str, text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"{name} is not JSON: {error}") from None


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
    named = (each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *shared))
    parameters = [first.replace(name="context", annotation=typer.Context), *named]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def ask(invocation: Invocation, call: "Call[R]", *, create: bool = False) -> "R":
    return with_backend(invocation, lambda backend: backend.call(call), create=create)


def with_backend(
    invocation: Invocation,
    work: Callable[["Backend"], Awaitable[T]],
    *,
    create: bool = False,
    **overrides: object,
) -> T:
    """Ctrl-C cancels the work, and the backend is still closed. `overrides` are settings."""
    from afterlog.services.app.connect import open_backend

    async def run() -> T:
        backend = await open_backend(target_of(invocation, create=create, **overrides))
        try:
            return await work(backend)
        finally:
            await backend.close()

    return asyncio.run(run())


def holds_store(folder: Path) -> bool:
    return (folder.expanduser() / "log.sqlite").exists()


def settings_of(invocation: Invocation, **overrides: object) -> "Settings":
    from afterlog.services.app.connect import settings_for

    given = {"data": invocation.data, "url": invocation.url, "tenant": invocation.tenant}
    return settings_for(invocation.config, **given | overrides)


def target_of(invocation: Invocation, *, create: bool = False, **overrides: object) -> "Settings":
    """The settings, aimed at the server that holds their folder if one does."""
    from afterlog.services.app.connect import through_holder

    settings = settings_of(invocation, **overrides)
    if settings.url or settings.is_fleet:
        return settings
    _check_folder(settings.data, create)
    return through_holder(settings)


def _check_folder(folder: Path, create: bool) -> None:
    if folder.is_file():
        raise ConfigurationError(f"{folder} is a file. --data takes the folder of a store.")
    if not create and not holds_store(folder):
        raise NotFoundError(
            f"There is no store in {folder}. Name its folder with --data, or start one with "
            "afterlog import FILE."
        )


async def until_stopped(announce: Callable[[], None] = lambda: None) -> None:
    """Waits for Ctrl-C or SIGTERM. Whoever hears `announce` may send one at once."""
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    for number in _SIGNALS:
        loop.add_signal_handler(number, stop.set)
    announce()
    await stop.wait()
    for number in _SIGNALS:
        loop.remove_signal_handler(number)  # A second signal does not wait.


def collect_less_often() -> None:
    """Rows hold no cycles, and at the default rate collecting takes a tenth of an import."""
    gc.set_threshold(50_000, 20, 20)
