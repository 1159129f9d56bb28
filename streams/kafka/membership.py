"""Consumer groups, through which Kafka deals a topic's partitions out among workers."""

import asyncio
from contextlib import suppress
from typing import NamedTuple

from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, TopicPartition

from afterlog.streams.kafka.access import Access

_STOP_SECONDS = 5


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
                async with asyncio.timeout(_STOP_SECONDS):
                    await self._consumer.stop()

    def on_partitions_assigned(self, assigned: set[TopicPartition]) -> None:
        self._consumer.pause(*assigned)
        self.partitions = {place.partition for place in assigned}

    def on_partitions_revoked(self, revoked: set[TopicPartition]) -> None:
        """Work goes on until the next assignment: a little done twice does no harm."""
