"""The consumer group, run by Faust, through which workers share a topic's partitions.

Faust's own ways of reading acknowledge an event even when handling it failed. Here the agent
acknowledges nothing: each delivery is acknowledged by its receiver, once it is stored. Nor does the
agent gather batches, as `noack_take` would, which holds a lone record back until a timer runs out.
Batches form from what arrives while the receiver is busy, or while a busy consumer lingers.
"""

import asyncio
import logging
import math
import tempfile
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

import faust
from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, TopicPartition
from faust.auth import OAuthCredentials
from faust.transport.drivers import aiokafka as driver

from afterlog.errors import UnavailableError
from afterlog.streams.log.kafka.connection import Access
from afterlog.streams.log.kafka.log import stored
from afterlog.streams.log.port import Stored

_LEAVE_SECONDS = 5
_STOP_SECONDS = 10
_BUFFERED_RECORDS = 1024
_LINGER_SECONDS = 0.09
"""aiokafka holds its next fetch back for up to 0.1 s while the last is not taken."""
_STEADY_RECORDS = 20
"""A second."""
_FULL_BATCH_BYTES = 32 * 1024


class Group(NamedTuple):
    name: str
    topic: str
    session_seconds: float
    """A member that is silent for this long loses its partitions."""

    @property
    def heartbeat_seconds(self) -> float:
        return min(self.session_seconds / 4, 1)

    @property
    def request_seconds(self) -> float:
        """A request to join lasts until silent members have timed out."""
        return 2 * self.session_seconds + 5


class Membership(ConsumerRebalanceListener):  # type: ignore[misc]
    """A share of the partitions without their records, for work with its own checkpoint."""

    def __init__(self, access: Access, group: Group) -> None:
        self.partitions: set[int] = set()
        self._access = access
        self._group = group

    async def hold(self) -> None:
        """Keeps `partitions` current until it is cancelled, or Kafka fails."""
        group = self._group
        self._consumer = AIOKafkaConsumer(
            **self._access.client_options()
            | {"request_timeout_ms": int(group.request_seconds * 1000)},
            group_id=group.name,
            enable_auto_commit=False,
            session_timeout_ms=int(group.session_seconds * 1000),
            heartbeat_interval_ms=int(group.heartbeat_seconds * 1000),
        )
        self._consumer.subscribe([group.topic], listener=self)
        try:
            async with self._access.attempt(longer=group.request_seconds):
                await self._consumer.start()
            while True:  # A member that never polls is put out of its group.
                async with self._access.attempt(longer=group.request_seconds):
                    await self._consumer.getmany(timeout_ms=1000)
        finally:
            with suppress(TimeoutError):
                async with asyncio.timeout(_LEAVE_SECONDS):
                    await self._consumer.stop()

    def on_partitions_assigned(self, assigned: set[TopicPartition]) -> None:
        self._consumer.pause(*assigned)
        self.partitions = {place.partition for place in assigned}

    def on_partitions_revoked(self, revoked: set[TopicPartition]) -> None:
        """Work goes on until the next assignment: a little done twice does no harm."""


class Delivery(NamedTuple):
    record: Stored
    acknowledge: Callable[[], object]
    """Lets the group's offset be committed past the record."""


class Receiver(Protocol):
    async def assign(self, partitions: set[int]) -> None:
        """These are all that it holds from now on."""

    async def deliver(self, partition: int, delivery: Delivery) -> None:
        """Waits while it has no room. Around a rebalance, records may be repeated or left out."""


async def consume(access: Access, group: Group, receiver: Receiver) -> None:
    """Runs until it is cancelled, or Faust crashes, as it does when a commit fails."""
    with tempfile.TemporaryDirectory(prefix="afterlog-faust-") as unused_folder:
        app = _app(access, group, unused_folder)
        _connect(app, group.topic, receiver)
        # In a task of its own, since Faust takes a cancellation during its start for a crash.
        running = asyncio.create_task(_run(app))
        try:
            await asyncio.shield(running)
        finally:
            with suppress(TimeoutError):
                async with asyncio.timeout(_STOP_SECONDS):
                    await app.stop()
            running.cancel()
    cause = type(app.crash_reason).__name__
    raise UnavailableError(f"The consumer of {group.topic} stopped ({cause}).")


async def _run(app: faust.App) -> None:
    await app.start()
    await app.wait_until_stopped()


def _connect(app: faust.App, topic: str, receiver: Receiver) -> None:
    async def fold(stream: faust.Stream) -> None:
        async for event in stream.noack().events():
            message = event.message
            record = stored(message.offset, message.key, message.value)
            await receiver.deliver(message.partition, Delivery(record, event.ack))

    async def assigned(sender: object, places: set[Any], **_: object) -> None:
        await receiver.assign({place.partition for place in places})

    app.agent(app.topic(topic, key_serializer="raw", value_serializer="raw"), name="fold")(fold)
    app.on_partitions_assigned.connect(assigned)


class _LingeringConsumer(driver.Consumer):  # type: ignore[misc]
    """Takes a steady trickle a few records at a time, since waking costs more than folding one.

    No read waits for that: it folds what is pending. A lone record or a backlog is taken at once.
    """

    logger = logging.getLogger("faust")

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._arrivals = deque([-math.inf], _STEADY_RECORDS)

    async def getmany(self, timeout: float) -> AsyncIterator[Any]:
        size = 0
        async for place, message in super().getmany(timeout):
            size += len(message.value or b"")
            self._arrivals.append(time.monotonic())
            yield place, message
        if 0 < size < _FULL_BATCH_BYTES and time.monotonic() < self._arrivals[0] + 1:
            await asyncio.sleep(_LINGER_SECONDS)


class _Transport(driver.Transport):  # type: ignore[misc]
    Consumer = _LingeringConsumer


class _ConsumerOnly(faust.App):  # type: ignore[misc]
    logger = logging.getLogger("faust")

    class BootStrategy(faust.App.BootStrategy):  # type: ignore[misc]
        enable_kafka_producer = False


def _app(access: Access, group: Group, folder: str) -> faust.App:
    app = _ConsumerOnly(
        group.name,
        loop=asyncio.get_running_loop(),
        broker=[f"kafka://{server}" for server in access.servers],
        broker_client_id="afterlog",
        broker_credentials=_credentials(access),
        broker_session_timeout=group.session_seconds,
        broker_heartbeat_interval=group.heartbeat_seconds,
        broker_request_timeout=group.request_seconds,
        broker_rebalance_timeout=group.session_seconds,
        broker_commit_interval=1.0,
        datadir=folder,
        web_enabled=False,
        topic_allow_declare=False,
        topic_disable_leader=True,
        table_standby_replicas=0,
        stream_buffer_maxsize=_BUFFERED_RECORDS,
        # A write that is stuck must not hold up a rebalance. A late one does no harm.
        stream_wait_empty=False,
    )
    app.transport = _Transport(app.conf.broker_consumer, app)
    return app


def _credentials(access: Access) -> object:
    if access.tokens:
        return OAuthCredentials(oauth_cb=access.tokens, ssl_context=access.tls)
    if access.username:
        return faust.SASLCredentials(
            username=access.username,
            password=access.password,
            mechanism=access.sasl_mechanism,
            ssl_context=access.tls,
        )
    return faust.SSLCredentials(access.tls) if access.tls else None
