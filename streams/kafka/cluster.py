"""Opens a store's topics: creates those of a new store, and checks them all."""

import asyncio
from contextlib import AsyncExitStack
from typing import NamedTuple

from aiokafka import errors
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from afterlog.streams.errors import ConfigurationError, UnavailableError
from afterlog.streams.kafka.access import Access
from afterlog.streams.kafka.log import KafkaLog
from afterlog.streams.kafka.reader import Reader
from afterlog.streams.kafka.topics import Layout, Topic
from afterlog.streams.kafka.writer import Writer

_USUAL_REPLICAS = 3
_RETRY_SECONDS = 0.05


class Logs(NamedTuple):
    events: KafkaLog
    keys: KafkaLog
    control: KafkaLog


async def open_logs(access: Access, layout: Layout, stack: AsyncExitStack) -> Logs:
    partitions = await _prepare_topics(access, layout)
    writer, reader = Writer(access), Reader(access, list(partitions))
    stack.push_async_callback(writer.close)
    stack.push_async_callback(reader.close)
    await reader.start()
    return Logs(*(KafkaLog(name, count, writer, reader) for name, count in partitions.items()))


async def _prepare_topics(access: Access, layout: Layout) -> dict[str, int]:
    """Gives the number of partitions that each has."""
    admin = AIOKafkaAdminClient(**access.client_options())
    try:
        await _connect(access, admin)
        async with access.attempt():
            await _create_missing(admin, layout)
            return {topic.name: await _check(admin, topic) for topic in layout.topics}
    finally:
        await admin.close()


async def _connect(access: Access, admin: AIOKafkaAdminClient) -> None:
    try:
        async with access.attempt():
            await admin.start()
    except UnavailableError as error:
        # aiokafka reports a refused password or certificate as a broker that it cannot reach.
        raise UnavailableError(
            f"{error} Check that it runs, and kafka.servers, kafka.tls, kafka.username and "
            "kafka.password."
        ) from None


async def _create_missing(admin: AIOKafkaAdminClient, layout: Layout) -> None:
    # Asking for a topic by name would make some clusters create it, with their own defaults.
    present = await admin.list_topics()
    missing = [topic for topic in layout.topics if topic.name not in present]
    if missing and layout.control not in missing:
        raise ConfigurationError(
            f"The Kafka topic {missing[0].name} is missing, though {layout.control.name} exists. "
            "Restore the store from a backup, or start a new one under another kafka.prefix."
        )
    for topic in missing:
        brokers = len((await admin.describe_cluster())["brokers"])
        await _create(admin, topic, layout.replicas or min(brokers, _USUAL_REPLICAS))


async def _create(admin: AIOKafkaAdminClient, topic: Topic, replicas: int) -> None:
    configs = topic.configs | {"min.insync.replicas": str(min(replicas, 2))}
    new = NewTopic(topic.name, topic.partitions, replicas, topic_configs=configs)
    ((_, code, reason),) = (await admin.create_topics([new])).topic_errors
    if code not in (errors.NoError.errno, errors.TopicAlreadyExistsError.errno):
        raise ConfigurationError(f"Kafka would not create the topic {topic.name}: {reason}")
    while topic.name not in await admin.list_topics():  # noqa: ASYNC110 (no event to wait for)
        await asyncio.sleep(_RETRY_SECONDS)


async def _check(admin: AIOKafkaAdminClient, topic: Topic) -> int:
    while True:
        try:
            partitions, replicas, configs = await _describe(admin, topic.name)
            break
        except errors.UnknownTopicOrPartitionError:
            await asyncio.sleep(_RETRY_SECONDS)  # This broker has yet to hear of it.
    topic.check(configs, replicas)
    return partitions


async def _describe(admin: AIOKafkaAdminClient, name: str) -> tuple[int, int, dict[str, str]]:
    (described,) = await admin.describe_topics([name])
    (response,) = await admin.describe_configs([ConfigResource(ConfigResourceType.TOPIC, name)])
    ((code, *_, entries),) = response.resources
    if code := code or described["error_code"]:
        raise errors.for_code(code)
    partitions = described["partitions"]
    return len(partitions), len(partitions[0]["replicas"]), {e[0]: e[1] for e in entries}
