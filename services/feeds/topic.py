"""A team's own Kafka topic, and the one beside it that keeps the records that were rejected."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition, errors
from aiokafka.admin import AIOKafkaAdminClient, NewTopic

from afterlog.services.feeds.records import Record
from afterlog.streams.errors import ConfigurationError, NotFoundError
from afterlog.streams.kafka.access import Access

logger = logging.getLogger("afterlog.consume")

_POLL_MS = 500
_POLL_RECORDS = 1000
# More than a broker takes by default, so that a record that only just fitted has room for a reason.
_LARGEST_RECORD = 32 * 2**20


class Topic:
    def __init__(
        self, access: Access, consumer: AIOKafkaConsumer, producer: AIOKafkaProducer, rejected: str
    ) -> None:
        self._access = access
        self._consumer = consumer
        self._producer = producer
        self._rejected = rejected
        self._taken: dict[TopicPartition, Sequence[Record]] = {}
        self._is_ahead = False
        """The consumer may have moved past records that were neither stored nor set aside."""

    async def poll(self) -> list[Record]:
        """Unless the last records were committed, it starts again from the group's offsets."""
        if self._is_ahead:
            await self._rewind()
        # Before the call, which can advance one partition and then fail on another.
        self._is_ahead = True
        async with self._access.attempt(longer=_POLL_MS / 1000):
            self._taken = await self._consumer.getmany(
                timeout_ms=_POLL_MS, max_records=_POLL_RECORDS
            )
        self._is_ahead = bool(self._taken)
        return [record for records in self._taken.values() for record in records]

    async def commit(self) -> None:
        offsets = {partition: records[-1].offset + 1 for partition, records in self._taken.items()}
        async with self._access.attempt():
            # After a rebalance, the partition's new owner reads these records again.
            with suppress(errors.CommitFailedError, errors.IllegalStateError):
                await self._consumer.commit(offsets)
        self._is_ahead = False

    async def _rewind(self) -> None:
        async with self._access.attempt():
            for partition in self._consumer.assignment():
                offset = await self._consumer.committed(partition)
                if offset is None:
                    offset = (await self._consumer.beginning_offsets([partition]))[partition]
                if partition in self._consumer.assignment():  # It may have moved meanwhile.
                    self._consumer.seek(partition, offset)

    async def is_caught_up(self) -> bool:
        async with self._access.attempt():
            ends = await self._consumer.end_offsets(list(self._consumer.assignment()))
            return all([await self._consumer.position(p) >= end for p, end in ends.items()])

    async def set_aside(self, rejected: Sequence[tuple[Record, str]]) -> None:
        """Returns once the copies are durable. A reason may quote a value, so it is not logged."""
        async with self._access.attempt():
            await asyncio.gather(*[await self._copy(*each) for each in rejected])
        for record, _ in rejected:
            logger.warning("Rejected %s. It is in %s, with why.", _place(record), self._rejected)

    async def _copy(self, record: Record, reason: str) -> "asyncio.Future[object]":
        notes = {"afterlog-reason": reason, "afterlog-origin": _place(record)}
        headers = [(name, value) for name, value in record.headers if name not in notes]
        headers += [(name, text.encode(errors="replace")) for name, text in notes.items()]
        sent: asyncio.Future[object] = await self._producer.send(
            self._rejected, record.value, record.key, headers=headers
        )
        return sent


@asynccontextmanager
async def open_topic(access: Access, name: str, group: str, rejected: str) -> AsyncIterator[Topic]:
    if rejected == name:
        raise ConfigurationError("--rejected must name another topic than the one that is read.")
    options = access.client_options()
    async with AsyncExitStack() as stack:
        await _prepare(access, name, rejected)
        consumer = AIOKafkaConsumer(
            name,
            group_id=group,
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            isolation_level="read_committed",
            **options,
        )
        producer = AIOKafkaProducer(acks="all", max_request_size=_LARGEST_RECORD, **options)
        for client in (producer, consumer):
            stack.push_async_callback(client.stop)
            async with access.attempt(longer=60):  # A member that crashed holds up the group.
                await client.start()
        yield Topic(access, consumer, producer, rejected)


async def _prepare(access: Access, name: str, rejected: str) -> None:
    admin = AIOKafkaAdminClient(**access.client_options())
    try:
        async with access.attempt():
            await admin.start()
            present = await admin.list_topics()
            if name not in present:
                raise NotFoundError(f"Kafka has no topic {name} that this user may see.")
            if rejected not in present:
                await _create_like(admin, name, rejected)
    finally:
        await admin.close()


async def _create_like(admin: AIOKafkaAdminClient, model: str, name: str) -> None:
    (described,) = await admin.describe_topics([model])
    replicas = len(described["partitions"][0]["replicas"])
    configs = {"retention.ms": "-1", "max.message.bytes": str(_LARGEST_RECORD)}
    created = await admin.create_topics([NewTopic(name, 1, replicas, topic_configs=configs)])
    ((_, code, reason),) = created.topic_errors
    if code not in (errors.NoError.errno, errors.TopicAlreadyExistsError.errno):
        raise ConfigurationError(
            f"Kafka would not create {name}, the topic for rejected records ({reason}). Create it, "
            "or name another with --rejected."
        )


def _place(record: Record) -> str:
    return f"{record.topic}/{record.partition}/{record.offset}"
