"""What is refused at the start, and that the cure is named."""

import logging

import pytest
import redis
from aiokafka.admin import NewPartitions
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from afterlog import AsyncMemory, Memory
from afterlog.errors import ConfigurationError, UnavailableError
from afterlog.services.core.fleet_stores import kafka_layout
from afterlog.services.core.settings import load_settings
from deploy.local.server import HOST, free_port
from tests.fleet.harness import eventually

pytestmark = pytest.mark.fleet


async def refusal(settings):
    try:
        async with AsyncMemory(**settings):
            return None
    except ConfigurationError as error:
        return str(error)


@pytest.mark.parametrize(
    ("topic", "name", "value", "cure"),
    [
        ("events", "retention.ms", "604800000", "-1"),
        ("events", "retention.bytes", "1000000000", "-1"),
        ("events", "cleanup.policy", "compact", "delete"),
        ("events", "unclean.leader.election.enable", "true", "false"),
        ("events", "max.message.bytes", "100000", "1000000"),
        ("control", "retention.ms", "604800000", "-1"),
        ("keys", "cleanup.policy", "compact,delete", "compact"),
        ("keys", "segment.ms", "604800000", "3600000"),
    ],
)
async def test_a_topic_that_would_lose_history(servers, settings, topic, name, value, cure):
    async def configure(changes):
        resource = ConfigResource(ConfigResourceType.TOPIC, wanted.name, wanted.configs | changes)
        async with servers.kafka_admin() as admin:
            await admin.alter_configs([resource])

    wanted = getattr(kafka_layout(load_settings(**settings).kafka), topic)
    assert await refusal(settings) is None
    await configure({name: value})
    message = await eventually(lambda: refusal(settings), "it is refused")
    assert f"{name} is {value}" in message
    assert message.endswith(f"--entity-name {wanted.name} --add-config {name}={cure}")


async def test_added_partitions(servers, settings):
    assert await refusal(settings) is None
    settings["kafka"]["partitions"] = 5  # The setting is only for a new store.
    assert await refusal(settings) is None
    async with servers.kafka_admin() as admin:
        await admin.create_partitions({f"{settings['kafka']['prefix']}.events": NewPartitions(5)})
    message = await eventually(lambda: refusal(settings), "it is refused")
    assert "created with 2 partitions" in message and "afterlog restore" in message


@pytest.mark.parametrize("name", ["keys", "erasures"])
async def test_a_deleted_topic_is_not_replaced_by_an_empty_one(servers, settings, name):
    assert await refusal(settings) is None
    async with servers.kafka_admin() as admin:
        await admin.delete_topics([topic := f"{settings['kafka']['prefix']}.{name}"])

        async def is_gone():
            return topic not in await admin.list_topics()

        await eventually(is_gone, "the topic is gone")
    assert f"{topic} is missing" in await refusal(settings)


async def test_more_replicas_than_brokers(servers):
    assert "would not create the topic" in await refusal(servers.new_store(replicas=3))


async def test_a_missing_or_wrong_master_key(settings):
    assert await refusal(settings) is None
    del settings["master_key_file"]
    assert "AFTERLOG_MASTER_KEY" in await refusal(settings)
    assert "Wrong master key" in await refusal(settings | {"master_key": "ab" * 32})


async def test_another_stores_database(servers, settings):
    assert await refusal(settings) is None
    other = servers.new_store() | {"clickhouse": settings["clickhouse"]}
    assert "another store" in await refusal(other)


async def test_redis_that_evicts_is_refused_and_one_that_saves_is_warned_of(
    servers, settings, caplog
):
    with redis.from_url(servers.redis.address) as client:
        try:
            client.config_set("maxmemory-policy", "allkeys-lru")
            assert "volatile-lru or noeviction" in await refusal(settings)
            client.config_set("maxmemory-policy", "volatile-lru", "save", "3600 1")
            with caplog.at_level(logging.WARNING, "afterlog"):
                assert await refusal(settings) is None
            assert "Redis saves to disk" in caplog.text
        finally:
            client.config_set("maxmemory-policy", "noeviction", "save", "")


@pytest.mark.parametrize(
    ("name", "scheme"), [("Kafka", ""), ("Redis", "redis://"), ("ClickHouse", "http://")]
)
def test_a_server_that_is_not_there_is_named(settings, name, scheme):
    with pytest.raises(UnavailableError, match=name):
        Memory(**settings | {name.lower(): f"{scheme}{HOST}:{free_port()}"})
