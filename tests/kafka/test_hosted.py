"""Afterlog on a cluster that someone else runs."""

import asyncio
import os
import re
import shutil
import uuid
from contextlib import AsyncExitStack, asynccontextmanager

import pytest
from aiokafka.admin import AIOKafkaAdminClient, NewPartitions, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.protocol.admin import CreateAclsRequest

from afterlog import AsyncMemory
from afterlog.errors import ConfigurationError, UnavailableError
from afterlog.services.app.worker import running_worker
from afterlog.services.core.fleet_settings import KafkaSettings
from afterlog.services.core.fleet_stores import kafka_access, kafka_layout
from afterlog.services.core.settings import load_settings
from afterlog.services.ingest.kafka_consumer import open_topic
from afterlog.streams.log.kafka import topics
from afterlog.streams.log.kafka.consumer_group import Group, consume
from afterlog.streams.log.port import Record
from tests.fleet.certificates import write_certificate
from tests.fleet.harness import PASSWORD, PATIENCE, eventually, running_servers
from tests.kafka.hosted import HostedKafka, token_server

pytestmark = pytest.mark.fleet

LOGIN = {"username": "mei", "password": PASSWORD}
TOPIC, GROUP, PREFIXED, ALLOW = 2, 3, 4, 3
READ, WRITE, DESCRIBE_CONFIGS = 3, 4, 10


@pytest.fixture(scope="module")
def servers(request):
    servers = running_servers(request.config)
    yield servers
    servers.drop_databases()


@pytest.fixture(scope="module")
def broker(servers, tmp_path_factory):
    if not shutil.which("javac") and not os.environ.get("CI"):
        pytest.skip("the broker's plug-ins need javac")
    broker = HostedKafka(tmp_path_factory.mktemp("hosted"))
    try:
        broker.start()
        yield broker
    finally:
        broker.kill()


@pytest.fixture
def oauth(broker):
    with token_server(broker) as server:
        yield server


@pytest.fixture
def logins(broker, oauth, tmp_path, monkeypatch):
    """By kind, settings that the broker accepts, and a change that it does not."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    aws = {"ACCESS_KEY_ID": "mei", "SECRET_ACCESS_KEY": "made-up-secret"}
    aws |= dict.fromkeys(("CONFIG_FILE", "SHARED_CREDENTIALS_FILE"), os.devnull)
    for name, value in (aws | {"EC2_METADATA_DISABLED": "true"}).items():
        monkeypatch.setenv(f"AWS_{name}", value)
    (tmp_path / "token").write_text(broker.token(3600) + "\n")
    (tmp_path / "another").write_text(broker.token(3600, audience="another"))
    bearer = broker.listener("OAUTH") | {"sasl_mechanism": "OAUTHBEARER"}
    return {
        **{
            name: (broker.listener("SCRAM") | LOGIN | {"sasl_mechanism": name}, {"password": "no"})
            for name in ("SCRAM-SHA-256", "SCRAM-SHA-512")
        },
        "token server": (
            bearer | LOGIN | {"oauth_token_url": oauth.url, "oauth_scope": "kafka"},
            {"password": "no"},
        ),
        "token file": (
            bearer | {"oauth_token_file": tmp_path / "token", "oauth_extensions": {"pool": "p-1"}},
            {"oauth_token_file": tmp_path / "another"},
        ),
        "MSK IAM": (
            broker.listener("IAM") | {"sasl_mechanism": "AWS_MSK_IAM", "aws_region": "eu-west-1"},
            {"aws_region": "us-east-1"},
        ),
        "certificate": (
            broker.listener("MUTUAL") | {"cert_file": broker.certificates / "both.pem"},
            {"cert_file": write_certificate(tmp_path / "stranger") / "both.pem"},
        ),
    }


def new_kafka(given, prefix="test"):
    own = {"prefix": f"{prefix}-{uuid.uuid4().hex}", "partitions": 1, "timeout_seconds": PATIENCE}
    return KafkaSettings(**own | given)


@asynccontextmanager
async def logs_on(kafka):
    async with AsyncExitStack() as stack:
        yield await topics.open_logs(kafka_access(kafka), kafka_layout(kafka), stack)


async def refusal(kafka):
    try:
        async with logs_on(kafka):
            return None
    except ConfigurationError as error:
        return str(error)


@asynccontextmanager
async def operator(broker):
    admin = AIOKafkaAdminClient(bootstrap_servers=broker.address)
    try:
        await admin.start()
        yield admin
    finally:
        await admin.close()


async def round_trip(log):
    value = os.urandom(8)
    (position,) = await log.append([Record(os.urandom(16), value)])
    assert [record.value for record in await log.read(*position, 1)] == [value]
    return value


class Receiver(asyncio.Queue):
    async def assign(self, partitions):
        pass

    async def deliver(self, partition, delivery):
        await self.put(delivery.record.value)


@pytest.mark.parametrize(
    "kind",
    ["SCRAM-SHA-256", "SCRAM-SHA-512", "token server", "token file", "MSK IAM", "certificate"],
)
async def test_each_login_serves_the_log_and_the_workers_group(logins, kind):
    right, wrong = logins[kind]
    kafka, received = new_kafka(right), Receiver()
    async with logs_on(kafka) as logs:
        value = await round_trip(logs.events)
        group = Group(kafka.prefix, logs.events.topic, 30)
        consuming = asyncio.create_task(consume(kafka_access(kafka), group, received))
        try:
            assert await asyncio.wait_for(received.get(), PATIENCE) == value
        finally:
            consuming.cancel()
            await asyncio.wait([consuming])
    with pytest.raises((ConfigurationError, UnavailableError), match=r"kafka\.password"):
        async with logs_on(new_kafka(right | wrong)):
            pass


async def test_work_goes_on_when_the_broker_ends_a_session_with_its_token(logins, oauth):
    oauth.seconds = 3
    async with logs_on(new_kafka(logins["token server"][0])) as logs:

        async def has_outlived_two_tokens():
            await round_trip(logs.events)
            return len(oauth.granted) > 2

        await eventually(has_outlived_two_tokens, "the token has been renewed twice")


async def test_topics_made_beforehand_need_no_right_to_create_or_alter(broker):
    async def allow(kind, operation):
        acl = CreateAclsRequest(kind, kafka.prefix, PREFIXED, "User:limited", "*", operation, ALLOW)
        await admin._send_request(acl)  # aiokafka has no call for it.

    async def says(words):
        return words in (await refusal(kafka) or "nothing")

    login = LOGIN | {"username": "limited", "sasl_mechanism": "SCRAM-SHA-512"}
    kafka = new_kafka(broker.listener("SCRAM") | login)
    async with operator(broker) as admin:
        await allow(TOPIC, READ)
        await allow(TOPIC, WRITE)
        commands = re.findall(r"--create --topic (\S+)(.*)", await refusal(kafka))
        assert [name for name, _ in commands] == [t.name for t in kafka_layout(kafka).topics]
        for name, options in commands:  # With a provider's usual number of partitions.
            configs = dict(re.findall(r"--config (\S+)=(\S+)", options))
            count = 1 if name.endswith(".keys") else 6  # As release 0.1 made that one.
            await admin.create_topics([NewTopic(name, count, 1, topic_configs=configs)])
        await eventually(lambda: says("DescribeConfigs"), "the missing right is named")
        await allow(TOPIC, DESCRIBE_CONFIGS)
        cure = f"--alter --topic {kafka.prefix}.keys --partitions 6"
        await eventually(lambda: says(cure), "the missing partitions are named")
        await admin.create_partitions({f"{kafka.prefix}.keys": NewPartitions(6)})
        await eventually(lambda: says("nothing"), "it starts")
    async with logs_on(kafka) as logs:
        assert [log.partitions for log in logs] == [6, 6, 6, 1]
        for log in logs:
            await round_trip(log)


async def test_topics_that_an_operator_left_out_of_a_new_store_are_created(broker):
    kafka = new_kafka({"servers": broker.address})
    async with operator(broker) as admin:
        await admin.create_topics([kafka_layout(kafka).control.new(1)])
    assert await refusal(kafka) is None


async def test_a_refused_setting_is_left_out_unless_a_promise_rests_on_it(broker):
    kafka = new_kafka({"servers": broker.address}, "strict")
    message = await refusal(kafka)
    assert "at least 21600000" in message and "raise kafka.key_compaction_lag_ms" in message
    async with logs_on(kafka.model_copy(update={"key_compaction_lag_ms": 21_600_000})) as logs:
        await round_trip(logs.events)
        rejected = f"{logs.events.topic}.rejected"
        async with open_topic(kafka_access(kafka), logs.events.topic, "group", rejected):
            pass
    async with operator(broker) as admin:
        found = await topics.configs_of(admin, ConfigResourceType.TOPIC, rejected)
    assert (found["retention.ms"], found["max.message.bytes"]) == ("-1", "1048588")


async def test_a_setting_that_is_not_reported_is_warned_of_if_it_matters(
    broker, monkeypatch, caplog
):
    real, omitted = topics.configs_of, {"unclean.leader.election.enable", "min.insync.replicas"}

    async def configs_of(*arguments):
        return {k: v for k, v in (await real(*arguments)).items() if k not in omitted}

    monkeypatch.setattr(topics, "configs_of", configs_of)
    kafka = new_kafka({"servers": broker.address})
    assert await refusal(kafka) is None and "does not report" not in caplog.text
    omitted.add("retention.ms")
    assert await refusal(kafka) is None and "does not report retention.ms" in caplog.text


async def test_a_rebuild_reads_segments_that_have_left_the_local_disk(servers, broker):
    settings = servers.new_store(servers=broker.address, partitions=1, local_retention_ms=1)
    settings |= {"embedder": "none", "reader": "none"}
    loaded = load_settings(**settings)
    events = kafka_layout(loaded.kafka).events
    texts = [f"My order ORD-70000{number} is late" for number in range(6)]

    async def is_only_remote():
        local = (broker.folder / "data" / f"{events.name}-0").glob("*.log")
        return min(int(segment.stem) for segment in local) >= end

    async with running_worker(loaded, vectors=False) as runtime, AsyncMemory(**settings) as memory:
        async with operator(broker) as admin:
            configs = events.configs | {"segment.ms": "100"}
            await admin.alter_configs(
                [ConfigResource(ConfigResourceType.TOPIC, events.name, configs)]
            )
        for text in texts:
            await memory.add(text, user="mei")
            await asyncio.sleep(0.06)
        (end,) = await runtime.ends()
        await eventually(is_only_remote, "every record has left the local disk")
        assert list(broker.remote.glob(f"*/{events.name}-0-*/*.log"))

        assert (await memory.rebuild()).records >= end
        assert [each.content for each in await memory.history(user="mei", record=False)] == texts
        assert (await memory.audit.verify()).ok
