"""Three brokers, whose leaders fail while records are written and read."""

import asyncio
import os
import signal
from contextlib import AsyncExitStack
from itertools import count

import pytest
from aiokafka.admin import AIOKafkaAdminClient

from afterlog.services.core.fleet_settings import KafkaSettings
from afterlog.services.core.fleet_stores import kafka_access, kafka_layout
from afterlog.streams.log.kafka.topics import open_logs
from afterlog.streams.log.port import Record, scan
from deploy.local.kafka import KafkaCluster
from tests.fleet.harness import PATIENCE, eventually, running_servers

pytestmark = pytest.mark.fleet

PARTITIONS = 3


@pytest.fixture
def cluster(request, tmp_path):
    running_servers(request.config)  # Skips the test where there is no Java.
    cluster = KafkaCluster(tmp_path)
    try:
        cluster.start()
        yield cluster
    finally:
        for server in cluster.servers:
            server.kill()


async def partitions_of(cluster, topic):
    admin = AIOKafkaAdminClient(bootstrap_servers=cluster.address)
    try:
        await admin.start()
        return (await admin.describe_topics([topic]))[0]["partitions"]
    finally:
        await admin.close()


async def test_no_call_fails_and_no_record_is_lost_or_doubled(cluster):
    # No request times out, so only noticing that a paused broker is gone lets this test pass.
    kafka = KafkaSettings(
        servers=cluster.address, partitions=PARTITIONS, replicas=3, timeout_seconds=10 * PATIENCE
    )
    access, layout = kafka_access(kafka), kafka_layout(kafka)
    acknowledged = [{} for _ in range(PARTITIONS)]
    stopping = asyncio.Event()

    async def traffic(partition, writer):
        for number in count():
            if stopping.is_set():
                return
            value = f"{writer} {number}".encode()
            ((_, offset),) = await writing.append([Record(partition.to_bytes(4), value)])
            assert await reading.end(partition) > offset
            assert (await reading.read(partition, offset, 1))[0].value == value
            acknowledged[partition][offset] = value
            await asyncio.sleep(0.05)

    async def goes_on():
        before = [len(each) for each in acknowledged]

        async def has_gone_on():
            return all(len(each) > was + 5 for each, was in zip(acknowledged, before, strict=True))

        await eventually(has_gone_on, "every partition is written and read")

    async def in_sync():
        found = await partitions_of(cluster, writing.topic)
        return all(len(each["isr"]) == 3 for each in found) and found

    async def leader():
        found = await eventually(in_sync, "every replica is in sync")
        return cluster.servers[found[0]["leader"] - 1]

    async with AsyncExitStack() as stack:
        writing, reading = [(await open_logs(access, layout, stack)).events for _ in range(2)]
        async with asyncio.TaskGroup() as group:
            for writer in range(2 * PARTITIONS):
                group.create_task(traffic(writer % PARTITIONS, writer))
            await goes_on()
            paused = await leader()
            os.kill(paused.pid, signal.SIGSTOP)
            await goes_on()
            os.kill(paused.pid, signal.SIGCONT)
            await goes_on()
            await asyncio.to_thread((await leader()).kill)
            await goes_on()
            stopping.set()

        late = (await open_logs(access, layout, stack)).events  # A process starts meanwhile.
        for partition, end in enumerate(await late.ends()):
            found = {
                r.offset: r.value async for some in scan(late, partition, 0, end) for r in some
            }
            assert found == acknowledged[partition]
