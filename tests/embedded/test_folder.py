import asyncio
import base64
import shutil
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing

import pytest

from afterlog import AsyncMemory, Memory
from afterlog.errors import ConfigurationError, FolderInUseError, NewerFormatError

KEY = base64.b64encode(bytes(range(32))).decode()


@pytest.fixture(autouse=True)
def keywords_alone(monkeypatch):
    monkeypatch.setenv("AFTERLOG_EMBEDDER", "none")


@pytest.fixture
def store(tmp_path):
    with Memory(tmp_path / "store") as memory:
        memory.add("hello", user="mei")
    return tmp_path / "store"


def contents(folder, **settings):
    with Memory(folder, **settings) as memory:
        return [message.content for message in memory.history(user="mei")]


def execute(path, sql):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(sql)


def test_the_log_holds_no_text_and_no_id(tmp_path):
    secrets = ["wombat-user", "wombat-session", "wombat-id", "wombat text", "袋熊", "wombat-agent"]
    with Memory(tmp_path) as memory:
        message = {"role": "user", "content": "wombat text 袋熊", "id": "wombat-id"}
        memory.using(agent="wombat-agent").add(
            message, user="wombat-user", session="wombat-session"
        )
        memory.remember("pet", "wombat text", user="wombat-user")
        memory.context("wombat text", user="wombat-user", session="wombat-session")
        stored = b"".join(path.read_bytes() for path in tmp_path.glob("*.sqlite*"))
    assert b'"type":"messages"' in stored
    assert [secret for secret in secrets if secret.encode() in stored] == []


def test_only_the_owner_can_read_the_master_key_and_the_projections(store):
    assert stat.S_IMODE((store / "master.key").stat().st_mode) == 0o600
    assert stat.S_IMODE((store / "projections").stat().st_mode) == 0o700


def test_a_master_key_from_a_setting_is_not_written_down(tmp_path):
    with Memory(tmp_path, master_key=KEY) as memory:
        memory.add("hello", user="mei")
    assert not (tmp_path / "master.key").exists()
    with pytest.raises(ConfigurationError, match="AFTERLOG_MASTER_KEY"):
        Memory(tmp_path)
    assert contents(tmp_path, master_key=KEY) == ["hello"]


@pytest.mark.parametrize("way", ["copy", "zip"])
def test_a_copy_that_keeps_no_links_opens_whole(store, tmp_path, way):
    copy = tmp_path / "copy"
    if way == "zip":
        shutil.unpack_archive(shutil.make_archive(copy, "zip", store), copy)
    else:
        shutil.copytree(store, copy)
    found = []
    for folder in (store, copy):
        with Memory(folder, embedder="none") as memory:
            found.append(memory.history(user="mei", record=False))
    assert found[0] == found[1] != []
    assert all(table.is_symlink() for table in copy.glob("projections/data/*/*"))


def test_a_wrong_master_key_is_refused_and_loses_nothing(store):
    with pytest.raises(ConfigurationError, match="Wrong master key"):
        Memory(store, master_key=KEY)
    with pytest.raises(ConfigurationError, match="not 32 bytes"):
        Memory(store, master_key="hunter2")
    assert contents(store) == ["hello"]


def test_a_folder_that_another_process_holds_says_what_to_do(store):
    script = f"import afterlog; afterlog.Memory({str(store)!r})"
    with Memory(store):
        other = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "FolderInUseError" in other.stderr
    assert "Stop that process" in other.stderr


def test_a_process_holds_one_folder_at_a_time(store, tmp_path):
    with Memory(store), pytest.raises(FolderInUseError, match=f"already holds {store}"):
        Memory(tmp_path / "second")


def test_a_store_left_open_closes_cleanly_at_exit(tmp_path):
    script = f"import afterlog; afterlog.Memory({str(tmp_path)!r}).add('hello', user='mei')"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    assert contents(tmp_path) == ["hello"]


def test_a_store_from_a_later_release_is_refused(store):
    execute(store / "log.sqlite", "PRAGMA user_version = 99")
    with pytest.raises(NewerFormatError, match="Upgrade"):
        Memory(store)


def test_projections_ahead_of_the_log_are_not_served(store):
    execute(store / "log.sqlite", "DELETE FROM events")
    with pytest.raises(ConfigurationError, match="ahead of the log"):
        Memory(store)


def test_projections_of_another_store_are_not_served(store, tmp_path):
    contents(tmp_path / "other")
    shutil.rmtree(tmp_path / "other" / "projections")
    shutil.copytree(store / "projections", tmp_path / "other" / "projections", symlinks=True)
    with pytest.raises(ConfigurationError, match="another store"):
        Memory(tmp_path / "other")


def test_a_damaged_record_is_quarantined_and_the_rest_are_read(store):
    with Memory(store) as memory:
        memory.add("world", user="mei")
    execute(store / "log.sqlite", "UPDATE events SET value = x'00ff' WHERE offset = 0")
    shutil.rmtree(store / "projections")
    with Memory(store) as memory:
        assert [message.content for message in memory.history(user="mei")] == ["world"]
        memory.sync()
        assert memory.status().quarantined == 1


def test_an_unknown_setting_is_named(tmp_path):
    with pytest.raises(ConfigurationError, match="embeder is not known"):
        Memory(tmp_path, embeder="none")


async def test_memory_blocks_safely_inside_a_running_loop(store):
    with Memory(store) as memory:
        memory.add("world", user="mei")
        assert len(await memory.aio.history(user="mei")) == 2
    with pytest.raises(ConfigurationError, match="closed"):
        memory.history(user="mei")


def test_async_memory_outlives_an_event_loop(store):
    memory = AsyncMemory(store)
    asyncio.run(memory.add("world", user="mei"))
    assert len(asyncio.run(memory.history(user="mei"))) == 2
    asyncio.run(memory.close())
