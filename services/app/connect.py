"""Finds the backend that the settings name. A client loads none of the stores' packages."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import orjson
from pydantic import SecretStr

from afterlog.api.base import Backend
from afterlog.errors import ConfigurationError
from afterlog.services.core.dispatch import Caller
from afterlog.services.core.folder import Folder
from afterlog.services.core.settings import Settings, load_settings
from afterlog.streams.private_files import write_privately


def settings_for(config: Path | str | None, **arguments: Any) -> Settings:
    """A folder that is named outright wins over a server or a fleet in the environment or file."""
    settings = load_settings(config, **arguments)
    if arguments.get("data") is None:
        return settings
    if arguments.get("url") or arguments.get("kafka"):
        raise ConfigurationError("Name a data folder, a server's URL or a fleet, but only one.")
    return settings.model_copy(update=dict.fromkeys(("url", "kafka", "redis", "clickhouse")))


async def open_backend(settings: Settings) -> Backend:
    if settings.url:
        from afterlog.client.remote import RemoteBackend

        return RemoteBackend(settings)
    from afterlog.services.app.service import LocalBackend
    from afterlog.services.app.wiring import open_service

    return LocalBackend(await open_service(settings), Caller(settings.tenant))


@contextmanager
def advertise(folder: Folder, url: str, key: str) -> Iterator[None]:
    """Tells those who can read the folder how to reach the server that holds it."""
    write_privately(folder.server, orjson.dumps({"url": url, "key": key}))
    try:
        yield
    finally:
        folder.server.unlink(missing_ok=True)


def through_holder(settings: Settings) -> Settings:
    """The same settings, but aimed at the server that holds their folder, if one does."""
    folder = Folder(settings.data.expanduser())
    try:
        holder = orjson.loads(folder.server.read_bytes())
    except (OSError, ValueError):
        return settings
    if not folder.is_held():  # The server was killed, and its port may be another's by now.
        return settings
    # The tenant is named again so that it is sent: the server's default may be another.
    return settings.model_copy(
        update={
            "url": holder["url"],
            "api_key": SecretStr(holder["key"]),
            "tenant": settings.tenant,
        }
    )
