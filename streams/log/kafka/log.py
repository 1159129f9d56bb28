"""The log port on a Kafka topic."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Hashable, Sequence
from contextlib import suppress
from functools import partial
from itertools import count
from typing import Any

from aiokafka import AIOKafkaClient, AIOKafkaProducer, TopicPartition, errors
from aiokafka.errors import KafkaError
from aiokafka.protocol.fetch import FetchRequest
from aiokafka.protocol.offset import OffsetRequest, OffsetResetStrategy
from aiokafka.record import MemoryRecords

from afterlog.errors import AfterlogError, ConfigurationError, CorruptDataError, UnavailableError
from afterlog.streams.concurrency import Batcher
from afterlog.streams.log.kafka.connection import Access
from afterlog.streams.log.port import Position, Record, Stored, partition_of

_READ_BYTES = 1024 * 1024
_BYTES_PER_RECORD = 16 * 1024
_BATCH_BYTES = 256 * 1024
_RETRY_SECONDS = 0.1
_LONGEST_POLL = 1.0
_UNCOMMITTED = 0  # Afterlog uses no transactions.
_NOT_A_REPLICA = -1

Send = Callable[[int], Awaitable[Any]]
"""Given a broker's id, sends it a request and gives the response."""


class Reader:
    """Reads at any offset with one request, through the client that a consumer is built on.

    aiokafka does not document these requests, but its consumer does not serve. That has one
    position and fetches ahead, so each seek would queue behind its last long poll. Its
    `end_offsets`, which every read would need, takes more CPU and waits for any metadata refresh.

    A broker answers a connection's requests in turn, so each kind has a connection, or lane.
    """

    def __init__(self, access: Access, topics: list[str]) -> None:
        self._access = access
        self._topics = topics
        self._client = AIOKafkaClient(**access.client_options())
        self._lanes = count()
        self._idle_lanes: list[int] = []
        self._polling: set[asyncio.Task[AfterlogError | None]] = set()
        self._offsets: dict[tuple[int, int], Batcher[TopicPartition, Any]] = {}
        """By broker and end. One request serves all the partitions that are asked about at once."""

    async def start(self) -> None:
        async with self._access.attempt():
            await self._client.bootstrap()
            await self._client.set_topics(self._topics)

    async def close(self) -> None:
        for polling in self._polling:
            polling.cancel()
        await self._client.close()

    async def end(self, place: TopicPartition) -> int:
        return await self._offset(place, OffsetResetStrategy.LATEST)

    async def read(self, place: TopicPartition, start: int, limit: int) -> list[Stored]:
        size = min(limit * _BYTES_PER_RECORD, _READ_BYTES)
        while True:
            async with self._access.attempt():
                answer = await self._ask(place, self._sender(_fetch(place, start, size), "read"))
            if answer[1] == errors.OffsetOutOfRangeError.errno:
                return await self._beyond_either_end(place, start)
            records, reached = _unpack(place, answer[-1], start, limit)
            if records or reached <= start:
                return records
            start = reached  # Compaction has emptied these batches.

    async def poll(self, place: TopicPartition, offset: int, seconds: float) -> None:
        """Returns when the record at `offset` arrives, or the time is up."""
        # The broker holds the request even if the caller gives up, so it keeps its lane till then.
        polling = asyncio.create_task(self._poll(place, offset, seconds))
        self._polling.add(polling)
        polling.add_done_callback(self._polling.discard)
        if failure := await asyncio.shield(polling):
            raise failure

    async def _poll(
        self, place: TopicPartition, offset: int, seconds: float
    ) -> AfterlogError | None:
        lane = self._idle_lanes.pop() if self._idle_lanes else next(self._lanes)
        try:
            async with self._access.attempt(longer=seconds):
                await self._ask(place, self._sender(_fetch(place, offset, 1, seconds), lane))
        except AfterlogError as error:
            return error  # Raised, it would be logged as unheard when nobody waits any more.
        finally:
            self._idle_lanes.append(lane)
        return None

    async def _beyond_either_end(self, place: TopicPartition, start: int) -> list[Stored]:
        if start >= await self.end(place):
            return []
        if start >= (first := await self._offset(place, OffsetResetStrategy.EARLIEST)):
            return []  # The log has only just grown past it.
        raise ConfigurationError(
            f"Kafka has deleted the records before offset {first} of {place.topic}, partition "
            f"{place.partition}. Afterlog needs its whole log: restore it from a backup."
        )

    async def _offset(self, place: TopicPartition, which: int) -> int:
        def send(leader: int) -> Awaitable[Any]:
            if (leader, which) not in self._offsets:
                self._offsets[leader, which] = Batcher(partial(self._list_offsets, leader, which))
            return self._offsets[leader, which].submit(place)

        async with self._access.attempt():
            return int((await self._ask(place, send))[-1])

    async def _list_offsets(self, leader: int, which: int, places: list[TopicPartition]) -> Any:
        wanted = defaultdict(list)
        for place in set(places):
            wanted[place.topic].append((place.partition, which))
        request = OffsetRequest(_NOT_A_REPLICA, _UNCOMMITTED, list(wanted.items()))
        return await self._client.send(leader, request, group="offsets")

    def _sender(self, request: object, lane: Hashable) -> Send:
        return lambda leader: self._client.send(leader, request, group=lane)

    async def _ask(self, place: TopicPartition, send: Send) -> tuple[Any, ...]:
        """The leader's answer for the partition. Keeps trying while leaders change."""
        while True:
            try:
                return await self._ask_leader(place, send)
            except errors.KafkaError as error:
                if not error.retriable:
                    raise
            await asyncio.sleep(_RETRY_SECONDS)
            await self._client.force_metadata_update()

    async def _ask_leader(self, place: TopicPartition, send: Send) -> tuple[Any, ...]:
        leader = self._client.cluster.leader_for_partition(place)
        if leader in (None, -1):
            raise errors.LeaderNotAvailableError
        # Over a quota, a broker answers a fetch with no topic, and says how long to stay away.
        while not (response := await send(leader)).topics:
            seconds = response.throttle_time_ms / 1000
            if seconds >= self._access.timeout:
                raise UnavailableError(
                    f"Kafka holds back reads of {place.topic} for {seconds:.0f} s, since Afterlog "
                    "is over its quota. Raise consumer_byte_rate for the client afterlog."
                )
            await asyncio.sleep(max(seconds, _RETRY_SECONDS))
        (answer,) = (a for a in dict(response.topics)[place.topic] if a[0] == place.partition)
        if answer[1] not in (errors.NoError.errno, errors.OffsetOutOfRangeError.errno):
            raise errors.for_code(answer[1])
        return tuple(answer)


def _fetch(place: TopicPartition, offset: int, size: int, seconds: float = 0) -> FetchRequest:
    """A broker gives the first batch whole, whatever the size."""
    wanted = [(place.topic, [(place.partition, offset, size)])]
    return FetchRequest(int(seconds * 1000), 1, size, _UNCOMMITTED, wanted)


def _unpack(place: TopicPartition, data: bytes, start: int, limit: int) -> tuple[list[Stored], int]:
    """The records from `start` on, and the offset after the batches that were looked at."""
    batches, reached = MemoryRecords(data or b""), start
    records: list[Stored] = []
    while len(records) < limit and batches.has_next():
        batch = batches.next_batch()
        if not batch.validate_crc():
            raise CorruptDataError(
                f"Kafka's copy of {place.topic}, partition {place.partition}, is damaged at offset "
                f"{batch.base_offset}. Make another replica its leader."
            )
        reached = batch.next_offset
        if not batch.is_control_batch:
            records += (stored(r.offset, r.key, r.value) for r in batch if r.offset >= start)
    return records[:limit], reached


def stored(offset: int, key: bytes | None, value: bytes | None) -> Stored:
    """Another program's record may lack a key or a value."""
    return Stored(offset, key or b"", value or b"")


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
    """Nothing left is acknowledged.

    No public call drops what is unsent: `stop` waits for ever on a broker that is down, and if it
    is cancelled, the sender lives on and may deliver records after a new producer's.
    """
    with suppress(KafkaError, TimeoutError):
        async with asyncio.timeout(1):
            await producer._sender.close()
    producer._message_accumulator.fail_all(KafkaError("The producer was closed."))
    with suppress(KafkaError):
        await producer.stop()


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
