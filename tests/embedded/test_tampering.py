import asyncio
import shutil
import sqlite3
from contextlib import closing

import chdb
import pytest

from afterlog import Memory
from afterlog.errors import ConfigurationError, CorruptDataError, InvalidInputError
from afterlog.streams.crypto.master_key import MasterKey

NO_HEADS = "DELETE FROM control WHERE CAST(key AS TEXT) LIKE 'head-signed%'"
CHANGES = {
    "changed": (
        "UPDATE events SET value = flip_a_bit(value) WHERE offset = 2",
        "altered",
    ),
    "removed": ("DELETE FROM events WHERE offset = 2", "no longer here"),
    "reordered": (
        """UPDATE events SET offset = -offset WHERE offset IN (2, 3);
        UPDATE events SET offset = 5 + offset WHERE offset < 0""",
        "chain",
    ),
}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    with Memory(folder, embedder="none") as memory:
        memory.add("Hello", user="li")
        for text in ("The price was $19", "You promised a refund", "It was $91"):
            memory.add(text, user="mei")
        receipt = memory.context("refund", user="mei").receipt
        memory.add("Goodbye", user="li")
        return folder, memory.audit.head(), receipt


@pytest.fixture
def store(original, tmp_path):
    return shutil.copytree(original[0], tmp_path / "store", symlinks=True)


def edit_log(store, script):
    with closing(sqlite3.connect(store / "log.sqlite")) as log:
        log.create_function("flip_a_bit", 1, lambda v: v[:-20] + bytes([v[-20] ^ 1]) + v[-19:])
        log.executescript(script)


def verify(store, **options):
    with Memory(store, embedder="none") as memory:
        return memory.audit.verify(**options)


@pytest.mark.parametrize("change", CHANGES)
def test_a_tampered_record_is_named_by_its_position(store, change):
    script, words = CHANGES[change]
    edit_log(store, script)
    verdict = verify(store)
    assert (verdict.ok, verdict.first_bad) == (False, "0:2")
    assert words in verdict.problems[0].reason


@pytest.mark.parametrize("change", ["removed", "reordered"])
def test_a_receipt_gives_tampering_away_even_after_a_rebuild(store, change):
    edit_log(store, f"{CHANGES[change][0]}; {NO_HEADS}")
    shutil.rmtree(store / "projections")
    verdict = verify(store)
    assert (verdict.first_bad, verdict.heads) == ("0:4", 0)


def test_only_a_head_kept_elsewhere_gives_away_a_log_cut_short(store, original):
    edit_log(store, f"DELETE FROM events WHERE offset > 3; {NO_HEADS}")
    shutil.rmtree(store / "projections")
    assert verify(store).ok
    assert not verify(store, heads=[original[1]]).ok


def test_a_log_written_anew_does_not_match_the_head(tmp_path, original):
    head = original[1]
    assert "replaced as a whole" in verify(tmp_path, heads=[head]).problems[0].reason
    with pytest.raises(InvalidInputError, match="unaltered"):
        verify(tmp_path, heads=[head | {"partitions": [{"records": 0, "chain": ""}]}])


def test_an_altered_projection_is_caught_and_a_rebuild_mends_it(store, original):
    with closing(chdb.connect(str(store / "projections"))) as clickhouse:
        clickhouse.query(
            "ALTER TABLE afterlog.episodes_g1 UPDATE text = 'You promised nothing' "
            "WHERE `offset` = 2 SETTINGS mutations_sync = 2"
        )
    with Memory(store, embedder="none") as memory:
        assert memory.audit.verify().first_bad == "0:2"
        assert memory.audit.verify_subject(user="li").ok
        assert not memory.audit.verify_subject(user="mei").ok
        with pytest.raises(CorruptDataError):
            memory.replay(original[2])
        memory.rebuild()
        assert memory.audit.verify().ok
        assert "You promised a refund" in memory.replay(original[2]).text


def test_an_erasure_that_is_taken_out_of_its_log_is_caught(store):
    with Memory(store, embedder="none") as memory:
        memory.forget(memory.history(user="mei")[0].id, user="mei")
        head = memory.audit.head()
    edit_log(store, "DELETE FROM erasures WHERE CAST(value AS TEXT) LIKE 'erasure-requested%'")
    shutil.rmtree(store / "projections")
    problems = verify(store, heads=[head]).problems
    assert "missing from the log of erasures" in problems[0].reason
    assert problems[-1].position.startswith("erasures:")


def test_rotating_the_master_key_under_traffic_locks_only_the_old_one_out(store, original):
    async def rotate_while_writing(memory):
        async def write(name):
            for n in range(10):
                await memory.add("Hello", user=name, session=f"s{n}", wait=False)

        writers = asyncio.gather(*(write(f"u{n}") for n in range(16)))
        for _ in range(3):
            assert (await memory.privacy.rotate_master_key()).old_key_removed
        await writers

    old = (store / "master.key").read_text()
    with Memory(store, embedder="none") as memory:
        asyncio.run(rotate_while_writing(memory.aio))
    assert old.strip() not in (store / "master.key").read_text()
    with pytest.raises(ConfigurationError, match="Wrong master key"):
        Memory(store, master_key=old)
    shutil.rmtree(store / "projections")
    with Memory(store, embedder="none") as memory:
        assert memory.audit.verify(heads=[original[1]]).ok
        assert memory.status().messages == 5 + 160


def test_a_receipt_in_several_records_is_one_read_and_no_sign_of_tampering(store):
    ids = [f"{n:0>200}" for n in range(2500)]
    with (
        Memory(store, embedder="none") as memory,
        closing(chdb.connect(str(store / "projections"))) as clickhouse,
    ):
        memory.add([{"role": "tool", "content": "ok", "id": i} for i in ids], user="bo")
        receipt = memory.history(user="bo").receipt
        for served in (None, ids[0], ids[-1]):
            (listed,) = memory.audit.receipts(user="bo", served=served).items
            assert (listed.receipt, listed.served) == (receipt, ids)
        cursor = memory.audit.receipts(limit=1).cursor
        assert memory.audit.receipts(limit=1, cursor=cursor).items[0].subject == "user:mei"
        assert [read["served"] for read in memory.audit.export(user="bo")["reads"]] == [ids]

        def column(name, table):
            sql = f"SELECT {name} FROM afterlog.{table} WHERE subject = 'user:bo'"
            return clickhouse.query(sql, "TSV").data().split()

        assert column("receipt, length(served)", "reads") == [receipt, "2500"]
        part = next(i for i in column("id", "receipts_g1") if i not in receipt)
        replayed = memory.replay(receipt[: -len(part)] + part)
        assert (replayed.receipt, replayed.exact) == (receipt, True)


def test_rotating_a_key_file_outside_the_folder_locks_no_other_store_out(store, tmp_path):
    file = (store / "master.key").rename(tmp_path / "shared.key")
    old = file.read_text()
    with Memory(store, embedder="none", master_key_file=file) as memory:
        MasterKey.read(file).begin_rotation()  # As another store does, while this one is open.
        both = file.read_text()
        rotated = memory.privacy.rotate_master_key()
    assert not rotated.old_key_removed and rotated.keys
    assert file.read_text() == both and old in both
    assert rotated.fingerprint == MasterKey.read(file).fingerprint
