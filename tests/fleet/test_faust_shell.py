import asyncio
from contextlib import AsyncExitStack

import pytest
from aiokafka import TopicPartition

from afterlog.errors import UnavailableError
from afterlog.services.core.fleet_stores import kafka_access
from afterlog.services.core.settings import load_settings
from afterlog.services.core.stores import open_stores
from afterlog.streams.log.kafka import consumer_group
from afterlog.streams.log.kafka.consumer_group import Group
from afterlog.streams.log.port import Record
from tests.fleet.harness import eventually

pytestmark = pytest.mark.fleet


class Receiver:
    def __init__(self):
        self.deliveries = asyncio.Queue()

    async def assign(self, partitions):
        assert partitions == {0}

    async def deliver(self, partition, delivery):
        self.deliveries.put_nowait(delivery)


async def test_what_was_not_acknowledged_comes_again_after_a_crash(servers, monkeypatch):
    settings, apps, make_app = (
        load_settings(**servers.new_store(partitions=1)),
        [],
        consumer_group._app,
    )
    monkeypatch.setattr(
        consumer_group, "_app", lambda *given: apps.append(make_app(*given)) or apps[-1]
    )
    async with AsyncExitStack() as stack, servers.kafka_admin() as admin:
        log = (await open_stores(settings, stack)).events
        await log.append([Record(b"k", b"%d" % n) for n in range(5)])
        access, receiver = kafka_access(settings.kafka), Receiver()
        group, place = Group(f"{log.topic}.test", log.topic, 10), TopicPartition(log.topic, 0)

        async def two_are_committed():
            offsets = await admin.list_consumer_group_offsets(group.name)
            return place in offsets and offsets[place].offset == 2

        consuming = asyncio.create_task(consumer_group.consume(access, group, receiver))
        deliveries = [await receiver.deliveries.get() for _ in range(5)]
        for n in (0, 1, 4):
            deliveries[n].acknowledge()
        await eventually(two_are_committed, "the first two are committed")
        await apps[0].crash(OSError())
        with pytest.raises(UnavailableError, match="OSError"):
            await consuming

        consuming = asyncio.create_task(consumer_group.consume(access, group, receiver))
        try:
            assert (await receiver.deliveries.get()).record.value == b"2"
        finally:
            consuming.cancel()
            await asyncio.wait([consuming])
