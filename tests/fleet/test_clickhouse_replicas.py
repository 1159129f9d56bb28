"""Afterlog's side of replication. lagging_replicas.py says what stands in for ClickHouse's."""

import asyncio
import shutil
import uuid
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path

import pytest

from afterlog import Memory
from afterlog.errors import ConfigurationError, UnavailableError
from afterlog.projections.rows import Rows
from afterlog.projections.stores.clickhouse import replicas
from afterlog.projections.stores.clickhouse.schema import Schema
from afterlog.projections.stores.clickhouse.servers import CloudService
from afterlog.projections.stores.clickhouse.tables import Tables
from afterlog.services.core.fleet_settings import ClickHouseSettings
from afterlog.services.core.fleet_stores import connect_clickhouse
from afterlog.streams.problems import enforce
from deploy.local.clickhouse import ClickHouse
from deploy.local.server import HOST
from deploy.local.worker import Worker
from tests.contracts.rows import entry, new_subject
from tests.fleet.clickhouse_cluster import running_cluster
from tests.fleet.harness import PATIENCE, wait_until
from tests.fleet.lagging_replicas import lagging_replicas
from tests.markers import MARKER, files_holding

pytestmark = pytest.mark.fleet


@pytest.fixture(scope="module")
def cluster(request):
    return running_cluster(request.config)


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    """Sets how long a replica is given. Until then, a busy machine causes no failover."""
    allow = partial(monkeypatch.setattr, replicas, "_SYNC_SECONDS")
    allow(PATIENCE)
    return allow


@pytest.fixture
def database(cluster):
    name = f"test_{uuid.uuid4().hex[:12]}"
    yield name
    cluster.drop(name)


@pytest.fixture
def group(cluster, database):
    with lagging_replicas(cluster.servers) as group:
        yield group


@pytest.fixture
async def connect(cluster, database):
    """As a process does at its start."""

    async def connect(url, **more):
        given = cluster.as_shards(database, 1) | {"url": url} | more
        clickhouse = await connect_clickhouse(ClickHouseSettings(**given))
        stack.push_async_callback(clickhouse.close)
        enforce(await clickhouse.problems())
        await clickhouse.prepare(partitions=2)
        return clickhouse

    async with AsyncExitStack() as stack:
        yield connect


async def tables_on(clickhouse):
    await Schema(clickhouse, "store").ensure(1)
    return Tables(clickhouse, 1)


async def write(tables, entries):
    start = await tables.checkpoints.read(0)
    await tables.insert(entries, [])
    return await tables.checkpoints.advance(0, start, entries[-1].record.offset + 1)


async def test_a_replica_that_is_behind_takes_over_and_misses_nothing(group, connect, patience):
    clickhouse, subject = await connect(group.url), new_subject()
    tables, entries = await tables_on(clickhouse), [entry(subject, n + 1, n) for n in range(2)]
    first, second, third = group.replicas
    reached = await write(tables, entries[:1])
    assert "episodes_g1" in dict(second.owed)
    first.is_up = False
    assert await tables.history(subject, 2, 0) == (Rows.of(entries[:1]), entries[0].record.head)
    assert await tables.checkpoints.read(0) == reached

    started_meanwhile = Tables(await connect(group.url), 1)
    reached = await write(tables, entries[1:])
    first.is_up, third.is_up = True, False
    second.running.clear()
    patience(1)
    assert await started_meanwhile.rows([subject], 2) == Rows.of(entries)
    assert await started_meanwhile.checkpoints.read(0) == reached
    patience(PATIENCE)
    second.running.set()

    await clickhouse.command("DROP TABLE facts_g1 SYNC")
    assert first.owed
    assert (await started_meanwhile.checkpoints.read(0)).offset == 0
    first.is_up = second.is_up = False
    with pytest.raises(UnavailableError):
        await tables.checkpoints.read(0)


async def test_a_query_is_sent_again_when_its_replica_hangs_under_it(group, connect, patience):
    clickhouse = await connect(group.url)
    group.hangs_on = "SELECT 42"
    patience(1)
    assert await clickhouse.select("SELECT 42") == [[42]]
    (paused,) = (replica for replica in group.replicas if not replica.running.is_set())
    paused.running.set()


async def test_a_table_with_its_own_checkpoint_is_believed_only_of_a_majority(
    cluster, database, group, connect
):
    clickhouse = await connect(group.url)
    await clickhouse.command(
        "CREATE TABLE IF NOT EXISTS t (x UInt8) ENGINE = ReplacingMergeTree ORDER BY x"
    )
    await clickhouse.insert("t", [{"x": 1}])
    assert await clickhouse.select_whole("SELECT x FROM t") == [[1]]
    for number, server in enumerate(cluster.servers, 2):  # Inserts that reached no other.
        cluster.query(server, f"INSERT INTO {database}.t SELECT {number}")
    clickhouse._patience = 0.5
    with pytest.raises(UnavailableError, match="different answers"):
        await clickhouse.select_whole("SELECT x FROM t")


async def test_a_replica_that_lacks_a_column_or_a_part_is_noticed(
    cluster, database, group, connect
):
    clickhouse = await connect(group.url)
    tables = await tables_on(clickhouse)
    cluster.query(cluster.servers[0], f"ALTER TABLE {database}.episodes_g1 DROP COLUMN reading")
    await write(tables, [entry(new_subject(), 1, 0)])
    assert "episodes_g1" in dict(group.replicas[0].owed)
    ((group.lost_from,),) = await clickhouse.select(
        "SELECT uuid FROM system.tables WHERE database = currentDatabase() AND name = 'facts_g1'"
    )
    assert (await Tables(await connect(group.url), 1).checkpoints.read(0)).offset == 0


async def test_a_query_across_shards_reads_a_replica_that_has_caught_up(cluster, connect):
    with lagging_replicas(cluster.servers[1:], quorum=1) as group:
        clickhouse = await connect(cluster.servers[0].address, other_shards=[group.url])
        tables = await tables_on(clickhouse)
        subjects = [f"{n:08x}".ljust(32, "0") for n in range(4)]
        await tables.insert([entry(subject, 1, 0) for subject in subjects], [])
        assert "episodes_g1" in dict(group.replicas[1].owed)
        group.replicas[0].is_up = False
        found = await clickhouse.select("SELECT subject_hash FROM episodes_g1 ORDER BY 1")
        assert found == [[subject] for subject in subjects]


async def test_servers_that_do_not_replicate_are_refused_as_replicas(cluster, database, connect):
    url = ",".join(server.address for server in cluster.servers)
    with pytest.raises(ConfigurationError, match="is not set up as one"):
        await connect(url)
    await connect(cluster.servers[0].address)
    with pytest.raises(ConfigurationError, match="does not replicate the database"):
        await connect(url)


async def test_a_url_has_to_name_every_replica_and_no_other_shards(group, connect):
    await connect(group.url)
    first, second, third = group.replicas
    for some in ([first], [first, second]):
        with pytest.raises(ConfigurationError, match=f"3 replicas, but its URL names {len(some)}"):
            await connect(",".join(replica.address for replica in some))
    third.shard = "2"
    with pytest.raises(ConfigurationError, match="not distinct replicas of one shard"):
        await connect(group.url)


def test_no_call_fails_without_a_replica_and_no_erasure_is_certified(
    cluster, database, group, settings, tmp_path
):
    settings |= {"embedder": "none", "reader": "none", "flush_seconds": 1}
    settings["clickhouse"] = cluster.as_shards(database, 1) | {"url": group.url}
    settings["redis"]["idle_seconds"] = 1  # So that reads come to ClickHouse.
    folders = [server.folder for server in cluster.servers]
    said = {f"customer-{n}": [] for n in range(4)}

    def talk():
        for user, texts in said.items():
            texts.append(f"Turn {len(texts)}")
            memory.add(texts[-1], user=user, session=f"s{len(texts)}", wait=False)
        memory.sync(timeout=PATIENCE)
        with Memory(**settings) as cold:
            for user, texts in said.items():
                assert [message.content for message in cold.history(user=user)] == texts

    def is_certified():
        (erasure,) = memory.privacy.erasures().items
        return erasure.certificate

    with Worker(tmp_path, settings) as worker, Memory(**settings) as memory:
        memory.add(f"The word is {MARKER}", user="mei")
        talk()
        first = group.replicas[0]
        where = f"database = '{database}' AND table = 'episodes_g1' AND active"
        paths = cluster.query(first.server, f"SELECT path FROM system.parts WHERE {where}")
        for part in map(Path, paths.split()):  # As a replica does with those that it replaces.
            shutil.copytree(part, part.parent / "detached" / f"ignored_{part.name}")
        first.is_up = False
        talk()
        memory.erase(user="mei", wait=False)
        wait_until(lambda: "A purge needs the replica" in worker.log.read_text(), "it says why")
        assert memory.history(user="mei") == []
        assert not is_certified()
        assert files_holding([MARKER.encode()], folders[0])
        first.is_up = True
        wait_until(is_certified, "it is certified")
        assert files_holding([MARKER.encode()], *folders) == []


class _Cloud(ClickHouse):
    """It says that it is, and is the one replica of the cluster that Cloud has."""

    protocols = ("TCP", "HTTP")

    def prepare(self):
        self.extra = f"""<remote_servers><default><shard><replica>
            <host>{HOST}</host><port>{self.port_for("native")}</port>
            <user>{self.username}</user><password>{self.password}</password>
        </replica></shard></default></remote_servers>"""
        command, users = super().prepare(), self.folder / "users.xml"
        profile = "<default><cloud_mode>1</cloud_mode></default>"
        users.write_text(users.read_text().replace("<default/>", profile))
        return command


async def test_clickhouse_cloud_is_known_and_asked_for_consistent_reads(connect, tmp_path, request):
    server = _Cloud(tmp_path)
    request.addfinalizer(server.kill)
    await asyncio.to_thread(server.start)
    clickhouse = await connect(server.address, password=server.password)
    assert isinstance(clickhouse, CloudService)
    assert await clickhouse.select("SELECT getSetting('select_sequential_consistency')") == [[1]]
    tables = await tables_on(clickhouse)
    assert (await write(tables, [entry(new_subject(), 1, 0)])).offset == 1
    parts = "SELECT `table` FROM system.parts WHERE database = currentDatabase() AND _state != ''"
    assert ["episodes_g1"] in await clickhouse.select_on_each(parts)
    assert await clickhouse.inspect_every_copy()
    await clickhouse.command("ALTER TABLE episodes_g1 DETACH PARTITION tuple()")
    assert not await clickhouse.inspect_every_copy()
    assert (await tables.checkpoints.read(0)).offset == 0
