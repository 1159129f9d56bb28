"""Connects to a fleet's servers, as the settings describe them."""

import ssl
from contextlib import AsyncExitStack
from typing import Any

from afterlog.errors import ConfigurationError
from afterlog.projections.stores.clickhouse.connections import clickhouse_servers
from afterlog.projections.stores.clickhouse.servers import Servers
from afterlog.projections.stores.key_store import ProjectedKeyStore
from afterlog.projections.stores.redis_server import RedisServer, Topology
from afterlog.projections.stores.shared_sets import SharedSets
from afterlog.projections.stores.working_memory.redis import (
    RedisFlushRequests,
    RedisWorkingMemory,
)
from afterlog.services.core.fleet_settings import (
    ClickHouseSettings,
    Connection,
    KafkaSettings,
    RedisSettings,
)
from afterlog.services.core.runtime import Stores
from afterlog.services.core.settings import Settings
from afterlog.streams.crypto.master_key import MasterKey
from afterlog.streams.log.kafka import tokens
from afterlog.streams.log.kafka.connection import Access
from afterlog.streams.log.kafka.topics import Layout, open_logs
from afterlog.streams.problems import enforce

_LEASE_SECONDS = 0.2
"""It is no setting, since a process with a longer one than the others could lose a write."""


async def fleet_stores(settings: Settings, master_key: MasterKey, stack: AsyncExitStack) -> Stores:
    """Fails unless all three answer, and are set so that the promises hold."""
    kafka, redis = settings.kafka, settings.redis
    assert kafka and redis and settings.clickhouse
    redis_server = connect_redis(redis, settings.patience_seconds)
    stack.push_async_callback(redis_server.close)
    enforce(await redis_server.problems())
    clickhouse = await connect_clickhouse(settings.clickhouse)
    stack.push_async_callback(clickhouse.close)
    enforce(await clickhouse.problems())
    logs = await open_logs(kafka_access(kafka), kafka_layout(kafka), stack)
    await clickhouse.prepare(logs.events.partitions)
    return Stores(
        mode="fleet",
        location=f"{kafka.servers}/{kafka.prefix}",
        master_key=master_key,
        events=logs.events,
        control=logs.control,
        erasures=logs.erasures,
        keys=ProjectedKeyStore(
            logs.keys, logs.keys.first, clickhouse.shards[0], kafka.key_segment_ms / 1000
        ),
        clickhouse=clickhouse,
        # A restored store keeps its id, and may share a Redis with the original.
        working=lambda store_id, generation: RedisWorkingMemory(
            redis_server, f"{kafka.prefix}:{store_id}:g{generation}", redis.idle_seconds
        ),
        patience=settings.patience_seconds,
        scrub_working=redis_server.scrub,
        flush_requests=RedisFlushRequests(redis_server, kafka.prefix),
        shared_sets=SharedSets(redis_server, kafka.prefix),
        lease_seconds=_LEASE_SECONDS,
    )


def kafka_access(kafka: KafkaSettings) -> Access:
    return Access(
        kafka.servers.split(","),
        kafka.timeout_seconds,
        _tls(kafka, "kafka"),
        kafka.sasl_mechanism,
        kafka.username,
        kafka.plain_password,
        _tokens(kafka),
    )


def _tokens(kafka: KafkaSettings) -> tokens.Tokens | None:
    if kafka.aws_region:
        fetch = tokens.from_aws(kafka.aws_region)
    elif kafka.oauth_token_file:
        fetch = tokens.from_file(kafka.oauth_token_file)
    elif kafka.oauth_token_url and kafka.username and kafka.plain_password:
        client = kafka.username, kafka.plain_password
        fetch = tokens.from_oauth_server(
            kafka.oauth_token_url, client, kafka.oauth_scope, kafka.timeout_seconds
        )
    else:
        return None
    return tokens.Tokens(fetch, kafka.oauth_extensions)


def kafka_layout(kafka: KafkaSettings) -> Layout:
    return Layout(
        kafka.prefix,
        kafka.partitions,
        kafka.replicas,
        kafka.key_segment_ms,
        kafka.key_compaction_lag_ms,
        kafka.local_retention_ms,
        kafka.session_seconds,
    )


def connect_redis(redis: RedisSettings, patience: float) -> RedisServer:
    options = _login(redis)
    if _tls(redis, "redis"):
        options |= _certificates(redis, "ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
        options["ssl_check_hostname"] = True
    password = redis.sentinel_password and redis.sentinel_password.get_secret_value()
    topology = Topology(redis.mode, redis.addresses, redis.primary_name, password or None)
    return RedisServer(redis.url, topology, redis.timeout_seconds, patience, **options)


async def connect_clickhouse(clickhouse: ClickHouseSettings) -> Servers:
    """It changes nothing there. The caller closes it."""
    options = _login(clickhouse)
    if _tls(clickhouse, "clickhouse"):
        options |= _certificates(clickhouse, "ca_cert", "client_cert", "client_cert_key")
        if clickhouse.cert_file and clickhouse.password:
            options["tls_mode"] = "strict"  # Otherwise the certificate stands in for the password.
    options |= {
        "secure": clickhouse.uses_tls,
        "connect_timeout": min(clickhouse.timeout_seconds, 5),
        "send_receive_timeout": clickhouse.timeout_seconds,
    }
    shards = [[options | {"dsn": url} for url in replicas] for replicas in clickhouse.shards]
    return await clickhouse_servers(clickhouse.database, shards)


def _login(connection: Connection) -> dict[str, Any]:
    given = {"username": connection.username, "password": connection.plain_password}
    return {name: value for name, value in given.items() if value}


def _certificates(connection: Connection, *names: str) -> dict[str, Any]:
    files = connection.ca_file, connection.cert_file, connection.key_file
    return {name: str(file) for name, file in zip(names, files, strict=True) if file}


def _tls(connection: Connection, name: str) -> ssl.SSLContext | None:
    """Loading the files here tells a bad one from a server that is down."""
    if not connection.uses_tls:
        return None
    try:
        context = ssl.create_default_context(cafile=connection.ca_file)
        if connection.cert_file:
            context.load_cert_chain(connection.cert_file, connection.key_file, password="")
    except OSError as error:
        raise ConfigurationError(
            f"Cannot load {name}.ca_file, cert_file or key_file, which must be unencrypted PEM: "
            f"{error.strerror}."
        ) from None
    return context
