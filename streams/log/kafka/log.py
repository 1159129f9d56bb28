"""The log port on a Kafka topic."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, ConsumerRecord, TopicPartition, errors
from aiokafka.errors import KafkaError

from afterlog.errors import ConfigurationError, CorruptDataError, UnavailableError
from afterlog.streams.concurrency import Batcher
from afterlog.streams.log.kafka.connection import SLOW_SECONDS, Cluster
from afterlog.streams.log.port import Position, Record, Stored, partition_of

_BATCH_BYTES = 256 * 1024
_LONGEST_POLL = 1.0
_DIAGNOSIS_SECONDS = 2
"""To tell, after a read has timed out, an outage from a broker that holds records back."""
_FEW_RECORDS = 4
_CURSORS_PER_TOPIC = 8


class _Use(NamedTuple):
    """What a consumer is for. It has one position, and its requests are answered in turn."""

    fetch_bytes: int
    """A broker gives the first batch whole, whatever the size."""
    metadata_seconds: int = 300


_SCANNING, _LOOKING_UP, _WAITING = _Use(1024 * 1024), _Use(16 * 1024), _Use(1)
# A leader that was replaced without hearing of it goes on giving the end that it last knew.
_MEASURING = _Use(1, metadata_seconds=2)


class _Cursor:
    """A consumer in no group. It is paused between reads, so that it fetches nothing ahead."""

    def __init__(self, cluster: Cluster, use: _Use, places: list[TopicPartition]) -> None:
        self._cluster = cluster
        self._consumer = AIOKafkaConsumer(
            **cluster.client_options(),
            auto_offset_reset="none",
            max_partition_fetch_bytes=use.fetch_bytes,
            fetch_max_wait_ms=int(min(_LONGEST_POLL, cluster.access.timeout / 2) * 1000),
            metadata_max_age_ms=use.metadata_seconds * 1000,
            consumer_timeout_ms=10_000,  # How often it wakes when it has nothing to do.
        )
        self._pauses = use is not _WAITING
        self._next: tuple[TopicPartition, int] | None = None
        self._turn = asyncio.Lock()
        self._starting = asyncio.create_task(self._start(places))
        self._starting.add_done_callback(lambda _: self.has_failed)  # Nobody may be waiting.

    @property
    def has_failed(self) -> bool:
        starting = self._starting
        return starting.done() and (starting.cancelled() or starting.exception() is not None)

    def close(self) -> None:
        self._starting.cancel()
        self._cluster.stop(self._consumer.stop)

    async def started(self) -> AIOKafkaConsumer:
        await asyncio.shield(self._starting)
        return self._consumer

    async def read(self, place: TopicPartition, start: int, limit: int, end: int) -> list[Stored]:
        """Waits for a record, unless compaction has left none before `end`.

        An empty answer is no sign of the end. A broker gives one when it throttles, when tiered
        storage is slow, and when it has only just become the leader.
        """
        consumer = await self.started()
        async with self._turn:
            if place not in consumer.assignment():
                consumer.assign([place])
            if self._next != (place, start):
                consumer.seek(place, start)
            self._next, position = None, start  # After a failure, its position is in doubt.
            found: dict[TopicPartition, list[ConsumerRecord]] = {}
            consumer.resume(place)
            try:
                while not found and position < end:
                    found = await consumer.getmany(timeout_ms=1000, max_records=limit)
                    position = await consumer.position(place)
            finally:
                if self._pauses:
                    consumer.pause(place)
            self._next = place, position
        return [stored(each.offset, each.key, each.value) for each in found.get(place, ())]

    async def _start(self, places: list[TopicPartition]) -> None:
        await self._consumer.start()
        self._consumer.assign(places)  # Otherwise it would follow every topic of the cluster.
        self._consumer.pause(*places)
        for place in places:
            self._consumer.seek(place, 0)


class Reader:
    def __init__(self, cluster: Cluster, topics: list[str]) -> None:
        self._cluster = cluster
        self._access = cluster.access
        self._topics = [TopicPartition(topic, 0) for topic in topics]
        self._cursors: dict[tuple[_Use, TopicPartition], _Cursor] = {}
        self._ends = Batcher(self._ends_of)
        self._reached: dict[TopicPartition, int] = {}
        """The latest end that is known, so that a read before it need not ask."""
        cluster.on_loss.append(lambda _: self.close())  # New consumers know only living brokers.

    def close(self) -> None:
        while self._cursors:
            self._cursors.popitem()[1].close()

    async def end(self, place: TopicPartition) -> int:
        return (await self.ends([place]))[0]

    async def ends(self, places: list[TopicPartition]) -> list[int]:
        async with self._access.attempt():
            ends = await self._cluster.persist(partial(self._shared_ends, places))
        self._reached |= ends
        return [ends[place] for place in places]

    async def read(self, place: TopicPartition, start: int, limit: int) -> list[Stored]:
        end = self._reached.get(place, 0)
        if start >= end and start >= (end := await self.end(place)):
            return []
        use = _LOOKING_UP if limit <= _FEW_RECORDS else _SCANNING
        shared = TopicPartition(place.topic, place.partition % _CURSORS_PER_TOPIC)
        async with self._access.attempt(longer=_DIAGNOSIS_SECONDS):
            try:
                async with asyncio.timeout(self._access.timeout):
                    return await self._cluster.persist(
                        lambda: self._cursor(use, shared).read(place, start, limit, end)
                    )
            except errors.OffsetOutOfRangeError:
                self._reached.pop(place, None)
                if start >= (first := await self._cluster.persist(partial(self._first, place))):
                    raise  # That broker no longer leads the partition, and does not know it.
                raise ConfigurationError(
                    f"Kafka has deleted the records before offset {first} of {place.topic}, "
                    f"partition {place.partition}. Afterlog needs its whole log: restore it from "
                    "a backup."
                ) from None
            except errors.CorruptRecordException:
                raise CorruptDataError(
                    f"Kafka's copy of {place.topic}, partition {place.partition}, is damaged at or "
                    f"after offset {start}. Make another replica its leader."
                ) from None
            except TimeoutError:
                await self.end(place)  # If this fails too, it is an outage.
                raise UnavailableError(
                    f"Kafka answers, but held back the records of {place.topic} for "
                    f"{self._access.timeout:.0f} s. Either Afterlog is over its quota "
                    "(consumer_byte_rate), or tiered storage is slow (remote.fetch.max.wait.ms)."
                ) from None

    async def poll(self, place: TopicPartition, offset: int, seconds: float) -> None:
        """Returns when the record at `offset` arrives, or the time is up."""
        async with self._access.attempt(longer=seconds):
            with suppress(TimeoutError, errors.OffsetOutOfRangeError):
                async with asyncio.timeout(seconds):
                    await self._cluster.persist(
                        lambda: self._cursor(_WAITING, place).read(place, offset, 1, offset + 1),
                        expected=seconds,
                    )

    async def _shared_ends(self, places: list[TopicPartition]) -> dict[TopicPartition, int]:
        """One request to each broker serves all the partitions that are asked about at once."""
        with suppress(TimeoutError):
            async with asyncio.timeout(SLOW_SECONDS):
                return await self._ends.submit(places)
        return await self._ends_of([places])  # Another caller's partition may have no leader.

    async def _ends_of(self, asked: list[list[TopicPartition]]) -> dict[TopicPartition, int]:
        consumer = await self._cursor(_MEASURING, *self._topics).started()
        ends: dict[TopicPartition, int] = await consumer.end_offsets(set().union(*asked))
        return ends

    async def _first(self, place: TopicPartition) -> int:
        consumer = await self._cursor(_MEASURING, *self._topics).started()
        return int((await consumer.beginning_offsets([place]))[place])

    def _cursor(self, use: _Use, *places: TopicPartition) -> _Cursor:
        cursor = self._cursors.get((use, places[0]))
        if cursor is None or cursor.has_failed:
            if cursor:
                cursor.close()
            cursor = self._cursors[use, places[0]] = _Cursor(self._cluster, use, list(places))
        return cursor


def stored(offset: int, key: bytes | None, value: bytes | None) -> Stored:
    """Another program's record may lack a key or a value."""
    return Stored(offset, key or b"", value or b"")


class Writer:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._producer: AIOKafkaProducer | None = None
        self._starting = asyncio.Lock()
        cluster.on_loss.append(self._leave)

    async def append(
        self, topic: str, partitions: int, records: Sequence[Record]
    ) -> list[Position]:
        """After a time-out the producer goes on trying, in order, so the records may yet arrive."""
        async with self._cluster.access.attempt():
            producer = self._producer or await self._cluster.persist(self._started)
            try:
                with self._cluster.watching():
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
            await self._abandon(producer)

    async def _started(self) -> AIOKafkaProducer:
        async with self._starting:
            if self._producer is None:
                producer = AIOKafkaProducer(
                    **self._cluster.client_options(),
                    enable_idempotence=True,
                    acks="all",
                    max_batch_size=_BATCH_BYTES,
                )
                try:
                    await producer.start()
                except BaseException:
                    self._cluster.stop(producer.stop)
                    raise
                self._producer = producer
            return self._producer

    def _leave(self, lost: set[int]) -> None:
        """Has the producer send what those brokers never answered to their successors.

        No public call drops one broker. A new producer would not do: only this one's sequence
        numbers let the successor tell a record that it already has.
        """
        if self._producer:
            client = self._producer.client
            if client.cluster._brokers.keys() - lost:  # It needs one, to learn of the others.
                for broker in lost:
                    client.cluster._brokers.pop(broker, None)
            for (broker, _), connection in client._conns.items():
                if broker in lost:
                    connection.close()
            client.force_metadata_update()

    async def _abandon(self, producer: AIOKafkaProducer) -> None:
        """Nothing left is acknowledged.

        No public call drops what is unsent: `stop` waits for ever on a broker that is down, and if
        it is cancelled, the sender lives on and may deliver records after a new producer's.
        """
        with suppress(KafkaError, TimeoutError):
            async with asyncio.timeout(1):
                await producer._sender.close()
        producer._message_accumulator.fail_all(KafkaError("The producer was closed."))
        self._cluster.stop(producer.stop)


async def _send(
    producer: AIOKafkaProducer, topic: str, partitions: int, records: Sequence[Record]
) -> list[Position]:
    deliveries = [
        await producer.send(topic, value, key, partition_of(key, partitions))
        for key, value in records
    ]
    return [Position(sent.partition, sent.offset) for sent in await asyncio.gather(*deliveries)]


class KafkaLog:
    def __init__(self, topic: str, partitions: int, writer: Writer, reader: Reader) -> None:
        self.topic = topic
        self.partitions = partitions
        self._places = [TopicPartition(topic, number) for number in range(partitions)]
        self._writer = writer
        self._reader = reader

    @property
    def first(self) -> "KafkaLog":
        """Its first partition alone."""
        return KafkaLog(self.topic, 1, self._writer, self._reader)

    async def append(self, records: Sequence[Record]) -> list[Position]:
        return await self._writer.append(self.topic, self.partitions, records)

    async def read(self, partition: int, start: int, limit: int) -> list[Stored]:
        return await self._reader.read(TopicPartition(self.topic, partition), start, limit)

    async def end(self, partition: int) -> int:
        return await self._reader.end(TopicPartition(self.topic, partition))

    async def ends(self) -> list[int]:
        """Of every partition."""
        return await self._reader.ends(self._places)

    async def wait(self, partition: int, offset: int, timeout: float) -> bool:
        place, deadline = TopicPartition(self.topic, partition), time.monotonic() + timeout
        while (end := await self.end(partition)) <= offset:
            if (left := deadline - time.monotonic()) <= 0:
                return False
            await self._reader.poll(place, end, min(left, _LONGEST_POLL))
        return True
