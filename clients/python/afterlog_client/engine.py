"""Takes the place of `afterlog/engine.py`. There is no engine here, so what needs one says so."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NoReturn

from afterlog_client.client.settings import ClientSettings, client_settings
from afterlog_client.errors import ConfigurationError

_NO_STORE = (
    "afterlog-client only calls a server. Give its URL, as in Memory('http://localhost:7700'), or "
    "set AFTERLOG_URL. To open a folder or a fleet, install the afterlog package and import that."
)


def load_settings(config: Path | str | None, arguments: Mapping[str, Any]) -> ClientSettings:
    if "data" in arguments:
        raise ConfigurationError(_NO_STORE)
    return client_settings(config, arguments)


async def open_store(settings: ClientSettings) -> NoReturn:
    raise ConfigurationError(_NO_STORE)


def verify_offline(document: object, public_key: str | None = None) -> NoReturn:
    raise ConfigurationError(
        "verify_offline reads the log's records, which afterlog-client cannot. Install the "
        "afterlog package, and import it from there or run: afterlog verify FILE"
    )
