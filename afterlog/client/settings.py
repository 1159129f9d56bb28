"""The settings for calling a server. The engine's, in `services/core/settings.py`, add to them."""

import json
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, SecretStr, ValidationError

from afterlog.api.ids import Id
from afterlog.api.validation import describe
from afterlog.errors import ConfigurationError

DEFAULT_FILE = Path("afterlog.toml")


class ClientSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    url: str | None = None
    """The server to call, instead of opening a store."""
    api_key: SecretStr | None = None
    """That server's key, or a token from its sign-in provider."""
    tenant: Id = "default"
    """The organisation to act for. An API key has its own."""
    timeout_seconds: float = Field(default=60, gt=0)
    """How long a client waits for the answer to a read or a write.

    `sync`, audits and administration have no limit.
    """
    retry_seconds: float = Field(default=10, ge=0)
    """How long a client keeps trying a server that is away or overloaded. With 0, one try."""


def client_settings(config: Path | str | None, arguments: Mapping[str, Any]) -> ClientSettings:
    """The file may be a server's too, so its other settings are passed over."""
    path, from_file = read_settings_file(config)
    own = {name: value for name, value in from_file.items() if name in ClientSettings.model_fields}
    try:
        return ClientSettings.model_validate(own | _variables() | dict(arguments))
    except ValidationError as error:
        raise bad_setting(error, ClientSettings, path) from None


def name_only_a_server(config: Path | str | None, arguments: Mapping[str, Any]) -> bool:
    """Whether there is a URL, and no setting that only the engine could check."""
    named = {*read_settings_file(config)[1], *_variables(), *arguments}
    return "url" in named and named <= ClientSettings.model_fields.keys()


def read_settings_file(config: Path | str | None) -> tuple[Path, dict[str, Any]]:
    """`config` defaults to the file that AFTERLOG_CONFIG names, or afterlog.toml if present."""
    named = config or os.environ.get("AFTERLOG_CONFIG")
    path = Path(named) if named else DEFAULT_FILE
    return path, _read_toml(path) if named or path.exists() else {}


def bad_setting(error: ValidationError, model: type[BaseModel], path: Path) -> ConfigurationError:
    return ConfigurationError(
        f"Bad setting: {describe(error, model)}. Settings come from arguments, AFTERLOG_* "
        f"variables and {path}."
    )


def _variables() -> dict[str, str]:
    names = {f"AFTERLOG_{name.upper()}": name for name in ClientSettings.model_fields}
    return {names[k.upper()]: v for k, v in os.environ.items() if v and k.upper() in names}


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        data = path.read_bytes()  # PowerShell's redirection writes UTF-16.
        return tomllib.loads(data.decode(json.detect_encoding(data)))
    except OSError as error:
        raise ConfigurationError(
            f"Cannot read the settings file {path}: {error.strerror}."
        ) from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise ConfigurationError(
            f"The settings file {path} is not TOML in UTF-8: {error}."
        ) from None
