"""What a power cut or a bad disk does to ClickHouse's files, while it is down or running."""

import shutil
import tarfile
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import chdb
import pytest

from afterlog import Memory
from afterlog.errors import UnavailableError
from afterlog.projections.stores.clickhouse.damaged_parts import Part, has_lost
from deploy.local.worker import Worker
from tests.fleet.harness import (
    PATIENCE,
    clickhouse_client,
    once_answered,
    running_servers,
    wait_until,
)
from tests.markers import MARKER, files_holding

SAID = [f"My email is {MARKER}@example.com", "The kettle is broken", "It is order ORD-789012"]


def empty(part):
    for file in part.iterdir():
        file.write_bytes(b"")


def zero(part):
    (part / "data.bin").write_bytes(bytes((part / "data.bin").stat().st_size))


class Embedded:
    def __init__(self, folder, config, stack):
        self.folder = folder
        self._open()
        stack.callback(lambda: self.memory.close())

    def query(self, sql):
        with closing(chdb.connect(str(self.folder / "projections"))) as clickhouse:
            return clickhouse.query(sql.replace("DB", "afterlog"), "TSV").data().split()

    def restart(self, meanwhile):
        self.memory.close()
        meanwhile()
        self._open()

    def _open(self):
        self.memory = Memory(self.folder, embedder="none", purge_delay_seconds=0)


class Fleet:
    def __init__(self, folder, config, stack):
        servers = running_servers(config)
        self._server, self.folder = servers.clickhouse, servers.clickhouse.folder
        self._settings = servers.new_store(partitions=1) | {"embedder": "none"}
        self._database = self._settings["clickhouse"]["database"]
        stack.callback(servers.drop_databases, self._database)
        self._settings["redis"]["idle_seconds"] = 1  # So that reads come to ClickHouse.
        stack.enter_context(Worker(folder, self._settings))
        self.memory = stack.enter_context(Memory(**self._settings, cache_megabytes=1))

    def query(self, sql):
        with clickhouse_client(self._settings) as client:
            return client.raw_query(sql.replace("DB", self._database)).decode().split()

    def restart(self, meanwhile):
        self._server.kill()
        try:
            meanwhile()
        finally:
            self._server.start()


@pytest.fixture(params=[Embedded, pytest.param(Fleet, marks=pytest.mark.fleet)])
def store(request, tmp_path):
    with ExitStack() as stack:
        store = request.param(tmp_path, request.config, stack)
        # More than working memory keeps, so that the rest is only in ClickHouse.
        store.memory.add([*SAID, *["Some words " * 200] * 20], user="mei", wait=False)
        store.memory.add("Thank you", user="mei", wait=False)
        store.memory.sync(timeout=PATIENCE)
        yield store


def first_part(store, table):
    where = f"database = 'DB' AND table = '{table}' AND active"
    return Path(store.query(f"SELECT path FROM system.parts WHERE {where} ORDER BY name")[0])


def assert_never_wrong(memory):
    def is_fresh():
        with suppress(UnavailableError):
            history = memory.history(user="mei", record=False, limit=100)
            facts = memory.facts(user="mei", record=False)
            if not (history.stale or facts.stale):
                assert [message.content for message in history[:3]] == SAID
                assert f"{MARKER}@example.com" in [fact.value for fact in facts]
                return True
        return False

    wait_until(is_fresh, "a read is fresh")


@pytest.mark.parametrize(
    ("table", "damage"),
    [
        ("episodes_g1", empty),
        ("episodes_g1", zero),
        ("facts_g1", shutil.rmtree),
        ("records_g1", shutil.rmtree),
        ("checkpoints", zero),
        ("inventory", zero),
    ],
)
def test_a_part_that_a_power_cut_took_is_refilled(store, table, damage):
    part = first_part(store, table)
    store.restart(lambda: [damage(each) for each in part.parent.glob("all_*")])
    assert_never_wrong(store.memory)
    assert store.memory.add("Hello again", user="mei").ids
    store.memory.sync(timeout=PATIENCE)
    assert store.memory.audit.verify().ok
    assert store.query("SELECT name FROM system.detached_parts WHERE database = 'DB'") == []


@pytest.mark.parametrize("how", ["DETACH PARTITION tuple()", "DROP PARTITION tuple()"])
def test_a_part_that_goes_while_it_runs_is_refilled_and_an_erasure_is_whole(store, how):
    # Working memory lets the first go, so it can be read only if it has been refilled.
    said = ["I stay", *["Some words " * 200] * 20, "Thank you"]
    store.memory.add(said[:-1], user="li")
    store.memory.add(said[-1], user="li")
    store.memory.sync(timeout=PATIENCE)
    store.query(f"ALTER TABLE DB.episodes_g1 {how}")
    assert once_answered(lambda: store.memory.erase(user="mei", wait=True)).certificate
    assert files_holding([MARKER.encode()], store.folder) == []
    history = once_answered(lambda: store.memory.history(user="li", limit=100))
    assert [message.content for message in history] == said
    count = "SELECT uniqExact(seq, n) FROM DB.episodes_g1 WHERE subject = 'user:li'"
    store.memory.sync(timeout=PATIENCE)
    assert store.query(count) == [str(len(said))]


def test_no_erasure_is_certified_while_a_detached_part_holds_its_text(store):
    part = first_part(store, "episodes_g1")
    copy = shutil.copytree(part, part.parent / "detached" / f"ignored_{part.name}")
    assert store.memory.erase(user="mei", wait=True).certificate
    assert not copy.exists()
    assert files_holding([MARKER.encode()], store.folder) == []


def test_merges_are_synced_and_sound_tables_are_left_alone(store):
    tables = "FROM system.tables WHERE database = 'DB' AND engine LIKE '%MergeTree'"
    synced = "engine_full LIKE '%min_rows_to_fsync_after_merge = 1%'"
    assert store.query(f"SELECT name {tables} AND NOT {synced}") == []
    before = store.query(f"SELECT uuid {tables} ORDER BY name")
    store.memory.erase(user="mei", wait=True)  # It leaves empty parts.
    store.memory.add("Hello", user="li")
    store.memory.sync(timeout=PATIENCE)
    store.query("OPTIMIZE TABLE DB.records_g1 FINAL")
    store.restart(lambda: None)
    store.memory.add("Hello again", user="li")
    store.memory.sync(timeout=PATIENCE)
    # A fleet's table of keys may have been made since.
    assert set(before) <= set(store.query(f"SELECT uuid {tables}"))


@pytest.mark.fleet
@pytest.mark.parametrize("store", [Fleet], indirect=True)
def test_an_erasure_destroys_the_keys_that_a_lost_part_held(store):
    memory = store.memory
    memory.add("Hello", user="li")
    wait_until(lambda: store.query("EXISTS TABLE DB.keys") == ["1"], "the worker has made it")
    wait_until(lambda: store.query("SELECT uniq(id) > 2 FROM DB.keys") == ["1"], "keys are there")
    first = first_part(store, "keys")
    memory.add("Hello", user="bo")
    wait_until(lambda: store.query("SELECT uniq(id) > 3 FROM DB.keys") == ["1"], "more are there")
    store.restart(lambda: shutil.rmtree(first))
    assert once_answered(lambda: memory.erase(user="mei")).keys == 1
    assert once_answered(lambda: memory.history(user="mei")) == []


def test_a_released_stores_tables_are_made_durable_and_mended(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "released/0.1/store.tar.xz") as archive:
        archive.extractall(tmp_path, filter="tar")
    for part in (tmp_path / "projections/data/afterlog").glob("episodes_g*/all_*"):
        empty(part)
    with ExitStack() as stack:
        store = Embedded(tmp_path, None, stack)
        assert store.memory.history(user="mei", record=False)
        unsynced = "engine LIKE '%MergeTree' AND engine_full NOT LIKE '%fsync_after_merge = 1%'"
        assert store.query(f"SELECT name FROM system.tables WHERE {unsynced}") == []


BEFORE = [Part(1, 4, 1, 40, 7), Part(5, 5, 5, 3, 8), Part(6, 6, 6, 2, 9)]


@pytest.mark.parametrize(
    ("now", "while_running", "after_a_restart"),
    [
        ([Part(1, 6, 1, 45, 1)], False, False),
        ([Part(1, 6, 7, 0, 1)], False, False),  # Purged.
        ([Part(1, 6, 1, 42, 1)], False, True),  # Merged over a gap, or rid of repeats.
        ([*BEFORE[:2], Part(6, 6, 6, 9, 1)], False, True),  # Its number was given again.
        (BEFORE[:2], True, True),
        ([BEFORE[0], BEFORE[2]], True, True),
    ],
)
def test_a_loss_is_told_from_merges_and_purges(now, while_running, after_a_restart):
    assert has_lost("facts_g1", BEFORE, now, restarted=False) == while_running
    assert has_lost("facts_g1", BEFORE, now, restarted=True) == after_a_restart
