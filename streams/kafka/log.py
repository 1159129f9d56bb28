"""The log port on a Kafka topic."""

import time
from collections.abc import Sequence

from aiokafka import TopicPartition

from afterlog.streams.kafka.reader import Reader
from afterlog.streams.kafka.writer import Writer
from afterlog.streams.log import Position, Record, Stored

_LONGEST_POLL = 1.0


class KafkaLog:
    def __init__(self, topic: str, partitions: int, writer: Writer, reader: Reader) -> None:
        self.topic = topic
        self.partitions = partitions
        self._writer = writer
        self._reader = reader

    async def append(self, records: Sequence[Record]) -> list[Position]:
        return await self._writer.append(self.topic, self.partitions, records)

    async def read(self, partition: int, start: int, limit: int) -> list[Stored]:
        return await self._reader.read(TopicPartition(self.topic, partition), start, limit)

    async def end(self, partition: int) -> int:
        return await self._reader.end(TopicPartition(self.topic, partition))

    async def wait(self, partition: int, offset: int, timeout: float) -> bool:
        place, deadline = TopicPartition(self.topic, partition), time.monotonic() + timeout
        while (end := await self.end(partition)) <= offset:
            if (left := deadline - time.monotonic()) <= 0:
                return False
            await self._reader.poll(place, end, min(left, _LONGEST_POLL))
        return True
