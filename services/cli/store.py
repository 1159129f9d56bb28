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

    async def run() -> T:
        backend = await _open(_settings(invocation, overrides), create)
        try:
            return await work(backend)
        finally:
            await backend.close()

    return asyncio.run(run())


def holds_store(folder: Path) -> bool:
    return (folder.expanduser() / "log.sqlite").exists()


def _settings(invocation: Invocation, overrides: dict[str, object]) -> "Settings":
    from afterlog.services.settings import load_settings

    given = {"data": invocation.data, "tenant": invocation.tenant}
    return load_settings(invocation.config, **given | overrides)


async def _open(settings: "Settings", create: bool) -> "Backend":
    _check_folder(settings.data, create)
    from afterlog.services.wiring import open_backend

    return await open_backend(settings)


def _check_folder(folder: Path, create: bool) -> None:
    if folder.is_file():
        raise ConfigurationError(f"{folder} is a file. --data takes the folder of a store.")
    if not create and not holds_store(folder):
        raise NotFoundError(
            f"There is no store in {folder}. Name its folder with --data, or start one with "
            "afterlog import FILE."
        )
