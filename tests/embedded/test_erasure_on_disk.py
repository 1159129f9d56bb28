import json
import logging
import shutil
import sqlite3
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import AsyncMock, Mock

import chdb
import pytest

from afterlog import Memory
from afterlog.errors import ConfigurationError, ConflictError
from afterlog.services.cli.main import run as afterlog
from afterlog.services.governance.erasure.shared_copies import orphans
from afterlog.streams import keyring
from tests.erasure.cracking import recoverable, runtime_of
from tests.markers import ERASURES, MARKER, files_holding, spread, tables_holding


def tables(store):
    with closing(chdb.connect(str(store / "projections"))) as clickhouse:
        return tables_holding(lambda sql: clickhouse.query(sql, "TSV").data(), "afterlog")


def wrapped_keys(store):
    with closing(sqlite3.connect(store / "keys.sqlite")) as keys:
        return dict(keys.execute("SELECT id, wrapped FROM keys"))


@pytest.mark.parametrize("extent", ERASURES)
def test_erased_text_is_nowhere_and_nothing_brings_it_back(tmp_path, monkeypatch, caplog, extent):
    store, scratch = tmp_path / "store", tmp_path / "tmp"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    caplog.set_level(logging.DEBUG, "afterlog")
    with Memory(store) as memory:
        spread(memory, "mei")
        assert {"episodes_g1", "episodes_g2", "facts_g2"} <= set(tables(store))
        assert files_holding([MARKER.encode()], store)
        before = wrapped_keys(store)

        ERASURES[extent](memory, "mei")
        memory.sync()

        destroyed = [
            before[key]
            for key, wrapped in wrapped_keys(store).items()
            if not wrapped and key in before
        ]
        assert destroyed
        assert files_holding([MARKER.encode(), *destroyed], tmp_path) == tables(store) == []
        memory.rebuild()
        assert files_holding([MARKER.encode()], tmp_path) == tables(store) == []
    shutil.rmtree(store / "projections")
    with Memory(store) as memory:
        memory.sync()
        assert files_holding([MARKER.encode()], tmp_path) == tables(store) == []
        assert memory.audit.verify().ok
    assert MARKER not in caplog.text.lower()


def test_clickhouse_drops_an_erased_row_that_a_stale_worker_sends(tmp_path):
    with (
        Memory(tmp_path, embedder="none") as memory,
        closing(chdb.connect(str(tmp_path / "projections"))) as clickhouse,
    ):
        ids = [memory.add(text, user="mei", session=text).ids[0] for text in ("a", "b", "c")]
        memory.sync()
        rows = clickhouse.query("SELECT * FROM afterlog.episodes_g1", "JSONEachRow").data()
        memory.forget(ids[0], user="mei")
        memory.erase_session("b", user="mei", wait=True)
        clickhouse.query(f"INSERT INTO afterlog.into_episodes_g1 FORMAT JSONEachRow {rows}")
        left = clickhouse.query("SELECT text FROM afterlog.episodes_g1", "TSV").data()
        assert set(left.split()) == {"c"}


def test_an_erasure_that_was_cut_short_is_finished_at_the_next_start(tmp_path, monkeypatch):
    async def crash(*_):
        raise RuntimeError("the process dies here")

    with monkeypatch.context() as patch, Memory(tmp_path, embedder="none") as memory:
        memory.add(MARKER, user="mei")
        patch.setattr("afterlog.streams.journal.Journal.append_erasures", crash)
        with pytest.raises(RuntimeError):
            memory.erase(user="mei")
        assert memory.history(user="mei") == []
        assert memory.privacy.erasures().items[0].state == "hidden"
    with Memory(tmp_path, embedder="none") as memory:
        memory.sync()
        assert memory.privacy.erasures().items[0].state == "done"
        assert files_holding([MARKER.encode()], tmp_path) == []


def test_a_ledger_erases_again_what_an_older_backup_brings_back(tmp_path):
    store, backup = tmp_path / "store", tmp_path / "backup"
    with Memory(store, embedder="none") as memory:
        memory.add(MARKER, user="mei")
        memory.add("My email is old@example.com", user="li")
        (correction,) = memory.add("My new email is new@example.com", user="li").ids
        released = memory.privacy.place_hold("an old case", user="mei").id
    shutil.copytree(store, backup, symlinks=True)
    with Memory(store, embedder="none") as memory:
        memory.privacy.release_hold(released)
        for name in ("al", "bo"):
            memory.erase(user=name)
        memory.erase(user="mei")
        memory.forget(correction, user="li")
        memory.privacy.opt_out(user="li")
        ledger = memory.privacy.ledger()
    with Memory(backup, embedder="none") as memory:
        assert memory.history(user="mei", record=False)
        holds = {name: memory.privacy.place_hold("a case", user=name).id for name in ("al", "bo")}
        with pytest.raises(ConflictError, match="2 of 4 .*{al}.*{bo}".format(**holds)):
            memory.privacy.reapply(ledger)
        assert not memory.history(user="mei", record=False)
        assert memory.add("Hello", user="li").opted_out
        for hold in holds.values():
            memory.privacy.release_hold(hold)
        assert memory.privacy.reapply(ledger).erasures == 2
        assert memory.privacy.reapply(ledger).erasures == 0
        memory.sync()
        assert (len(memory.history(user="mei")), len(memory.history(user="li"))) == (0, 1)
        assert [fact.status for fact in memory.facts(user="li", history=True)] == ["pending"]
        assert files_holding([MARKER.encode()], backup) == []


async def test_a_purge_of_many_subjects_keeps_within_what_a_server_takes_for_a_parameter():
    runtime, subjects = Mock(), [f"{n:032x}" for n in range(5000)]
    select = runtime.live.tables.clickhouse.select_rows = AsyncMock(return_value=[])
    request = Mock(reason="request")
    await orphans(runtime, [SimpleNamespace(subject_hash=s, request=request) for s in subjects])
    sent = [call.kwargs["asked"] for call in select.call_args_list]
    assert [subject for some in sent for subject in some] == subjects
    assert max(len(str(some)) for some in sent) < 128 * 1024


def test_a_key_with_more_cuts_than_a_record_takes_is_rotated_and_erased(tmp_path, monkeypatch):
    monkeypatch.setattr(keyring, "_CUTS_A_PIECE", 2)
    with Memory(tmp_path, embedder="none", reader="none") as memory:
        runtime, run = runtime_of(memory), memory._connection.run

        def living():
            whose = runtime.journal.secret.subject_hash("default", "user:mei")
            return [k for k in run(runtime.stores.keys.of_subject(whose)) if k.wrapped]

        memory.add(
            [{"role": "user", "content": f"qzword{n}x", "id": f"m{n}"} for n in range(4)],
            user="mei",
            session="s",
        )
        earlier = []
        for n in range(3):
            earlier += living()
            memory.forget(f"m{n}", user="mei", wait=True)
        assert len(living()) > 2
        assert files_holding([key.wrapped for key in earlier], tmp_path) == []
        memory.privacy.rotate_master_key()
        run(runtime.stores.keys.put(earlier))  # As a process that was paused might.
        assert [n for n in range(4) if f"qzword{n}x" in recoverable(memory)] == [3]
    shutil.rmtree(tmp_path / "projections")
    with Memory(tmp_path, embedder="none", reader="none") as memory:
        runtime, run = runtime_of(memory), memory._connection.run
        assert [m.id for m in memory.history(user="mei", record=False)] == ["m3"]
        assert memory.erase_session("s", user="mei", wait=True).keys == 1
        assert living() == []


def test_a_certificate_says_when_a_message_of_the_first_format_stays_in_the_log(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "released" / "stored_by_0_1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="tar")
    with Memory(tmp_path, embedder="none", reader="none") as memory:
        old = memory.history(user="mei", record=False)[0].id
        (new,) = memory.add("I live in Qzdingo", user="mei", session="s9").ids
        done = [memory.forget(each, user="mei", wait=True) for each in (new, old)]
        assert [each.certificate["ciphertext_remains"] for each in done] == [False, True]
        left = recoverable(memory)
        assert "i live in porto" in left and "qzdingo" not in left
        memory.rebuild()
        assert "Porto" not in str([memory.history(user="mei"), memory.facts(user="mei")])


@pytest.mark.parametrize("taken", ["before", "after"])
def test_a_restore_destroys_a_forgotten_question_and_keeps_its_answer(tmp_path, taken):
    store, restored, ledger = tmp_path / "store", tmp_path / "restored", tmp_path / "ledger.json"
    question = {"role": "assistant", "content": "What is your order number, qzokapi?", "id": "q"}
    with Memory(store, embedder="none", reader="none") as memory:
        memory.add([question, "2033568069"], user="mei", session="s")
    for moment in ("before", "after"):
        if moment == taken:
            assert afterlog(["--data", str(store), "export", str(tmp_path / "backup")]) == 0
        with Memory(store, embedder="none", reader="none") as memory:
            memory.forget("q", user="mei", wait=True)
            memory.privacy.opt_out(user="li")
            ledger.write_text(json.dumps(memory.privacy.ledger()))
    options = ["--ledger", str(ledger), "--master-key-file", str(store / "master.key")]
    assert afterlog(["--data", str(restored), "restore", str(tmp_path / "backup"), *options]) == 0
    shutil.copy(store / "master.key", restored)
    with Memory(restored, embedder="none", reader="none") as memory:
        assert [fact.value for fact in memory.facts(user="mei")] == ["2033568069"]
        assert "qzokapi" not in recoverable(memory)
        assert memory.add("Hello", user="li").opted_out and memory.audit.verify().ok


def test_a_store_that_has_lost_its_log_of_erasures_does_not_open(tmp_path):
    Memory(tmp_path, embedder="none", reader="none").close()
    with closing(sqlite3.connect(tmp_path / "log.sqlite")) as log, log:
        log.execute("DELETE FROM erasures")
    with pytest.raises(ConfigurationError, match="log of erasures is empty"):
        Memory(tmp_path, embedder="none", reader="none")
