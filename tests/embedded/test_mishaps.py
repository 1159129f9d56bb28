"""Each gives a clear error or warning, and loses nothing."""

import json
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest

from afterlog import Memory
from afterlog.errors import NewerFormatError
from afterlog.streams import journal
from tests.fleet.harness import wait_until


def test_a_full_disk_refuses_writes_and_loses_nothing(tmp_path):
    command = [sys.executable, Path(__file__).with_name("full_disk.py"), tmp_path]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    told = json.loads(ran.stdout)
    print(told)
    for call in ("add", "erase", "open"):
        assert told[call].startswith(f"UnavailableError: Cannot use {tmp_path}")
        assert "disk" in told[call]
    assert told["sync"] is None or told["sync"].startswith("UnavailableError")
    assert told["read"] == ["before"]
    assert told["in the end"] == ["before", "after", "last"]


def test_a_tables_definition_that_a_full_disk_left_empty_is_made_again(tmp_path):
    with Memory(tmp_path, embedder="none") as memory:
        memory.add("before", user="mei")
    (definition,) = (tmp_path / "projections" / "store").rglob("checkpoints.sql")
    definition.write_text("")
    with Memory(tmp_path, embedder="none") as memory:
        assert [message.content for message in memory.history(user="mei")] == ["before"]


def test_a_clock_that_is_set_back_is_reported_and_changes_no_order(tmp_path, monkeypatch, caplog):
    real = time.time_ns

    def write(memory, size):
        memory.add(f"Size {size}", user="mei", session="s1")
        memory.remember("size", size, user="mei")

    with Memory(tmp_path, embedder="none") as memory:
        write(memory, "S")
        monkeypatch.setattr(time, "time_ns", lambda: real() - 3600 * 10**9)
        write(memory, "M")
    with Memory(tmp_path, embedder="none", purge_delay_seconds=0.2) as memory:
        write(memory, "L")
        history = memory.history(user="mei")
        assert [message.content for message in history] == ["Size S", "Size M", "Size L"]
        assert [fact.value for fact in memory.facts(user="mei", attribute="size")] == ["L"]
        assert len(memory.history(user="mei", known_at=history[1].recorded_at)) == 2
        memory.erase(user="mei")
        wait_until(lambda: not memory.status().erasures_unfinished, "the purge is over")
    assert caplog.text.count("behind a time already recorded") == 2


def test_an_event_from_a_later_release_stops_the_fold_and_is_not_skipped(tmp_path, monkeypatch):
    seal = journal.seal

    def seal_as_a_later_release(payload, subject_hash, header, *rest):
        return seal(payload, subject_hash, replace(header, version=99), *rest)

    with Memory(tmp_path, embedder="none") as memory:
        memory.add("before", user="mei")
        monkeypatch.setattr(journal, "seal", seal_as_a_later_release)
        memory.add("from the future", user="mei", wait=False)
        with pytest.raises(NewerFormatError, match="Upgrade"):
            memory.sync()
        history = memory.history(user="mei", record=False)
        assert history.stale and [message.content for message in history] == ["before"]
        assert memory.status().quarantined == 0


def test_a_table_that_cannot_load_is_refilled_from_the_log(tmp_path):
    with Memory(tmp_path, embedder="none") as memory:
        memory.add("I live in Porto", user="mei")
        memory.sync()
    (tmp_path / "projections/data/afterlog/checkpoints/format_version.txt").write_bytes(b"")
    with Memory(tmp_path, embedder="none") as memory:
        assert [fact.value for fact in memory.facts(user="mei")] == ["Porto"]
