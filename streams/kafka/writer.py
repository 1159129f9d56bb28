"""Appends to Kafka, and answers once every in-sync replica has the records."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError

from afterlog.streams.kafka.access import Access
from afterlog.streams.log import Position, Record, partition_of

_BATCH_BYTES = 256 * 1024


class Writer:
    def __init__(self, access: Access) -> None:
        self._access = access
        self._producer: AIOKafkaProducer | None = None
        self._starting = asyncio.Lock()

    async def append(
        self, topic: str, partitions: int, records: Sequence[Record]
    ) -> list[Position]:
        """After a time-out the producer goes on trying, in order, so the records may yet arrive."""
        async with self._access.attempt():
            producer = await self._started()
            try:
                return await _send(producer, topic, partitions, records)
            except KafkaError:
                # A batch that was given up leaves a gap in the producer's sequence numbers, and
                # brokers refuse all that follows it.
                if producer is self._producer:
                    await self.close()
                raise

    async def close(self) -> None:
        producer, self._producer = self._producer, None
        if producer:
            await _abandon(producer)

    async def _started(self) -> AIOKafkaProducer:
        async with self._starting:
            if self._producer is None:
                producer = AIOKafkaProducer(
                    **self._access.client_options(),
                    enable_idempotence=True,
                    acks="all",
                    max_batch_size=_BATCH_BYTES,
                )
                try:
                    await producer.start()
                except BaseException:
                    await _abandon(producer)
                    raise
                self._producer = producer
            return self._producer


async def _send(
    producer: AIOKafkaProducer, topic: str, partitions: int, records: Sequence[Record]
) -> list[Position]:
    deliveries = [
        await producer.send(topic, value, key, partition_of(key, partitions))
        for key, value in records
    ]
    return [Position(sent.partition, sent.offset) for sent in await asyncio.gather(*deliveries)]


async def _abandon(producer: AIOKafkaProducer) -> None:
    """`stop` alone would wait for ever on a broker that is down. Nothing left is acknowledged."""
    with suppress(KafkaError, TimeoutError):
        async with asyncio.timeout(1):
            await producer._sender.close()
    producer._message_accumulator.fail_all(KafkaError("The producer was closed."))
    with suppress(KafkaError):
        await producer.stop()
