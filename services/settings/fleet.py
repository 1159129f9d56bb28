"""Settings for Kafka, Redis and ClickHouse. Naming Kafka's servers makes a store a fleet."""

import re
from typing import Annotated, Any, ClassVar, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    FilePath,
    PositiveFloat,
    SecretStr,
    field_validator,
    model_validator,
)

_HOST_AND_PORT = re.compile(r"([\w.-]+|\[[0-9a-fA-F:]+\]):\d{1,5}")


class Connection(BaseModel):
    """A table of settings, or in short, just the server's address."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)
    address_field: ClassVar[str] = "url"

    username: str | None = None
    password: SecretStr | None = None
    ca_file: FilePath | None = None
    """The authority that signed the server's certificate, if the system does not know it."""
    cert_file: FilePath | None = None
    """A client certificate."""
    key_file: FilePath | None = None
    """Its private key, unless that is in `cert_file` too."""
    timeout_seconds: PositiveFloat = 10

    @property
    def uses_tls(self) -> bool:
        raise NotImplementedError

    @property
    def plain_password(self) -> str | None:
        return self.password.get_secret_value() if self.password else None

    @classmethod
    def in_full(cls, given: Any) -> Any:
        return {cls.address_field: given} if isinstance(given, str) else given

    @model_validator(mode="before")
    @classmethod
    def _accept_an_address(cls, given: Any) -> Any:
        return cls.in_full(given)

    @model_validator(mode="after")
    def _check_certificates(self) -> Self:
        if (self.ca_file or self.cert_file) and not self.uses_tls:
            raise ValueError(
                "names a certificate, but TLS is off (see tls, rediss:// and https://)"
            )
        if self.key_file and not self.cert_file:
            raise ValueError("has a key_file but no cert_file")
        return self


class KafkaSettings(Connection):
    address_field = "servers"

    servers: str
    """host:port, with commas between several."""
    tls: bool = False
    sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "PLAIN"
    """Used if there is a username."""
    prefix: Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$")] = "afterlog"
    """Of the topics, the consumer groups and the keys in Redis."""
    partitions: int = Field(default=12, ge=1)
    """For a new store. They cannot change afterwards."""
    replicas: int | None = Field(default=None, ge=1)
    """For a new store. By default three, or as many as there are brokers."""
    key_segment_ms: int = Field(default=3_600_000, ge=100)
    key_compaction_lag_ms: int = Field(default=3_600_000, ge=100)
    """Together with `key_segment_ms`, how long a destroyed key may stay on the brokers' disks."""
    session_seconds: PositiveFloat = 10
    """A worker that is silent for this long loses its partitions."""

    @property
    def uses_tls(self) -> bool:
        return self.tls

    @field_validator("servers")
    @classmethod
    def _check_servers(cls, servers: str) -> str:
        each = [server.strip() for server in servers.split(",")]
        if not all(_HOST_AND_PORT.fullmatch(server) for server in each):
            raise ValueError("must be host:port, with commas between several")
        return ",".join(each)

    @model_validator(mode="after")
    def _check_login(self) -> Self:
        if bool(self.username) != bool(self.password):
            raise ValueError("needs both a username and a password, or neither")
        return self


class _UrlConnection(Connection):
    schemes: ClassVar[tuple[str, str]]
    """Without TLS, and with it."""

    url: str = Field(repr=False)

    @property
    def uses_tls(self) -> bool:
        return urlsplit(self.url).scheme == self.schemes[1]

    @property
    def address(self) -> str:
        """Without any password, for messages."""
        return urlsplit(self.url).netloc.rpartition("@")[2]

    @field_validator("url")
    @classmethod
    def _check_url(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in cls.schemes or not parts.hostname or parts.port == 0:
            raise ValueError(
                "must be {}://host:port, or {}://host:port for TLS".format(*cls.schemes)
            )
        return url


class RedisSettings(_UrlConnection):
    schemes = "redis", "rediss"

    idle_seconds: PositiveFloat = 1800
    """How long a quiet subject's latest turns are kept, once ClickHouse has them too."""


class ClickHouseSettings(_UrlConnection):
    schemes = "http", "https"

    database: Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]{0,99}$")] = "afterlog"
    timeout_seconds: PositiveFloat = 60


class FleetSettings(BaseModel):
    kafka: KafkaSettings | None = None
    redis: RedisSettings | None = None
    clickhouse: ClickHouseSettings | None = None
    patience_seconds: PositiveFloat = 2
    """How long a call on a fleet waits for workers that are behind, before it says so."""

    @property
    def is_fleet(self) -> bool:
        return self.kafka is not None

    @model_validator(mode="after")
    def _check_all_or_none(self) -> Self:
        missing = [name for name in ("kafka", "redis", "clickhouse") if not getattr(self, name)]
        if 0 < len(missing) < 3:
            raise ValueError(f"a fleet needs {' and '.join(missing)} too")
        return self
