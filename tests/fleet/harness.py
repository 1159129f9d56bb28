"""Real servers for a whole test run, with a store of its own for each test that wants one."""

import asyncio
import os
import shutil
import tempfile
import time
import uuid
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import clickhouse_connect
import pytest
from aiokafka.admin import AIOKafkaAdminClient

from afterlog.errors import UnavailableError
from deploy.local.downloads import MissingProgramError
from deploy.local.server import HOST, free_port
from deploy.local.stack import Stack
from tests.fleet.certificates import write_certificate

PATIENCE = 120
"""Seconds. It is only ever used up by a test that fails."""
PASSWORD = "pass/word:@1"
_SERVERS = pytest.StashKey()


class Servers(Stack):
    """Kafka and Redis have a second port each, which asks for TLS and a login."""

    def __init__(self, folder):
        super().__init__(folder)
        self.certificates = certificates = write_certificate(folder / "certificates")
        self.secure_kafka, self.secure_redis = free_port(), free_port()
        kafka = self.kafka
        ports = {"PLAINTEXT": kafka.port, "CONTROLLER": kafka.controller_port}
        ports["SASL_SSL"] = self.secure_kafka
        kafka.extra = f"""
            listeners={",".join(f"{name}://{HOST}:{port}" for name, port in ports.items())}
            listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL
            ssl.keystore.type=PEM
            ssl.keystore.location={certificates}/both.pem
            sasl.enabled.mechanisms=PLAIN
            listener.name.sasl_ssl.plain.sasl.jaas.config=\\
              org.apache.kafka.common.security.plain.PlainLoginModule required \\
              user_mei="{PASSWORD}";
            log.segment.delete.delay.ms=0
            log.initial.task.delay.ms=0
        """
        self.redis.extra = f"""
            tls-port {self.secure_redis}
            tls-cert-file "{certificates}/cert.pem"
            tls-key-file "{certificates}/key.pem"
            tls-ca-cert-file "{certificates}/cert.pem"
            user mei on >{PASSWORD} ~* +@all -config
        """

    def new_store(self, **kafka):
        """Settings for a store that does not exist yet."""
        settings = self.settings(f"test_{uuid.uuid4().hex[:12]}")
        settings["kafka"] |= {"partitions": 2, "timeout_seconds": 30} | kafka
        settings["redis"]["timeout_seconds"] = 30
        return settings | {"patience_seconds": PATIENCE, "purge_delay_seconds": 0}

    def drop_databases(self, like="test_%"):
        """Those of finished tests, which ClickHouse would go on looking after."""
        with clickhouse_client(self.settings("system")) as sql:
            for (name,) in sql.query(f"SHOW DATABASES LIKE '{like}'").result_rows:
                sql.command(f"DROP DATABASE {name} SYNC")

    @asynccontextmanager
    async def kafka_admin(self):
        admin = AIOKafkaAdminClient(bootstrap_servers=self.kafka.address)
        try:
            await admin.start()
            yield admin
        finally:
            await admin.close()


def running_servers(config):
    """Starts them on first use. Where they cannot be had, a user's test is skipped; CI's fails."""
    if _SERVERS not in config.stash:
        folder = Path(tempfile.mkdtemp(prefix="afterlog-servers-"))
        config.add_cleanup(lambda: shutil.rmtree(folder))
        servers = Servers(folder)
        config.add_cleanup(lambda: [server.kill() for server in servers.servers])
        try:
            servers.start()
            config.stash[_SERVERS] = servers
        except MissingProgramError as error:
            config.stash[_SERVERS] = f"The fleet's tests cannot run: {error}"
    servers = config.stash[_SERVERS]
    if isinstance(servers, str):
        (pytest.fail if os.environ.get("CI", "").lower() in ("true", "1") else pytest.skip)(servers)
    return servers


def clickhouse_client(settings):
    given = dict(settings["clickhouse"])
    return clickhouse_connect.get_client(dsn=given.pop("url"), **given)


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.05)
    return result


def once_answered(call):
    """While a store is down or being refilled, a call that needs it is refused for now."""

    def answer():
        with suppress(UnavailableError):
            return [call()]

    return wait_until(answer, "the call is answered")[0]


async def eventually(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (result := await condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        await asyncio.sleep(0.05)
    return result
