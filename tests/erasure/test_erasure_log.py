"""Finished erasures, opt-outs and holds are looked up, and no process keeps them."""

import uuid
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from unittest.mock import patch

import pytest

from afterlog import Memory
from afterlog.errors import ConflictError, NotFoundError
from afterlog.projections.stores.clickhouse import client
from afterlog.services.governance.erasure import retention
from afterlog.streams.control import erasure_log
from afterlog.streams.control.log import ControlLog
from deploy.local.worker import Worker
from tests.erasure.cracking import runtime_of
from tests.fleet.harness import running_servers

PLAIN = {"embedder": "none", "reader": "none", "purge_delay_seconds": 0}
LONG_AGO = datetime.now(UTC) - timedelta(days=90)


class Store:
    """It can be opened again, as by a new process."""

    def __init__(self, *place, **settings):
        self._open = lambda: Memory(*place, **settings)
        self.memory = self._open()

    def restart(self):
        self.memory.sync()
        self.run(self.erasures.archive_finished())
        self.memory.close()
        self.memory = self._open()
        return self.memory

    @property
    def erasures(self):
        return runtime_of(self.memory).control.erasures

    def run(self, work):
        return self.memory._connection.run(work)

    def sql(self, statement):
        self.run(runtime_of(self.memory).stores.clickhouse.command(statement))


@pytest.fixture(scope="module", params=["embedded", pytest.param("fleet", marks=pytest.mark.fleet)])
def store(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    with ExitStack() as stack:
        stack.enter_context(patch.object(erasure_log, "ARCHIVED_FROM", 1))
        stack.enter_context(patch.object(retention, "_CHECK_SECONDS", 3600))
        if request.param == "embedded":
            store = Store(folder, **PLAIN)
        else:
            servers = running_servers(request.config)
            settings = servers.new_store() | PLAIN
            stack.callback(servers.drop_databases, settings["clickhouse"]["database"])
            stack.enter_context(Worker(folder, settings))
            store = Store(**settings)
        stack.callback(lambda: store.memory.close())
        yield store


@pytest.fixture
def tenant():
    return uuid.uuid4().hex


def old(content, **fields):
    return {"role": "user", "content": content, "at": LONG_AGO.isoformat(), **fields}


def test_a_new_process_holds_nothing_finished_and_finds_it_all(store, tenant):
    memory = store.memory.using(tenant=tenant)
    for name in ("ann", "bo", "cy", "di"):
        memory.add(old("I am allergic to peanuts", id="m1"), user=name, session="s")
    memory.add("Hello", user="bo", session="s")
    receipt = memory.history(user="ann").receipt
    fact = memory.facts(user="bo")[0].id
    jobs = [memory.erase(user="ann").id, memory.forget(fact, user="bo").id]
    memory.privacy.opt_out(user="cy")
    memory.privacy.release_hold(memory.privacy.place_hold("closed", user="cy").id)
    hold = memory.privacy.place_hold("open", user="di")

    for loses_its_table in (False, True):
        memory = store.restart().using(tenant=tenant)
        assert not (store.erasures._held or store.erasures.unfinished)
        if loses_its_table:
            store.sql("DROP TABLE erasure_log SYNC")
        assert memory.add("Hello", user="cy").opted_out
        assert memory.privacy.policy().holds == [hold] == memory.privacy.policy(user="di").holds
        with pytest.raises(ConflictError, match=hold.id):
            memory.erase(user="di")
        first = memory.privacy.erasures(limit=1)
        second = memory.privacy.erasures(limit=1, cursor=first.cursor)
        assert [each.id for each in (*second.items, *first.items)] == jobs and not second.cursor
        assert memory.privacy.erasures(id=jobs[0]).items[0].certificate["erasure"] == jobs[0]
        assert store.memory.privacy.erasures(id=jobs[0]).items == []  # Of another tenant.
        with pytest.raises(NotFoundError, match=jobs[0]):
            memory.replay(receipt)
        assert memory.forget(fact, user="bo").id == jobs[1]

    store.restart().rebuild()
    memory = store.memory.using(tenant=tenant)
    assert memory.facts(user="bo") == [] and len(memory.history(user="bo")) == 2
    ledger = store.memory.privacy.ledger()
    assert [r["erased"]["id"] for r in ledger["erasures"] if r["tenant"] == tenant] == jobs
    memory.privacy.release_hold(hold.id)
    assert memory.erase(user="di", wait=True).messages == 1
    assert store.memory.audit.verify(heads=[store.memory.audit.head()]).ok


def test_a_write_looks_up_nobody_who_never_opted_out(store, tenant):
    store.memory.using(tenant=tenant).privacy.opt_out(user="ann")
    store.restart()
    hash_of = runtime_of(store.memory).journal.secret.subject_hash
    with patch.object(store.erasures, "of", side_effect=AssertionError):
        assert not store.run(store.erasures.opted_out(hash_of(tenant, "user:bo")))
    assert store.run(store.erasures.opted_out(hash_of(tenant, "user:ann")))


@contextmanager
def before_the_request(action):
    """After its writer has looked for holds."""
    real, waiting = ControlLog.append_for, [action]

    async def append_for(control, events):
        events = list(events)
        if waiting and events and events[0][1].type == "erasure-requested":
            await waiting.pop()()
        await real(control, events)

    with patch.object(ControlLog, "append_for", append_for):
        yield
    assert not waiting


@pytest.mark.parametrize("whose", [{"user": "ann"}, {}])
def test_a_hold_that_overtakes_an_erasure_voids_it_for_every_reader(store, tenant, whose):
    memory = store.memory.using(tenant=tenant)
    memory.add("Kept", user="ann")
    erasures = store.erasures

    async def place_hold():
        await memory.aio.privacy.place_hold("a case", **whose)
        await erasures.archive_finished()  # So the hold lies before where a start reads.

    with before_the_request(place_hold), pytest.raises(ConflictError, match="a case"):
        memory.erase(user="ann")
    memory.privacy.release_hold(memory.privacy.policy().holds[0].id)
    with patch.object(erasure_log.ErasureLog, "archive_finished", return_value=None):
        memory = store.restart().using(tenant=tenant)
    store.sql("DROP TABLE erasure_log SYNC")
    assert [m.content for m in memory.history(user="ann")] == ["Kept"]
    assert memory.privacy.erasures().items == []


def test_retention_goes_in_steps_and_spares_whoever_comes_back(store, tenant, monkeypatch):
    memory, names = store.memory.using(tenant=tenant), [f"u{n}" for n in range(7)]
    for name in names:
        memory.add(old("My name is Mei"), user=name, session="old")
    memory.add("Still here", user="u0", session="new")
    memory.privacy.place_hold("a case", user="u1")
    monkeypatch.setattr(retention, "_SUBJECTS_AT_ONCE", 2)
    monkeypatch.setattr(retention.Retention, "_cutoff_us", cutoff_for(tenant))
    monkeypatch.setitem(runtime_of(store.memory).control.privacy.retention_days, tenant, 100_000)
    # As many subjects in one purge as would not fit a query.
    monkeypatch.setattr(client, "chunks", lambda values: [[each] for each in values])
    real = retention.Retention._moved_on

    async def moved_on(*arguments):
        if whose in arguments[1]:
            await memory.aio.add("I am back", user="u2", session="old")
        return await real(*arguments)

    whose = runtime_of(store.memory).journal.secret.subject_hash(tenant, "user:u2")
    monkeypatch.setattr(retention.Retention, "_moved_on", moved_on)

    first = memory.privacy.apply_retention(limit=4)
    rest = memory.privacy.apply_retention(limit=4, cursor=first.cursor)

    assert 0 < first.progress < rest.progress == 1 and rest.cursor is None
    assert (first.subjects + first.held, rest.subjects + rest.held) == (4, 3)
    store.memory.sync()
    assert [len(memory.history(user=name)) for name in names] == [1, 1, 2, 0, 0, 0, 0]
    assert {each.state for each in memory.privacy.erasures().items} == {"done"}
    count = f"SELECT count() FROM episodes_g{memory.status().generation} WHERE tenant = '{tenant}'"
    assert store.run(runtime_of(store.memory).stores.clickhouse.select(count)) == [[4]]


def cutoff_for(tenant):
    """Only this process's calls see it, so no worker's own run gets there first."""
    cutoff = int((LONG_AGO + timedelta(days=1)).timestamp() * 1e6)
    return lambda retention, asked: cutoff if asked == tenant else None
