"""A Faust app that hands a topic's records to whoever holds their partitions.

Faust's own ways of reading acknowledge an event even when handling it failed. Here the agent
acknowledges nothing: each delivery is acknowledged by its receiver, once it is stored. Nor does the
agent gather batches, as `noack_take` would, which holds a lone record back until a timer runs out.
Batches form in the receiver instead, from what arrives while it is busy.
"""

import asyncio
import logging
import tempfile
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

import faust

from afterlog.streams.errors import UnavailableError
from afterlog.streams.kafka.access import Access
from afterlog.streams.kafka.membership import Group
from afterlog.streams.kafka.reader import stored
from afterlog.streams.log import Stored

_STOP_SECONDS = 10
_BUFFERED_RECORDS = 1024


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


class _ConsumerOnly(faust.App):  # type: ignore[misc]
    logger = logging.getLogger("faust")

    class BootStrategy(faust.App.BootStrategy):  # type: ignore[misc]
        enable_kafka_producer = False


def _app(access: Access, group: Group, folder: str) -> faust.App:
    return _ConsumerOnly(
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


def _credentials(access: Access) -> object:
    if access.username:
        return faust.SASLCredentials(
            username=access.username,
            password=access.password,
            mechanism=access.sasl_mechanism,
            ssl_context=access.tls,
        )
    return faust.SSLCredentials(access.tls) if access.tls else None
