"""Imports a team's own Kafka topic, at least once, and keeps the records that were rejected.

The order is: store the good messages, copy the bad records to their own topic, commit. A crash
between any two repeats work, and ids make the repeat change nothing.
"""

import asyncio
import base64
import logging
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, NamedTuple, Protocol

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition, errors
from aiokafka.admin import AIOKafkaAdminClient, NewTopic

from afterlog.api.ids import MESSAGE_PREFIX, derived_id
from afterlog.api.times import from_micros
from afterlog.errors import ConfigurationError, NotFoundError, UnavailableError
from afterlog.services.ingest.importing.entries import (
    BadLine,
    Entry,
    ImportOptions,
    Piece,
    Place,
    Remarks,
)
from afterlog.services.ingest.importing.importer import Batch, Outcome, Send, send_batch
from afterlog.services.ingest.importing.json_lines import parse_json
from afterlog.services.ingest.importing.json_messages import Shapes
from afterlog.services.ingest.importing.normalizing import Values, is_subject
from afterlog.services.ingest.importing.times import Times
from afterlog.streams.log.kafka.connection import Access, Cluster
from afterlog.streams.log.kafka.topics import create_topic

logger = logging.getLogger("afterlog.consume")

_POLL_MS = 500
_POLL_RECORDS = 1000
_LARGEST_RECORD = 32 * 2**20
"""What the topic for rejected records is asked to take, so that few have to be cut into parts."""
_BATCHED_BYTES = 16 * 1024
"""Any topic takes a batch of records that are smaller."""
_LONGEST_REASON = 2000
_RETRY_SECONDS = 1.0

UserFrom = Literal["key", "subject"]


class Record(Protocol):
    topic: str
    partition: int
    offset: int
    timestamp: int
    key: bytes | None
    value: bytes | None
    headers: Sequence[tuple[str, bytes | None]]


class _Event(NamedTuple):
    data: Any
    attributes: dict[str, Any]
    """Those of CloudEvents. Plain JSON has none."""


class RecordReader:
    """Finds the messages in a record: plain JSON, or a CloudEvent."""

    def __init__(self, options: ImportOptions, user_from: UserFrom | None) -> None:
        remarks = Remarks()
        self._shapes = Shapes(options, remarks)
        self._values = Values(options, Times(options, remarks, all_times=tuple))
        self._user_from = user_from

    def read(self, record: Record, number: int) -> Piece:
        """`number` stands in for a line's, to say which record an entry is from."""
        place = Place(number)
        try:
            events = _events(record) if record.value is not None else []  # A tombstone.
            return [item for event in events for item in self._entries(record, event, place)]
        except ValueError as error:
            return [place.bad(str(error))]

    def _entries(self, record: Record, event: _Event, place: Place) -> Iterator[Entry | BadLine]:
        drafts = self._shapes.drafts(event.data, place, self._around(record, event.attributes))
        for index, item in enumerate(map(self._values.entry, drafts)):
            if isinstance(item, Entry) and item.message.get("id") is None:
                origin = _origin(record, event.attributes)
                item.message["id"] = derived_id(MESSAGE_PREFIX, *origin, str(index))
            yield item

    def _around(self, record: Record, attributes: dict[str, Any]) -> dict[str, Any]:
        around = {"at": attributes.get("time")}
        if around["at"] is None and record.timestamp > 0:
            around["at"] = from_micros(record.timestamp * 1000).isoformat()
        if self._user_from == "key" and record.key:
            around["user"] = _text(record.key, "the key")
        elif is_subject(subject := attributes.get("subject")):
            around["subject"] = subject
        elif self._user_from == "subject":
            around["user"] = subject
        return {field: value for field, value in around.items() if value is not None}


def _origin(record: Record, attributes: dict[str, Any]) -> list[str]:
    """A CloudEvent is the same wherever it is sent again. A topic made anew reuses offsets."""
    if attributes:
        return ["cloudevent", attributes["source"], attributes["id"]]
    return ["kafka", record.topic, *map(str, (record.partition, record.offset, record.timestamp))]


def _events(record: Record) -> list[_Event]:
    value = parse_json(_text(record.value or b"", "the value"))
    attributes = {
        name.removeprefix("ce_"): _text(text, f"the header {name}")
        for name, text in record.headers
        if name.startswith("ce_") and text is not None
    }
    if "specversion" in attributes:
        return [_Event(value, _checked(attributes))]
    batch = value if isinstance(value, list) and value else [value]
    if all(isinstance(event, dict) and "specversion" in event for event in batch):
        return [_Event(_data(event), _checked(event)) for event in batch]
    return [_Event(value, {})]


def _data(event: dict[str, Any]) -> Any:
    if isinstance(encoded := event.get("data_base64"), str):
        return parse_json(_text(base64.b64decode(encoded, validate=True), "data_base64"))
    data = event.get("data")
    return parse_json(data) if isinstance(data, str) else data


def _checked(attributes: dict[str, Any]) -> dict[str, Any]:
    if not all(isinstance(attributes.get(n), str) and attributes[n] for n in ("id", "source")):
        raise ValueError("a CloudEvent must have an id and a source")
    return attributes


def _text(data: bytes, what: str) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f"{what} is not UTF-8") from None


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
            sent = [await self._send(*each) for each in rejected if _size(each[0]) < _BATCHED_BYTES]
            await asyncio.gather(*sent)
        for record, reason in rejected:
            if _size(record) >= _BATCHED_BYTES:
                await self._copy_large(record, reason)
            logger.warning("Rejected %s. It is in %s, with why.", _place(record), self._rejected)

    async def _copy_large(self, record: Record, reason: str) -> None:
        """In parts if need be. It may have only just fitted its topic, or been compressed."""
        size = whole = max(len(record.value or b""), 1)
        while True:
            with suppress(_TooLargeError):
                starts = range(0, whole, size)
                for number, start in enumerate(starts, 1):
                    part = _Part(start, start + size, f"{number}/{len(starts)}")
                    await self._copy_alone(record, reason, part if size < whole else None)
                return
            if size < _BATCHED_BYTES:
                raise ConfigurationError(
                    f"{self._rejected} has no room for the key and headers of {_place(record)}. "
                    "Raise its max.message.bytes."
                )
            size = (size + 1) // 2

    async def _copy_alone(self, record: Record, reason: str, part: "_Part | None") -> None:
        async with self._access.attempt():
            try:
                await (await self._send(record, reason, part))
            except (errors.MessageSizeTooLargeError, errors.RecordListTooLargeError):
                raise _TooLargeError from None

    async def _send(
        self, record: Record, reason: str, part: "_Part | None" = None
    ) -> "asyncio.Future[object]":
        notes = {"afterlog-reason": reason[:_LONGEST_REASON], "afterlog-origin": _place(record)}
        value = record.value
        if part and value:
            notes["afterlog-part"], value = part.label, value[part.start : part.end]
        headers = [(name, value) for name, value in record.headers if name not in notes]
        headers += [(name, text.encode(errors="replace")) for name, text in notes.items()]
        sent: asyncio.Future[object] = await self._producer.send(
            self._rejected, value, record.key, headers=headers
        )
        return sent


class _Part(NamedTuple):
    start: int
    end: int
    label: str


class _TooLargeError(Exception):
    pass


def _size(record: Record) -> int:
    headers = sum(len(name) + len(value or b"") for name, value in record.headers)
    return len(record.key or b"") + len(record.value or b"") + headers


@asynccontextmanager
async def open_topic(access: Access, name: str, group: str, rejected: str) -> AsyncIterator[Topic]:
    if rejected == name:
        raise ConfigurationError("--rejected must name another topic than the one that is read.")
    options = access.client_options()
    async with AsyncExitStack() as stack:
        async with Cluster(access) as cluster:
            await cluster.administer(partial(_prepare, name, rejected))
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


async def _prepare(name: str, rejected: str, admin: AIOKafkaAdminClient) -> None:
    present = await admin.list_topics()
    if name not in present:
        raise NotFoundError(f"Kafka has no topic {name} that this user may see.")
    if rejected in present:
        return
    (described,) = await admin.describe_topics([name])
    replicas = len(described["partitions"][0]["replicas"])
    configs = {"retention.ms": "-1", "max.message.bytes": str(_LARGEST_RECORD)}
    new = NewTopic(rejected, 1, replicas, topic_configs=configs)
    if reason := await create_topic(admin, new, optional=["max.message.bytes"]):
        raise ConfigurationError(
            f"Kafka would not create {rejected}, the topic for rejected records ({reason}). Create "
            "it, or name another with --rejected."
        )


def _place(record: Record) -> str:
    return f"{record.topic}/{record.partition}/{record.offset}"


@dataclass(frozen=True, slots=True)
class Consumer:
    topic: Topic
    reader: RecordReader
    send: Send
    count: Callable[[Outcome], None]

    async def run(self, until_caught_up: bool = False) -> None:
        while True:
            try:
                if records := await self.topic.poll():
                    await self._take(records)
                elif until_caught_up and await self.topic.is_caught_up():
                    return
            except UnavailableError as error:
                logger.warning("%s Trying again.", error)
                await asyncio.sleep(_RETRY_SECONDS)

    async def _take(self, records: Sequence[Record]) -> None:
        reasons: dict[int, str] = {}
        for batch in await asyncio.to_thread(self._batches, records):
            outcome = await send_batch(self.send, batch)
            self.count(outcome)
            for bad in outcome.bad_lines:
                reasons.setdefault(bad.line, bad.reason)
        await self.topic.set_aside([(records[n], reason) for n, reason in reasons.items()])
        await self.topic.commit()

    def _batches(self, records: Sequence[Record]) -> list[Batch]:
        batches = [Batch()]
        for number, record in enumerate(records):
            for item in self.reader.read(record, number):
                if not batches[-1].has_room_for(item):
                    batches.append(Batch())
                batches[-1].add(item)
        return batches
