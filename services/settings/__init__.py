"""Every setting. Arguments come first, then AFTERLOG_* variables, then the TOML file."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any, Self

from pydantic import Field, SecretStr, ValidationError, model_validator
from pydantic_settings import (
    BaseSettings,
    EnvSettingsSource,
    InitSettingsSource,
    SettingsConfigDict,
    SettingsError,
)
from pydantic_settings.sources import PydanticBaseSettingsSource as Source

from afterlog.services.problems import describe
from afterlog.services.settings.feeds import FeedSettings
from afterlog.services.settings.fleet import FleetSettings, spell_out, spell_out_variables
from afterlog.services.settings.models import ModelSettings
from afterlog.services.settings.recall import RecallSettings
from afterlog.services.settings.rules import RuleSettings
from afterlog.services.settings.server import ServerSettings
from afterlog.streams.errors import ConfigurationError
from afterlog.streams.ids import Id

DEFAULT_FILE = Path("afterlog.toml")


class Settings(
    ModelSettings,
    RecallSettings,
    RuleSettings,
    FleetSettings,
    FeedSettings,
    ServerSettings,
    BaseSettings,
):
    model_config = SettingsConfigDict(
        env_prefix="AFTERLOG_",
        env_nested_delimiter="__",
        env_ignore_empty=True,
        frozen=True,
        extra="forbid",
    )

    data: Path = Path("afterlog-data")
    """The folder of an embedded store."""
    tenant: Id = "default"
    master_key: SecretStr | None = None
    """32 bytes in base64 or hex. Without it, the key is in `master_key_file`."""
    master_key_file: Path | None = None
    """By default `master.key` in the data folder. A new embedded store generates it."""
    master_key_command: str | list[str] | None = Field(default=None, min_length=1, repr=False)
    """Prints the key, which is then kept in no file. A string is for `sh`, and a list is not."""
    master_key_timeout_seconds: float = Field(default=30, gt=0, le=3600)
    """How long that command may take."""
    mask_secrets: bool = True
    purge_delay_seconds: float = Field(default=2, ge=0)
    """How long a hidden erasure waits for others to share its purge."""
    flush_seconds: float = Field(default=1, ge=1, le=20)
    """How long rows gather before ClickHouse gets them, while calls keep coming."""
    rule_processes: int | None = Field(default=None, ge=0, le=16)
    """Extra threads that read imported turns. By default one for each spare core, up to two."""
    cache_megabytes: int = Field(default=256, ge=1)
    """For the views of the subjects read most recently."""

    @model_validator(mode="after")
    def _check_one_master_key(self) -> Self:
        if self.master_key_command and (self.master_key or self.master_key_file):
            other = "master_key" if self.master_key else "master_key_file"
            raise ValueError(f"master_key_command and {other} are both set; keep one")
        return self


def load_settings(config: Path | str | None = None, **arguments: Any) -> Settings:
    """`config` defaults to the file that AFTERLOG_CONFIG names, or afterlog.toml if present."""
    named = config or os.environ.get("AFTERLOG_CONFIG")
    path = Path(named) if named else DEFAULT_FILE
    from_file = _read_toml(path) if named or path.exists() else {}

    class Layered(Settings):
        @classmethod
        def settings_customise_sources(
            cls,
            settings_cls: type[BaseSettings],
            init_settings: Source,
            env_settings: Source,
            dotenv_settings: Source,
            file_secret_settings: Source,
        ) -> tuple[Source, ...]:
            variables = EnvSettingsSource(settings_cls)
            variables.env_vars = spell_out_variables(variables.env_vars)
            return init_settings, variables, InitSettingsSource(settings_cls, spell_out(from_file))

    given = {name: value for name, value in arguments.items() if value is not None}
    try:
        return Layered(**spell_out(given))
    except ValidationError as error:
        raise ConfigurationError(
            f"Bad setting: {describe(error, Settings)}. Settings come from arguments, AFTERLOG_* "
            f"variables and {path}."
        ) from None
    except SettingsError as error:
        raise ConfigurationError(_not_json(error, path)) from None


def _not_json(error: SettingsError, path: Path) -> str:
    """The error names its field only in its text. The value is left out, as it may be secret."""
    field = re.search(r'field "(\w+)"', str(error))
    name = f"AFTERLOG_{field[1].upper() if field else '*'}"
    return (
        f"Bad setting: {name}, or a variable that reaches into it, must be JSON, since it holds "
        f'a table or a list. Write it as {{"name": value}} or [value], or set it in {path}.'
    )


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ConfigurationError(
            f"Cannot read the settings file {path}: {error.strerror}."
        ) from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise ConfigurationError(
            f"The settings file {path} is not TOML in UTF-8: {error}."
        ) from None
