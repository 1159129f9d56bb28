import asyncio
import gzip
import hashlib
import io
import json
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout
from threading import Event
from types import SimpleNamespace

import pytest

from afterlog import Memory
from afterlog.errors import AfterlogError, ConfigurationError, UnavailableError
from afterlog.services.admin.backup.export import export_store
from afterlog.services.admin.backup.file_format import MAGIC, FrameReader, FrameWriter, Kind
from afterlog.services.cli.main import run
from afterlog.streams.log.sqlite import SqliteKeyStore


def afterlog(*arguments):
    with redirect_stdout(out := io.TextIOWrapper(io.BytesIO(), write_through=True)):
        run([*map(str, arguments), "--json"])
    return json.loads(out.buffer.getvalue())


def on_stores(memory, work):
    async def call():
        return await work((await thread.opened()).service.runtime)

    thread = memory.aio._connection.thread
    return thread.run(call())


@pytest.fixture(scope="module", autouse=True)
def _keywords_alone():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AFTERLOG_EMBEDDER", "none")
        yield


@pytest.fixture(scope="module")
def old(tmp_path_factory, _keywords_alone):
    """A store with two tenants, a receipt, a key and an erased customer, and its backup."""
    folder = tmp_path_factory.mktemp("old")
    with Memory(folder / "data") as memory:
        memory.add("My order is ORD-789012, 寄到苏州", user="mei", session="s1")
        memory.retract(memory.remember("size", "M", user="mei").id, user="mei")
        memory.using(tenant="acme").add("Another tenant's words", user="mei")
        memory.add("To be destroyed", user="bob")
        memory.rebuild()
        memory.erase(user="bob")
        memory.sync()
        old = SimpleNamespace(
            folder=folder / "data",
            key=folder / "data/master.key",
            file=folder / "store.backup",
            context=memory.context("Which order?", user="mei"),
            facts=memory.facts(user="mei", history=True, record=False),
            history=memory.history(user="mei", record=False),
            api_key=memory.admin.create_key("agent"),
        )
    old.summary = afterlog("--data", old.folder, "export", old.file)
    return old


def restore(old, file, folder, key=None):
    options = "--master-key-file", key or old.key, "--no-ledger"
    return afterlog("--data", folder, "restore", file, *options)


def test_facts_chains_receipts_keys_and_erasures_survive(old, tmp_path):
    packed = tmp_path / "store.backup.gz"
    packed.write_bytes(gzip.compress(old.file.read_bytes()))
    assert restore(old, packed, tmp_path / "new") == old.summary
    assert old.summary["destroyed_keys"] > 0
    with Memory(tmp_path / "new") as memory:
        history = memory.history(user="mei", record=False)
        assert (history, history.head) == (old.history, old.history.head)
        assert memory.facts(user="mei", history=True) == old.facts
        assert memory.replay(old.context.receipt).text == old.context.text
        assert len(memory.using(tenant="acme").history(user="mei")) == 1
        assert memory.history(user="bob") == []
        assert memory.audit.verify().ok
        (api_key,) = memory.admin.keys()
        assert api_key.id == old.api_key.id
    afterlog("--data", tmp_path / "new", "export", tmp_path / "again")
    assert restore(old, tmp_path / "again", tmp_path / "newer")["store"] == old.summary["store"]


def test_the_file_holds_no_text_and_no_master_key(old):
    data = old.file.read_bytes()
    for secret in (b"ORD-789012", "苏州".encode(), b"user:mei", old.key.read_bytes().strip()):
        assert secret not in data


def test_a_backup_taken_under_traffic_holds_a_prefix_of_it(tmp_path):
    written, started, stop = [], Event(), Event()

    def write():
        while not stop.is_set():  # Each message needs a new data key.
            written.extend(memory.add("hello", user="busy", session=f"s{len(written)}").ids)
            started.set()

    async def export_slowly(runtime):
        data = b""
        async for chunk in await export_store(runtime.stores):
            data, seen = data + chunk, len(written)
            while len(written) == seen:  # noqa: ASYNC110 (the writer is a thread)
                await asyncio.sleep(0.005)
        return data

    with Memory(tmp_path / "old") as memory, ThreadPoolExecutor() as pool:
        pool.submit(write)
        try:
            assert started.wait(30)
            acknowledged = len(written)
            (tmp_path / "file").write_bytes(on_stores(memory, export_slowly))
        finally:
            stop.set()
    restore(None, tmp_path / "file", tmp_path / "new", tmp_path / "old/master.key")
    with Memory(tmp_path / "new") as memory:
        restored = [message.id for message in memory.history(user="busy")]
    assert acknowledged <= len(restored) < len(written)
    assert restored == written[: len(restored)]


def test_every_cut_and_every_changed_byte_is_noticed(old):
    data = old.file.read_bytes()
    for at in range(len(data)):
        for damaged in (data[:at], data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]):
            with pytest.raises(AfterlogError):
                list(FrameReader(io.BytesIO(damaged), "file"))


def without_an_event(data):
    """With a checksum that matches."""
    frames = list(FrameReader(io.BytesIO(data), "file"))
    frames.remove(next(frame for frame in frames if frame.kind is Kind.EVENT))
    body = MAGIC + FrameWriter().encode(frames)
    return body + hashlib.sha256(body).digest()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: b"", "empty"),
        (lambda data: data[:-1], "cut short"),
        (lambda data: data + b"\n", "added at its end"),
        (lambda data: data.replace(b"store-created", b"store-crEated"), "checksum"),
        (lambda data: data.replace(b"\n", b"\r\n"), "as binary"),
        (lambda data: data.replace(b"backup 2", b"backup 3", 1), "Upgrade"),
        (lambda data: gzip.compress(data)[:-20], "gzip"),
        (lambda data: b'{"user": "mei"}\n', "afterlog import"),
        (without_an_event, "altered"),
    ],
)
def test_a_damaged_file_is_refused_and_leaves_nothing(old, tmp_path, damage, cause):
    (tmp_path / "file").write_bytes(damage(old.file.read_bytes()))
    assert cause in restore(old, tmp_path / "file", tmp_path / "new")["error"]["message"]
    assert not (tmp_path / "new").exists()


def test_a_wrong_or_missing_master_key_is_refused_and_leaves_nothing(old, tmp_path):
    (tmp_path / "key").write_text(os.urandom(32).hex())
    wrong = restore(old, old.file, tmp_path / "new", tmp_path / "key")
    missing = afterlog("--data", tmp_path / "new", "restore", old.file)
    assert "Wrong master key" in wrong["error"]["message"]
    assert "--master-key-file" in missing["error"]["message"]
    assert not (tmp_path / "new").exists()


def test_neither_a_store_nor_a_file_is_overwritten(old):
    before = old.file.read_bytes()
    assert restore(old, old.file, old.folder)["error"]["code"] == "conflict"
    assert afterlog("--data", old.folder, "export", old.file)["error"]["code"] == "conflict"
    assert old.file.read_bytes() == before


def test_a_restore_that_was_cut_short_does_not_pass_for_a_store(old, tmp_path, monkeypatch):
    async def full(self, keys):
        raise UnavailableError("The disk is full.")

    with monkeypatch.context() as failing:
        failing.setattr(SqliteKeyStore, "put", full)
        assert restore(old, old.file, tmp_path / "new")["error"]["code"] == "unavailable"
    monkeypatch.setenv("AFTERLOG_MASTER_KEY_FILE", str(old.key))
    with pytest.raises(ConfigurationError, match="cut short"):
        Memory(tmp_path / "new")
    exported = afterlog("--data", tmp_path / "new", "export", tmp_path / "half")
    assert "cut short" in exported["error"]["message"]
    assert [path.name for path in tmp_path.iterdir()] == ["new"]


def test_a_backup_is_among_every_tenants_actions(old):
    with Memory(old.folder) as memory:
        audit = memory.using(tenant="acme").audit
        pages = [audit.actions(limit=1)]
        while pages[-1].cursor:
            pages.append(audit.actions(limit=1, cursor=pages[-1].cursor))
        calls = [action.call for page in pages for action in page.items]
        assert (calls[0], calls[-1]) == ("audit.actions", "admin.backup")
        assert "admin.backup" not in [each.call for each in audit.actions(user="mei").items]
