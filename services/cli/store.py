"""Gives a command its backend."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from afterlog.services.cli.invocation import Invocation
from afterlog.streams.errors import ConfigurationError, NotFoundError

if TYPE_CHECKING:
    from afterlog.services.api.base import Backend, Call, R
    from afterlog.services.settings import Settings

T = TypeVar("T")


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
    import asyncio

    from afterlog.services.connect import open_backend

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
    from afterlog.services.connect import settings_for

    given = {"data": invocation.data, "url": invocation.url, "tenant": invocation.tenant}
    return settings_for(invocation.config, **given | overrides)


def target_of(invocation: Invocation, *, create: bool = False, **overrides: object) -> "Settings":
    """The settings, aimed at the server that holds their folder if one does."""
    from afterlog.services.connect import through_holder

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
