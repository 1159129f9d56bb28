"""Redis under Sentinel and as a Cluster, on real ones."""

import os
import signal
from contextlib import AsyncExitStack

import pytest
import redis

from afterlog import Memory
from afterlog.errors import ConfigurationError, UnavailableError
from afterlog.services.core.fleet_settings import RedisSettings
from afterlog.services.core.fleet_stores import connect_redis
from afterlog.services.core.settings import load_settings
from afterlog.services.core.stores import open_stores
from deploy.local.redis import RedisCluster, SentinelGroup
from deploy.local.server import HOST
from tests.contracts.rows import entry, new_subject
from tests.fleet.harness import PATIENCE, eventually, wait_until
from tests.markers import MARKER, files_holding

pytestmark = pytest.mark.fleet


@pytest.fixture(scope="module", params=["cluster", "sentinel"])
def group(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("redis")
    group = RedisCluster(folder) if request.param == "cluster" else SentinelGroup(folder, 1)
    for node in group.nodes:  # As Redis comes, so that there are files to scrub.
        node.extra = "rdb-del-sync-files no\nrdbcompression no\n"
    try:
        group.start()
        yield group
    finally:
        group.kill()


@pytest.fixture
def settings(servers, group):
    plain = {"embedder": "none", "reader": "none"}
    return servers.new_store(partitions=1) | plain | {"redis": group.settings()}


def partition_key(group, settings):
    pattern = f"{{{settings['kafka']['prefix']}:*:g1:0}}"
    (key,) = {key for node in group.nodes for key in node.ask("KEYS", pattern)}
    return key


def replica_of(group, primary):
    infos = ((node, node.ask("INFO", "replication")) for node in group.nodes)
    return next(node for node, info in infos if info.get("master_port") == primary.port)


def certificate(memory, erasure):
    return next(
        each for each in memory.privacy.erasures().items if each.id == erasure.id
    ).certificate


def held_by(node, key):
    """Straight from a primary or a replica."""
    with redis.Redis(HOST, node.port, single_connection_client=True, protocol=2) as client:
        if client.info("cluster")["cluster_enabled"]:
            client.execute_command("READONLY")
        return str([client.hvals(name) for name in client.keys(f"{key}:{'?' * 32}")])


def test_a_failover_that_loses_writes_gives_no_wrong_read(group, settings, start_worker):
    def history(memory):
        answer = memory.history(user="mei", record=False)
        assert not answer.stale
        return [message.content for message in answer]

    worker = start_worker(settings)
    with Memory(**settings) as memory:
        memory.add("kept", user="mei", session="kept")
        memory.add(MARKER, user="mei", session="erased")
        memory.sync(timeout=PATIENCE)
        primary = group.primary(key := partition_key(group, settings))
        replica = replica_of(group, primary)
        wait_until(lambda: MARKER in held_by(replica, key), "the replica has it")
        replica.ask("CONFIG", "SET", "masteruser", "nobody", "masterauth", "wrong")
        primary.ask("CLIENT", "KILL", "TYPE", "replica")  # It cannot connect again.

        memory.add("lost by Redis", user="mei", session="kept")
        erasure = memory.erase_session("erased", user="mei")
        wait_until(lambda: MARKER not in held_by(primary, key), "the primary has let go")
        wait_until(lambda: "may hold erased text" in worker.log.read_text(), "the purge waits")
        assert certificate(memory, erasure) is None

        worker.process.send_signal(signal.SIGSTOP)  # Or it would mend Redis at once.
        try:
            primary.kill()
            assert history(memory) == ["kept", "lost by Redis"]
            wait_until(lambda: replica.ask("ROLE")[0] == "master", "the replica takes over")
            wait_until(lambda: "Redis" not in str(memory.status().warnings), "it is found")
            assert MARKER in held_by(replica, key) and "lost by" not in held_by(replica, key)
            with Memory(**settings) as newcomer:
                assert history(newcomer) == history(memory) == ["kept", "lost by Redis"]
        finally:
            worker.process.send_signal(signal.SIGCONT)
            replica.ask("CONFIG", "SET", "masteruser", "", "masterauth", "")
            group.start()
        memory.sync(timeout=PATIENCE)
        assert certificate(memory, erasure)
        assert not any(MARKER in held_by(node, key) for node in group.nodes)
        assert files_holding([MARKER.encode()], group.nodes[0].folder.parent) == []
        memory.add("My password is Xk29fjq!z", user="mei", session="kept")
        wait_until(lambda: "My password" in held_by(primary, key), "the new replica follows")


async def test_a_hung_primary_is_left_for_its_successor(group, settings):
    settings |= {"patience_seconds": 2}
    settings["redis"]["timeout_seconds"] = 2
    async with AsyncExitStack() as stack:
        working = (await open_stores(load_settings(**settings), stack)).working("store", 1)
        await working.settle(0, 7)
        primary = group.primary(partition_key(group, settings))

        async def is_found():
            try:
                await working.settle(0, 7)
                return await working.wait(0, 7, 0)
            except UnavailableError:
                return False

        os.kill(primary.pid, signal.SIGSTOP)
        try:
            with pytest.raises(UnavailableError, match="does not answer"):
                await working.read(0, {})
            await eventually(is_found, "the successor answers")
            await working.drop()
            assert await working.read(0, {}) is None
        finally:
            primary.kill()
            group.start()


@pytest.mark.parametrize("group", ["cluster"], indirect=True)
async def test_a_slot_that_is_half_moved_is_not_read(group, settings):
    async with AsyncExitStack() as stack:
        working = (await open_stores(load_settings(**settings), stack)).working("store", 1)
        mei, tom = new_subject(), new_subject()
        await working.settle(0, 0)
        await working.publish(0, 0, 2, [entry(tom, 1, 0), entry(mei, 1, 1)])
        await working.settle(0, 1)
        source = group.primary(key := partition_key(group, settings))
        target = next(n for n in group.nodes if n is not source and n.ask("ROLE")[0] == "master")
        slot, target_id = source.ask("CLUSTER", "KEYSLOT", key), target.ask("CLUSTER", "MYID")

        def move(names):
            source.ask("MIGRATE", HOST, target.port, "", 0, 5000, "KEYS", *names)

        target.ask("CLUSTER", "SETSLOT", slot, "IMPORTING", source.ask("CLUSTER", "MYID"))
        source.ask("CLUSTER", "SETSLOT", slot, "MIGRATING", target_id)
        move(name for name in source.ask("KEYS", f"{key}*") if mei not in name)
        with pytest.raises(UnavailableError):  # Her tail would seem to be empty.
            await working.read(0, {mei: 0})
        move(source.ask("CLUSTER", "GETKEYSINSLOT", slot, 1000))
        for node in (target, source):
            node.ask("CLUSTER", "SETSLOT", slot, "NODE", target_id)

        async def is_moved():
            try:
                return (await working.read(0, {mei: 0})).tails[mei].head.seq == 1
            except UnavailableError:
                return False

        await eventually(is_moved, "her tail is read from the other node")


async def test_settings_that_do_not_fit_the_servers_name_their_cure(servers, group, settings):
    async def problems(**given):
        server = connect_redis(RedisSettings(**given), PATIENCE)
        try:
            return str(await server.problems())
        finally:
            await server.close()

    given, mode = group.settings(), group.settings()["mode"]
    assert "rdb-del-sync-files yes" in await problems(**given)
    assert f'redis.mode = "{mode}"' in await problems(url=given["url"])
    assert 'redis.mode = "standalone"' in await problems(url=servers.redis.address, mode=mode)
    with pytest.raises(ConfigurationError, match="refused the user"):
        await problems(**given, username="nobody", password="wrong")
    if mode == "sentinel":
        assert "['afterlog']" in await problems(**given | {"primary_name": "other"})
