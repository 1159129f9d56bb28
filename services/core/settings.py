"""Every setting. Arguments come first, then AFTERLOG_* variables, then the TOML file."""

import json
import re
import tomllib
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    HttpUrl,
    JsonValue,
    PositiveFloat,
    SecretStr,
    ValidationError,
    model_validator,
)
from pydantic_settings import (
    BaseSettings,
    EnvSettingsSource,
    InitSettingsSource,
    SettingsConfigDict,
    SettingsError,
)
from pydantic_settings.sources import PydanticBaseSettingsSource as Source

from afterlog.api.base import Recency
from afterlog.api.ids import Id
from afterlog.api.validation import describe
from afterlog.client.settings import ClientSettings, bad_setting, read_settings_file
from afterlog.errors import ConfigurationError, InvalidInputError
from afterlog.projections.embedding.hub import (
    DEFAULT_MODEL,
    NO_MODEL,
    READER_MODEL,
    EmbeddingModel,
    local_folder,
)
from afterlog.projections.rulebook.schema import Rules
from afterlog.projections.sessions.session import IdleTimes
from afterlog.services.core.fleet_settings import (
    FleetSettings,
    KafkaSettings,
    spell_out,
    spell_out_variables,
)
from afterlog.services.core.oidc_settings import OidcSettings


class FeedSettings(BaseModel):
    source_kafka: KafkaSettings | None = None
    """The cluster that holds a team's own topic. By default the fleet's."""


def _as_a_header(given: SecretStr) -> SecretStr:
    """A key that was read from a file ends in a line break."""
    key = given.get_secret_value().strip()
    if not (key.isascii() and key.isprintable()):
        raise ValueError("must be one line of ASCII")
    return SecretStr(key)


_ApiKey = Annotated[SecretStr, AfterValidator(_as_a_header)]


class ModelSettings(BaseModel):
    embedder: str = DEFAULT_MODEL
    """Or a name on the Hugging Face hub, a folder, or "none" for keywords alone."""
    embedder_url: HttpUrl | None = None
    """The base URL of an OpenAI-compatible endpoint. `embedder` then names the model there."""
    embedder_api_key: _ApiKey | None = None
    """That endpoint's key."""
    reader: str = READER_MODEL
    """The learned reader's encoder, on the hub or in a folder, or "none" for the rules alone."""
    reranker: str | None = None
    """A cross-encoder, on the hub or in a folder."""

    @property
    def embedding_model(self) -> EmbeddingModel:
        url = str(self.embedder_url) if self.embedder_url else None
        return EmbeddingModel(name=self.embedder, url=url)

    @property
    def may_download_reader(self) -> bool:
        """Whoever has kept the embedder from the hub has not asked for another download."""
        is_local = self.embedder.lower() == NO_MODEL or local_folder(self.embedder) is not None
        return "reader" in self.model_fields_set or not (is_local or self.embedder_url)

    @model_validator(mode="after")
    def _check_endpoint(self) -> Self:
        if self.embedder_url and "embedder" not in self.model_fields_set:
            raise ValueError("with embedder_url, set embedder to the name of the model there")
        if self.embedder_url and self.embedder_url.password:
            raise ValueError("embedder_url must hold no password: use embedder_api_key")
        return self


class RecallSettings(BaseModel):
    tokenizer: str = "o200k_base"
    """What a context's budget is counted in."""
    min_confidence: float | None = Field(default=None, ge=0, le=1)
    """How relevant a match must be to enter a context. By default the ranker's own threshold."""
    recency: Recency = "ties"
    """How much age counts in a search or a context."""
    decay_per_day: float = Field(default=0.01, ge=0)
    """The rate at which a score falls, where `recency` is "decay"."""
    session_idle_minutes: float = Field(default=30, gt=0)
    """A session is idle after this long without a write."""
    channel_idle_minutes: dict[str, PositiveFloat] = Field(default_factory=dict)
    """By channel, in place of `session_idle_minutes`. `email` has three days, unless given."""

    @cached_property
    def idle_times(self) -> IdleTimes:
        return IdleTimes(self.session_idle_minutes, self.channel_idle_minutes)


class LlmSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    url: HttpUrl
    """The base of an OpenAI-compatible API, such as http://localhost:8080/v1."""
    model: Id
    """Its name there."""
    api_key: _ApiKey | None = None
    """That API's key."""
    options: dict[str, JsonValue] = Field(default_factory=dict)
    """Added to the body of each request, such as `temperature` or `max_tokens`."""
    response_format: Literal["json_schema", "json_object", "none"] = "json_schema"
    """How the endpoint is held to the answer's shape. The prompt describes it too."""
    timeout_seconds: float = Field(default=60, gt=0, le=3600)
    """How long one call may take."""
    retry_seconds: float = Field(default=1, gt=0, le=3600)
    """The first pause after a failure. It doubles with each further one."""
    concurrency: int = Field(default=4, ge=1)
    """Calls at once, in each process."""
    window_characters: int = Field(default=12_000, ge=500)
    """How much conversation one call is given."""
    every_turns: int = Field(default=10, ge=1)
    """A running session is read again after this many turns."""
    every_seconds: float = Field(default=3600, gt=0, le=10**8)
    """Or after this long."""
    idle_seconds: float = Field(default=1800, gt=0, le=10**8)
    """A session has ended once it has been quiet for this long."""
    poll_seconds: float = Field(default=5, gt=0)
    """How often the enricher looks for work."""


class RuleSettings(BaseModel):
    rules: Rules = Rules()
    """Your own attributes, patterns and mappings, as docs/rules.md describes."""
    llm: LlmSettings | None = None
    """An LLM, which turns the enricher on."""

    def generation_rules(self) -> dict[str, Any]:
        """What a new generation is built under, as the JSON that the control log keeps."""
        return _for_a_generation(self.rules)


def read_rules(document: str | Mapping[str, Any]) -> dict[str, Any]:
    """Checks rules, and gives them as `generation_rules` does.

    They may be TOML or JSON, as text or parsed, and either stand alone or under `rules`.
    """
    parsed = _parse(document) if isinstance(document, str) else document
    try:
        settings = RuleSettings.model_validate({"rules": parsed.get("rules", parsed)})
    except ValidationError as error:
        raise InvalidInputError(f"Bad rules: {describe(error, RuleSettings)}.") from None
    return settings.generation_rules()


def _for_a_generation(rules: Rules) -> dict[str, Any]:
    from afterlog.projections.extraction.reader import RULES_VERSION

    return {"version": RULES_VERSION, "rules": rules.model_dump(mode="json", exclude_unset=True)}


def _parse(text: str) -> dict[str, Any]:
    text = text.removeprefix("\ufeff")
    try:
        parsed: dict[str, Any] = (json if text.lstrip().startswith("{") else tomllib).loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"The rules are neither TOML nor JSON: {error}.") from None
    return parsed


class ServerSettings(BaseModel):
    host: str = "127.0.0.1"
    """The address to listen on. Any but loopback needs keys or `oidc`."""
    port: int = Field(default=7700, ge=0, le=65535)
    """With 0, the system picks a free one."""
    operator_key: SecretStr | None = Field(default=None, min_length=32)
    """A secret of your own choice that may make every call, for any tenant."""
    oidc: OidcSettings | None = None
    """The provider whose tokens the server takes, and who gets what."""
    tenant_calls: int = Field(default=64, ge=1)
    """How many calls of one tenant a server runs at once."""
    server_calls: int = Field(default=256, ge=1)
    """How many calls a server runs at once."""

    metrics_port: int | None = Field(default=None, ge=1, le=65535)
    """Where a server or a worker offers metrics and health, with no key."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """At `info` each call is logged."""


class Settings(
    ModelSettings,
    RecallSettings,
    RuleSettings,
    FleetSettings,
    FeedSettings,
    ServerSettings,
    ClientSettings,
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
    master_key: SecretStr | None = None
    """32 bytes in base64 or hex. Without it, the key is in `master_key_file`."""
    master_key_file: Path | None = None
    """By default `master.key` in the data folder. A new embedded store generates it."""
    master_key_command: str | list[str] | None = Field(default=None, min_length=1, repr=False)
    """Prints the key, which is then kept in no file. A string is for `sh`, and a list is not."""
    master_key_timeout_seconds: float = Field(default=30, gt=0, le=3600)
    """How long that command may take."""
    mask_secrets: bool = True
    """Masks card numbers, passwords and API keys before they are logged."""
    purge_delay_seconds: float = Field(default=2, ge=0)
    """How long a hidden erasure waits for others to share its purge."""
    flush_seconds: float = Field(default=10, ge=1, le=20)
    """How long rows gather before ClickHouse gets them, while calls keep coming.

    No call waits that long: `sync`, purges, the feed and tenant-wide questions ask for a flush.
    """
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
    path, from_file = read_settings_file(config)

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
        raise bad_setting(error, Settings, path) from None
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
