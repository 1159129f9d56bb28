"""Settings for Kafka, Redis and ClickHouse. Naming Kafka's servers makes a store a fleet."""

import re
from collections.abc import Mapping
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

_ADDRESS_FIELDS = {"kafka": "servers", "redis": "url", "clickhouse": "url"}
_NEXT_URL = re.compile(r"\s*,\s*(?=\w+://)")  # A password may hold a comma too.
_HOST_AND_PORT = re.compile(r"([\w.-]+|\[[0-9a-fA-F:]+\]):\d{1,5}")


class Connection(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    username: str | None = None
    """Whom to sign in as."""
    password: SecretStr | None = None
    """That user's."""
    ca_file: FilePath | None = None
    """The authority that signed the server's certificate, if the system does not know it."""
    cert_file: FilePath | None = None
    """A client certificate."""
    key_file: FilePath | None = None
    """Its private key, unless that is in `cert_file` too."""
    timeout_seconds: PositiveFloat = 10
    """How long to wait for the server."""

    @property
    def uses_tls(self) -> bool:
        raise NotImplementedError

    @property
    def plain_password(self) -> str | None:
        return self.password.get_secret_value() if self.password else None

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
    servers: str
    """host:port, with commas between several."""
    tls: bool = False
    """Whether to connect over TLS."""
    sasl_mechanism: Literal[
        "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER", "AWS_MSK_IAM"
    ] = "PLAIN"
    """The first three are used if there is a username."""
    oauth_token_url: Annotated[str, Field(pattern=r"^https?://[^\s/]+(/\S*)?$")] | None = None
    """For OAUTHBEARER: where to get tokens, with the client's id and secret as the login."""
    oauth_scope: str | None = None
    """What to ask that server for."""
    oauth_token_file: FilePath | None = None
    """For OAUTHBEARER, in place of a URL: a token that something else keeps fresh."""
    oauth_extensions: dict[str, str] = {}
    """Sent with each token, such as Confluent Cloud's `logicalCluster` and `identityPoolId`."""
    aws_region: Annotated[str, Field(pattern=r"^[a-z0-9-]+$")] | None = None
    """For AWS_MSK_IAM: the cluster's."""
    prefix: Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$")] = "afterlog"
    """Of the topics, the consumer groups and the keys in Redis."""
    partitions: int = Field(default=12, ge=1)
    """For a new store. They cannot change afterwards."""
    replicas: int | None = Field(default=None, ge=1)
    """For a new store. By default three, or as many as there are brokers."""
    local_retention_ms: int | None = Field(default=None, ge=1)
    """Turns on tiered storage for a new store's events, which leave local disks at this age."""
    key_segment_ms: int = Field(default=3_600_000, ge=100)
    """How soon the topic of keys starts a new segment, so that it can be compacted."""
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
        sources = bool(self.oauth_token_url) + bool(self.oauth_token_file)
        if sources != (self.sasl_mechanism == "OAUTHBEARER"):
            raise ValueError(
                'needs sasl_mechanism = "OAUTHBEARER" together with either oauth_token_url or '
                "oauth_token_file"
            )
        if self.oauth_token_url and not self.username:
            raise ValueError("needs the OAuth client's id and secret as username and password")
        is_aws = self.sasl_mechanism == "AWS_MSK_IAM"
        if is_aws != bool(self.aws_region) or (is_aws and not self.tls):
            raise ValueError('needs sasl_mechanism = "AWS_MSK_IAM", aws_region and tls together')
        return self


class _UrlConnection(Connection):
    schemes: ClassVar[tuple[str, str]]
    """Without TLS, and with it."""

    url: str = Field(repr=False)
    """The server's address. Its scheme says whether to use TLS."""

    @property
    def uses_tls(self) -> bool:
        return urlsplit(self.url).scheme == self.schemes[1]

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
    mode: Literal["standalone", "sentinel", "cluster"] = "standalone"
    """What `url` names: the primary, one of its Sentinels, or a node of a Cluster."""
    nodes: str = ""
    """More Sentinels or nodes, for when that one is down: host:port, with commas between."""
    primary_name: str = "mymaster"
    """What the Sentinels call the primary."""
    sentinel_password: SecretStr | None = None
    """If the Sentinels ask for one. `username` and `password` are for the primary."""

    @property
    def addresses(self) -> list[tuple[str, int]]:
        each = (node.strip().rpartition(":") for node in self.nodes.split(",") if self.nodes)
        return [(host.strip("[]"), int(port)) for host, _, port in each]

    @model_validator(mode="after")
    def _check_nodes(self) -> Self:
        each = self.nodes.split(",") if self.nodes else []
        if not all(_HOST_AND_PORT.fullmatch(node.strip()) for node in each):
            raise ValueError("must give its nodes as host:port, with commas between several")
        if self.nodes and self.mode == "standalone":
            raise ValueError('has nodes, so its mode must be "sentinel" or "cluster"')
        if self.mode == "cluster" and urlsplit(self.url).path.strip("/0"):
            raise ValueError("names a database in its url, and a Cluster has only number 0")
        return self


class ClickHouseSettings(_UrlConnection):
    schemes = "http", "https"

    url: str = Field(repr=False)
    """The server's address, or each replica's with commas between. https:// asks for TLS."""
    other_shards: list[str] = Field(default=[], repr=False)
    """For more shards than the one at `url`, each written as that is. Their order cannot change."""
    database: Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]{0,99}$")] = "afterlog"
    """The one that holds this store's tables."""
    timeout_seconds: PositiveFloat = 60

    @property
    def shards(self) -> list[list[str]]:
        """The URLs of each one's replicas."""
        return [_NEXT_URL.split(urls) for urls in (self.url, *self.other_shards)]

    @field_validator("url")
    @classmethod
    def _check_url(cls, url: str) -> str:
        for each in _NEXT_URL.split(url):
            if "," in urlsplit(each).netloc.rpartition("@")[2]:
                raise ValueError("must be whole URLs, with commas between several")
            super()._check_url(each)
        return url

    @field_validator("other_shards")
    @classmethod
    def _check_shards(cls, shards: list[str]) -> list[str]:
        return [cls._check_url(urls) for urls in shards]

    @model_validator(mode="after")
    def _check_servers(self) -> Self:
        urls = [urlsplit(url) for replicas in self.shards for url in replicas]
        if len({url.scheme for url in urls}) > 1:
            raise ValueError("must use TLS for all its servers, or for none")
        if len({(url.hostname, url.port) for url in urls}) < len(urls):
            raise ValueError("names a server twice")
        return self


class FleetSettings(BaseModel):
    kafka: KafkaSettings | None = None
    """Where a fleet's log is. Its address alone will do."""
    redis: RedisSettings | None = None
    """Where a fleet's working memory is. Its URL alone will do."""
    clickhouse: ClickHouseSettings | None = None
    """Where a fleet's projections are. Its URL alone will do."""
    patience_seconds: PositiveFloat = 2
    """How long a call on a fleet waits for workers that are behind, before it says so."""

    @property
    def is_fleet(self) -> bool:
        return self.kafka is not None

    @model_validator(mode="after")
    def _check_all_or_none(self) -> Self:
        missing = [name for name in _ADDRESS_FIELDS if not getattr(self, name)]
        if 0 < len(missing) < len(_ADDRESS_FIELDS):
            raise ValueError(f"a fleet needs {' and '.join(missing)} too")
        return self


def spell_out(given: Mapping[str, Any]) -> dict[str, Any]:
    """A server may be given by its address alone.

    That is made a table before the sources of settings are merged. Otherwise it would replace the
    table of another source, with its TLS and its password.
    """
    addresses = {
        name: {field: given[name]}
        for name, field in _ADDRESS_FIELDS.items()
        if isinstance(given.get(name), str)
    }
    return {**given, **addresses}


def spell_out_variables(variables: Mapping[str, str | None]) -> dict[str, str | None]:
    """The same for environment variables, whose names are given in lower case."""
    longer = {f"afterlog_{n}": f"afterlog_{n}__{field}" for n, field in _ADDRESS_FIELDS.items()}
    return {longer.get(name, name): value for name, value in variables.items()}
