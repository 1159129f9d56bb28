"""A store's three topics: how each must be set, and how they are created, checked and opened."""

import asyncio
import logging
from collections.abc import Iterator, Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import NamedTuple

from aiokafka import errors
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from tenacity import retry, retry_if_exception_type, wait_fixed

from afterlog.errors import ConfigurationError, UnavailableError
from afterlog.streams.log.kafka.connection import Access
from afterlog.streams.log.kafka.log import KafkaLog, Reader, Writer

logger = logging.getLogger("afterlog")

_RECORD_BYTES = 1_000_000
"""The largest record, with Kafka's own framing."""
_USUAL_REPLICAS = 3
_RETRY_SECONDS = 0.05
_COMMON = {
    "retention.ms": "-1",
    "retention.bytes": "-1",
    "unclean.leader.election.enable": "false",
    # Ciphertext does not compress, and another program's codec must not stop the readers.
    "compression.type": "uncompressed",
}


class Topic(NamedTuple):
    name: str
    partitions: int
    configs: dict[str, str]

    @property
    def compacted(self) -> bool:
        return self.configs["cleanup.policy"] == "compact"

    def check(self, found: Mapping[str, str], replicas: int) -> None:
        """Refuses settings under which Kafka would lose history, or keep destroyed keys."""
        if faults := list(self._faults(found)):
            reasons = "; ".join(f"{name} is {found[name]}, {harm}" for name, _, harm in faults)
            cure = self._cure(",".join(f"{name}={value}" for name, value, _ in faults))
            raise ConfigurationError(f"The Kafka topic {self.name} is not safe: {reasons}. {cure}")
        if replicas > 1 and int(found["min.insync.replicas"]) < 2:
            logger.warning(
                "The Kafka topic %s may acknowledge a write that only one broker has. %s",
                self.name,
                self._cure("min.insync.replicas=2"),
            )

    def _faults(self, found: Mapping[str, str]) -> Iterator[tuple[str, object, str]]:
        """Each wrong setting, its right value, and the harm."""
        exact = {"unclean.leader.election.enable": "which may drop acknowledged records"}
        if self.compacted:
            exact["cleanup.policy"] = "but only compaction keeps living keys and drops the others"
            for name in ("segment.ms", "max.compaction.lag.ms"):
                if int(found[name]) > int(self.configs[name]):
                    yield name, self.configs[name], "so destroyed keys outlast their settings"
        else:
            exact["cleanup.policy"] = "which keeps only the last record of each key"
            exact["retention.ms"] = exact["retention.bytes"] = "which deletes old records"
        for name, harm in exact.items():
            if found[name] != self.configs[name]:
                yield name, self.configs[name], harm
        if int(found["max.message.bytes"]) < _RECORD_BYTES:
            yield "max.message.bytes", _RECORD_BYTES, "too little for the largest record"

    def _cure(self, changes: str) -> str:
        return (
            "Mend it with: kafka-configs.sh --bootstrap-server HOST:PORT --alter "
            f"--entity-type topics --entity-name {self.name} --add-config {changes}"
        )


@dataclass(frozen=True, slots=True)
class Layout:
    prefix: str
    partitions: int
    replicas: int | None
    """None for three, or as many as there are brokers."""
    key_segment_ms: int
    key_compaction_lag_ms: int

    @property
    def events(self) -> Topic:
        return Topic(
            f"{self.prefix}.events", self.partitions, _COMMON | {"cleanup.policy": "delete"}
        )

    @property
    def control(self) -> Topic:
        return self.events._replace(name=f"{self.prefix}.control", partitions=1)

    @property
    def keys(self) -> Topic:
        compaction = {
            "cleanup.policy": "compact",
            "segment.ms": str(self.key_segment_ms),
            "max.compaction.lag.ms": str(self.key_compaction_lag_ms),
        }
        return Topic(f"{self.prefix}.keys", 1, _COMMON | compaction)

    @property
    def topics(self) -> list[Topic]:
        """In the order of their creation. Once the last exists, the others must too."""
        return [self.events, self.keys, self.control]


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
    partitions, replicas, configs = await _describe(admin, topic.name)
    topic.check(configs, replicas)
    return partitions


# A broker may have yet to hear of a new topic.
@retry(
    retry=retry_if_exception_type(errors.UnknownTopicOrPartitionError),
    wait=wait_fixed(_RETRY_SECONDS),
)
async def _describe(admin: AIOKafkaAdminClient, name: str) -> tuple[int, int, dict[str, str]]:
    (described,) = await admin.describe_topics([name])
    (response,) = await admin.describe_configs([ConfigResource(ConfigResourceType.TOPIC, name)])
    ((code, *_, entries),) = response.resources
    if code := code or described["error_code"]:
        raise errors.for_code(code)
    partitions = described["partitions"]
    return len(partitions), len(partitions[0]["replicas"]), {e[0]: e[1] for e in entries}
