"""Shards, on real servers."""

import itertools
import socket
import threading
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer

import pytest

from afterlog import Memory
from afterlog.errors import ConfigurationError, UnavailableError
from afterlog.projections.stores.clickhouse.servers import literal
from deploy.local.server import HOST
from deploy.local.worker import Worker
from tests.fleet.clickhouse_cluster import running_cluster
from tests.fleet.harness import PATIENCE, once_answered, wait_until
from tests.markers import MARKER, files_holding

pytestmark = pytest.mark.fleet

USERS = [f"customer-{n}" for n in range(30)]


@pytest.fixture(scope="module")
def cluster(request):
    return running_cluster(request.config)


class Store:
    def __init__(self, cluster, settings, memory):
        self.cluster, self.settings, self.memory = cluster, settings, memory
        self.database = settings["clickhouse"]["database"]

    def query(self, shard, sql):
        sql = sql.replace("DB", self.database)
        return self.cluster.query(self.cluster.servers[shard], sql).split()

    def users_on(self, shard):
        subjects = self.query(shard, "SELECT DISTINCT subject FROM DB.episodes_g1 ORDER BY 1")
        return [subject.removeprefix("user:") for subject in subjects]


@pytest.fixture(scope="module")
def store(servers, cluster, tmp_path_factory):
    """It is written on one server, and then moved to two shards."""
    settings = servers.new_store(partitions=4) | {"embedder": "none", "reader": "none"}
    settings["redis"]["idle_seconds"] = 1  # So that reads come to ClickHouse.
    folder = tmp_path_factory.mktemp("worker")
    with Worker(folder, settings), Memory(**settings) as memory:
        for user in USERS:
            memory.add(f"My email is {user}@example.com", user=user, wait=False)
        memory.sync(timeout=PATIENCE)
    database = settings["clickhouse"]["database"]
    settings["clickhouse"] = cluster.as_shards(database, 2)
    with Worker(folder, settings), Memory(**settings) as memory:
        once_answered(lambda: memory.sync(timeout=PATIENCE))
        yield Store(cluster, settings, memory)
    cluster.drop(database)


def emails(memory):
    return sorted(fact.value for fact in memory.tenant.facts(attribute="email", limit=100).items)


EMAILS = sorted(f"{user}@example.com" for user in USERS)


def test_a_subject_lies_on_one_shard_with_its_partitions_checkpoint(store):
    first, second = store.users_on(0), store.users_on(1)
    assert first and second and sorted(first + second) == sorted(USERS)
    for shard in (0, 1):
        where = "FROM DB.checkpoints WHERE projection = 'g1'"
        assert store.query(shard, f"SELECT DISTINCT partition % 2 {where}") == [str(shard)]
        assert store.query(shard, "EXISTS DB.messages") == ["0"]
    counts = [store.query(n, "SELECT count() FROM DB.shard_messages")[0] for n in (0, 1)]
    assert sum(map(int, counts)) == len(USERS)
    assert emails(store.memory) == EMAILS


def test_with_a_shard_down_its_part_is_missed_and_the_others_subjects_are_read(store):
    here, second = store.users_on(0)[0], store.cluster.servers[1]
    second.kill()
    try:
        (message,) = store.memory.history(user=here, record=False)
        assert here in message.content
        with pytest.raises(UnavailableError):
            emails(store.memory)
    finally:
        second.start()
    assert once_answered(lambda: emails(store.memory)) == EMAILS


def test_a_shard_that_loses_its_database_is_refilled_alone(store):
    tables = "SELECT uuid FROM system.tables WHERE database = 'DB' AND name = 'episodes_g1'"
    before, users = store.query(0, tables), store.users_on(1)
    store.query(1, "DROP DATABASE DB SYNC")
    assert once_answered(lambda: emails(store.memory)) == EMAILS
    assert (store.query(0, tables), store.users_on(1)) == (before, users)


def test_an_erasure_clears_each_shards_disk_and_is_filtered_again_after_a_loss(store):
    memory, users = store.memory, [store.users_on(0)[0], store.users_on(1)[0]]
    for user in users:
        memory.add(f"The word is {MARKER}", user=user, session="gone")
    memory.sync(timeout=PATIENCE)
    for server, user in zip(store.cluster.servers, users, strict=False):
        assert files_holding([MARKER.encode()], server.folder)
        assert memory.erase_session("gone", user=user, wait=True).certificate
        assert files_holding([MARKER.encode()], server.folder) == []
    erased = "SELECT DISTINCT value FROM DB.erased ORDER BY value"
    listed = store.query(1, erased)
    assert listed
    store.query(1, "DROP TABLE DB.erased SYNC")

    def is_back():
        return store.query(1, "EXISTS DB.erased") == ["1"] and store.query(1, erased) == listed

    wait_until(is_back, "the second shard has its list of what is erased again")


@pytest.mark.parametrize("order", [[0], [1, 0], [0, 1, 2]])
def test_another_number_or_order_of_shards_is_refused(store, order):
    first, *others = (store.cluster.servers[n].address for n in order)
    clickhouse = store.settings["clickhouse"] | {"url": first, "other_shards": others}
    with pytest.raises(ConfigurationError, match="another number of ClickHouse shards"):
        Memory(**store.settings | {"clickhouse": clickhouse})


def test_more_shards_than_partitions_are_refused(cluster, settings):
    settings["clickhouse"] = cluster.as_shards("unmade", 3)
    with pytest.raises(ConfigurationError, match="2 partitions cannot fill 3"):
        Memory(**settings)


def test_a_shard_that_the_first_cannot_query_is_refused(servers, cluster, settings):
    database = settings["clickhouse"]["database"]
    single = servers.clickhouse  # It has no native port open.
    first = cluster.servers[0]
    url = first.address.replace("//", f"//{first.username}:{first.password}@")
    other = single.address.replace("//", f"//{single.username}:{single.password}@")
    settings["clickhouse"] = {"url": url, "other_shards": [other], "database": database}
    with pytest.raises(ConfigurationError, match="cannot query the shard at") as raised:
        Memory(**settings)
    assert first.password not in str(raised.value)
    cluster.drop(database)


@contextmanager
def round_robin(ports):
    turns = itertools.cycle(ports)

    def copy(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    class Balance(BaseRequestHandler):
        def handle(self):
            with socket.create_connection((HOST, next(turns))) as server:
                threading.Thread(target=copy, args=(server, self.request), daemon=True).start()
                copy(self.request, server)

    with ThreadingTCPServer((HOST, 0), Balance) as balancer:
        balancer.daemon_threads = True
        threading.Thread(target=balancer.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://{HOST}:{balancer.server_address[1]}"
        finally:
            balancer.shutdown()


def test_several_servers_behind_one_url_are_refused_and_left_untouched(cluster, settings):
    with round_robin([server.port for server in cluster.servers[:2]]) as url:
        settings["clickhouse"] = cluster.as_shards("balanced", 1) | {"url": url}
        with pytest.raises(ConfigurationError, match="Several ClickHouse servers answer"):
            Memory(**settings)
    assert {cluster.query(each, "EXISTS DATABASE balanced") for each in cluster.servers} == {"0\n"}


def test_any_password_reaches_the_other_shards_as_it_is(cluster):
    password = "a'b\\c {x:String} 100% 密,\n"
    said = cluster.query(cluster.servers[0], f"SELECT hex({literal(password)})")
    assert bytes.fromhex(said).decode() == password
