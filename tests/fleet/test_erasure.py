"""Erased text is in no store of a fleet, and a worker that slept through it brings none back."""

import asyncio
import signal

import pytest
import redis

from afterlog import Memory
from afterlog.streams.control.log import ControlLog
from tests.fleet.harness import PATIENCE, clickhouse_client, wait_until
from tests.markers import ERASURES, MARKER, files_holding, spread, tables_holding

pytestmark = pytest.mark.fleet


class Search:
    def __init__(self, servers, settings, sql, workers_folder):
        self._servers, self._sql = servers, sql
        self._name = name = settings["kafka"]["prefix"]
        self._workers_folder = workers_folder
        self.topics = list((servers.kafka.folder / "data").glob(f"{name}.*"))

    def places(self):
        files = files_holding([MARKER.encode()], *self.folders(), self._workers_folder)
        return [*tables_holding(self._query, self._name), *self._redis_keys(), *files]

    def folders(self):
        return [self._servers.clickhouse.folder, self._servers.redis.folder, *self.topics]

    def wrapped_keys(self, destroyed):
        sql = "SELECT id, wrapped FROM keys WHERE id != '' AND destroyed = {destroyed:Bool}"
        return dict(self._sql.query(sql, {"destroyed": destroyed}).result_rows)

    def _query(self, sql):
        return self._sql.raw_query(sql).decode()

    def _redis_keys(self):
        with redis.from_url(self._servers.redis.address) as client:
            keys = client.scan_iter(f"{{{self._name}:*", _type="hash")
            return [k for k in keys if MARKER.encode() in b"".join(client.hvals(k)).lower()]


@pytest.mark.parametrize("extent", ["subject", "messages"])
def test_erased_text_is_nowhere_and_nothing_brings_it_back(servers, start_worker, tmp_path, extent):
    settings = servers.new_store(session_seconds=4, key_segment_ms=1000, key_compaction_lag_ms=1000)
    settings["embedder"] = "none"
    sleeper = start_worker(settings)
    with Memory(**settings) as memory, clickhouse_client(settings) as sql:
        spread(memory, "mei")
        search = Search(servers, settings, sql, tmp_path)
        assert {"episodes_g1", "episodes_g2", "facts_g2"} <= set(search.places())
        assert any(isinstance(place, bytes) for place in search.places()), "it is in Redis"
        wait_until(lambda: search.wrapped_keys(destroyed=False), "the keys are projected")
        before = search.wrapped_keys(destroyed=False)
        assert files_holding([key.encode() for key in before.values()], *search.topics)

        # Just after a flush, so that the worker falls asleep on rows that it has yet to insert.
        memory.add("Thank you", user="li")
        memory.sync(timeout=PATIENCE)
        late = memory.add(f"Once more: {MARKER}", user="mei", session="s1").ids[0]
        sleeper.process.send_signal(signal.SIGSTOP)
        other = start_worker(settings)
        wait_until(lambda: other.partitions == [0, 1], "the other takes over")
        memory.forget(late, user="mei")
        ERASURES[extent](memory, "mei")
        memory.sync(timeout=PATIENCE)
        assert search.places() == []

        sleeper.process.send_signal(signal.SIGCONT)
        wait_until(lambda: len(sleeper.partitions) == 1, "the sleeper is back")
        memory.sync(timeout=PATIENCE)
        assert search.places() == []
        memory.rebuild()
        memory.sync(timeout=PATIENCE)
        assert search.places() == []
        assert memory.audit.verify().ok

        destroyed = [before[key].encode() for key in search.wrapped_keys(True) if key in before]
        assert destroyed
        wait_until(lambda: not files_holding(destroyed, *search.folders()), "the keys are gone")


def test_a_server_that_has_not_heard_of_an_opt_out_obeys_it(settings, start_worker, monkeypatch):
    settings |= {"embedder": "none", "reader": "none"}
    start_worker(settings)
    monkeypatch.setattr(ControlLog, "follow", lambda _: asyncio.Event().wait())
    with Memory(**settings) as one, Memory(**settings) as other:
        other.add("Hello", user="mei")
        one.privacy.opt_out(user="mei")
        assert other.add("My email is mei@example.com", user="mei").opted_out
