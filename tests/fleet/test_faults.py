"""Each fault strikes under steady writes and reads, with two worker processes."""

import asyncio
import os
import signal
from contextlib import contextmanager
from unittest.mock import patch

import pytest
import redis
from aiokafka import AIOKafkaProducer, TopicPartition

from afterlog import Memory
from afterlog.projections.stores.clickhouse.schema import generation_tables
from deploy.local.worker import Worker
from tests.fleet.harness import PATIENCE, clickhouse_client, wait_until
from tests.fleet.traffic import Traffic

pytestmark = pytest.mark.fleet

PARTITIONS = [0, 1, 2, 3]


class Fleet:
    def __init__(self, servers, settings, memory, workers):
        self.servers, self.memory, self.workers = servers, memory, workers
        self.settings, self.prefix = settings, settings["kafka"]["prefix"]
        self.corrupt_records = 0

    def is_shared(self):
        first, second = (worker.partitions for worker in self.workers)
        return first and second and sorted(first + second) == PARTITIONS

    @contextmanager
    def under_traffic(self, unnoticed=True):
        wait_until(self.is_shared, "both workers have partitions")
        with Traffic(self.memory) as traffic:
            traffic.is_healthy()
            yield traffic
            traffic.is_healthy()
        assert not unnoticed or set(traffic.reads) == {"fresh"}
        self._check_outcome(traffic)

    def _check_outcome(self, traffic):
        self.memory.sync(timeout=PATIENCE)
        for user, ids in traffic.acknowledged.items():
            assert [message.id for message in self.memory.history(user=user)] == ids
        live = self._rows()
        self.memory.rebuild()
        rebuilt = self._rows()
        # The rebuild is itself logged, under the subject that holds operators' actions.
        (actions,) = {row.split(b"\t")[0] for row in rebuilt if b"\ttenant:actions\t" in row}
        assert live - rebuilt == set()
        assert [row for row in rebuilt - live if not row.startswith(actions)] == []
        status = self.memory.status()
        assert status.quarantined == self.corrupt_records
        # Workers can read the log without Faust, so see that it has recovered as well.
        wait_until(lambda: asyncio.run(self._committed()) == status.records, "all is committed")
        for worker in self.workers:
            assert worker.process.poll() is None
            assert "ORD-7" not in worker.log.read_text()

    def _rows(self):
        self.memory.sync(timeout=PATIENCE)
        tables = generation_tables(self.memory.status().generation)
        with clickhouse_client(self.settings) as sql:
            return {
                row
                for table in tables
                if not table.startswith(("into_", "filter_"))
                for row in sql.raw_query(f"SELECT * FROM {table} FINAL", fmt="TSV").splitlines()
            }

    async def _committed(self):
        async with self.servers.kafka_admin() as admin:
            places = [TopicPartition(f"{self.prefix}.events", number) for number in PARTITIONS]
            offsets = await admin.list_consumer_group_offsets(f"{self.prefix}.fold", None, places)
        return sum(max(committed.offset, 0) for committed in offsets.values())


@pytest.fixture(scope="module")
def fleet(servers, tmp_path_factory):
    settings = servers.new_store(partitions=len(PARTITIONS), session_seconds=4, timeout_seconds=5)
    settings |= {"embedder": "none", "patience_seconds": 10}
    folder = tmp_path_factory.mktemp("workers")
    with (
        patch.dict(os.environ, AFTERLOG_FLUSH_SECONDS="2"),  # So that faults meet flushes.
        Worker(folder / "first", settings) as first,
        Worker(folder / "second", settings) as second,
        Memory(**settings) as memory,
    ):
        yield Fleet(servers, settings, memory, [first, second])


@pytest.mark.parametrize("how", ["kill", "stop"])
def test_a_worker_is_killed_or_stopped(fleet, how):
    victim, survivor = fleet.workers
    with fleet.under_traffic() as traffic:
        getattr(victim, how)()
        traffic.until(lambda: survivor.partitions == PARTITIONS, "the other takes over")
        traffic.is_healthy()
        victim.start()
        traffic.until(fleet.is_shared, "they share again")


def test_a_worker_is_paused_across_a_rebalance(fleet):
    sleeper, other = fleet.workers
    with fleet.under_traffic() as traffic:
        sleeper.process.send_signal(signal.SIGSTOP)
        try:
            traffic.until(lambda: other.partitions == PARTITIONS, "the other takes over")
            traffic.is_healthy()
        finally:
            sleeper.process.send_signal(signal.SIGCONT)
        traffic.until(fleet.is_shared, "they share again")


@pytest.mark.parametrize("name", ["kafka", "clickhouse", "redis"])
def test_a_server_is_killed_and_restarted(fleet, name):
    server = getattr(fleet.servers, name)
    with fleet.under_traffic(unnoticed=name == "redis") as traffic:
        server.kill()
        try:
            if name == "kafka":
                traffic.reads_notice()
            elif name == "redis":
                traffic.is_healthy()
            else:
                traffic.writes_go_on()
        finally:
            server.start()


def test_redis_is_flushed(fleet):
    with fleet.under_traffic() as traffic, redis.from_url(fleet.servers.redis.address) as client:
        for _ in range(3):
            client.flushall()
            traffic.writes_go_on()


@pytest.mark.parametrize(
    "loss", ["TABLE episodes_g{generation}, records_g{generation}, keys", "DATABASE {database}"]
)
def test_clickhouse_loses_data(fleet, loss):
    names = {"generation": fleet.memory.status().generation, "database": fleet.prefix}
    with fleet.under_traffic(unnoticed=False), clickhouse_client(fleet.settings) as sql:
        sql.command(f"DROP {loss.format(**names)} SYNC")


def test_corrupt_records_are_in_the_topics(fleet):
    async def write_rubbish():
        address = fleet.servers.kafka.address
        async with AIOKafkaProducer(bootstrap_servers=address, compression_type="gzip") as producer:
            for partition, (key, value) in zip(PARTITIONS, rubbish, strict=True):
                await producer.send_and_wait(f"{fleet.prefix}.events", value, key, partition)
            await producer.send_and_wait(f"{fleet.prefix}.keys", b"[]", b"not a key")
            await producer.send_and_wait(f"{fleet.prefix}.control", b"{}", b"not an event")

    rubbish = [(bytes(16), b"\x01" + bytes(99)), (None, b"{}"), (b"k", None), (b"k" * 500, b"")]
    with fleet.under_traffic():
        asyncio.run(write_rubbish())
        fleet.corrupt_records += len(rubbish)
