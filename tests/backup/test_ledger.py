"""A restore undoes no erasure, retraction, unlink, hold or revocation since its backup."""

import asyncio
import json
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest

from afterlog import Memory
from afterlog.errors import ConflictError
from afterlog.services.admin.backup import reversals
from afterlog.services.admin.backup.file_format import check_backup
from afterlog.services.admin.backup.restore import restore_store
from afterlog.services.core.settings import load_settings
from afterlog.services.governance.erasure.erase import Eraser
from afterlog.services.governance.erasure.retention import Retention
from afterlog.services.views.cache import Views
from deploy.local.worker import Worker
from tests.backup.test_backup import afterlog, on_stores
from tests.fleet.harness import running_servers
from tests.markers import MARKER, files_holding

RELEASED = Path(__file__).with_name("ledger-0.1")
"""By release 0.1. After the backup it held bo, released and erased mei, and opted li out."""


@pytest.fixture(scope="module", autouse=True)
def _keywords_alone():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AFTERLOG_EMBEDDER", "none")
        yield


def said(content, days_ago=0, **fields):
    at = datetime.now(UTC) - timedelta(days=days_ago)
    return {"role": "user", "content": content, "at": at, **fields}


@pytest.fixture(scope="module")
def old(tmp_path_factory, _keywords_alone):
    folder = tmp_path_factory.mktemp("old")
    old = SimpleNamespace(backup=folder / "backup", key=folder / "data/master.key")
    old.ledger, old.early = folder / "ledger.json", folder / "early.json"
    with Memory(folder / "data") as memory:
        memory.add(said("Evidence", 100), user="held", session="s")
        for name in ("erased", "erased, then held"):
            memory.add(MARKER, user=name)
        memory.add(said("My email is old@example.com", 9), user="li")
        memory.add(said(f"My new email is {MARKER}@example.com", 2, id="m2"), user="li")
        memory.add(said("I'm allergic to walnuts and shellfish", id="wren's"), user="wren")
        memory.add("My email is guest@example.com", user="guest")
        memory.link("guest", user="wren")
        memory.using(agent="billing").remember("plan", "gold", user="wren")
        seat = memory.remember("seat", "aisle", user="wren")
        memory.policies.put("returns", "Within 30 days")
        memory.add(said(f"I am {MARKER}", id="m1"), user="bo", session="s")
        memory.documents.put({"copy": [f"I am {MARKER}", "Hi"]}, user="bo", session="s")
        released = memory.privacy.place_hold("case 1", user="erased")
        memory.privacy.opt_out(user="back in")
        memory.admin.create_tenant("gone")
        old.revoked = memory.admin.create_key("admin").id
        old.early.write_text(json.dumps(memory.privacy.ledger()))
        memory.privacy.set_retention(30)
    afterlog("--data", folder / "data", "export", old.backup)
    with Memory(folder / "data") as memory:
        memory.privacy.place_hold("case 2", user="held")
        memory.privacy.release_hold(released.id)
        for name in ("erased", "erased, then held"):
            memory.erase(user=name)
        memory.privacy.place_hold("case 3", user="erased, then held")
        memory.forget("m2", user="li")
        memory.forget("m1", user="bo")
        (walnuts,) = (f for f in memory.facts(user="wren") if f.value == "walnuts")
        memory.retract(walnuts.id, user="wren", expected_version=0)
        memory.retract(seat.id, user="wren")
        memory.retract(seat.id, user="wren", undo=True)
        memory.unlink("guest", user="wren")
        memory.corrections.retract(agent="billing")
        memory.policies.withdraw("returns")
        memory.privacy.opt_out(user="out")
        memory.privacy.opt_in(user="back in")
        memory.privacy.set_retention(60)
        memory.admin.revoke_key(old.revoked)
        memory.admin.create_key("agent")
        memory.admin.create_key("agent", expires_in="30d")
        memory.admin.revoke_tenant("gone")
        memory.sensitive.withhold("health")
        memory.audit.require_receipts()
        memory.includes.set_default(["shared:faq"])
        old.governance = governance(memory)
        old.ledger.write_text(json.dumps(memory.privacy.ledger()))
    return old


def governance(memory):
    admin, includes = memory.admin, memory.includes.default()
    policies = memory.privacy.policy(), memory.audit.policy(), memory.sensitive.classes()
    return admin.keys(), admin.tenants(), includes, *policies


def restore(old, folder, *options):
    return afterlog("--data", folder, "restore", old.backup, "--master-key-file", old.key, *options)


def run_retention_by_itself(memory):
    async def step(runtime):
        retention = Retention(runtime, Eraser(runtime, Views(runtime)))
        retention._pause = 0
        await retention.step()

    on_stores(memory, step)


def assert_up_to_date(memory, old):
    assert governance(memory) == old.governance
    assert memory.admin.keys()[-1].expires_at
    assert memory.history(user="erased") == memory.history(user="erased, then held") == []
    assert [fact.status for fact in memory.facts(user="li", history=True)] == ["pending"]
    assert {fact.value for fact in memory.facts(user="wren")} == {"shellfish", "aisle"}
    assert memory.links(user="wren") == [] and len(memory.history(user="guest")) == 1
    assert not memory.policies.list()
    assert [each.state for each in memory.corrections.list()] == ["applied"]
    assert [each.value for each in memory.documents.list(user="bo")] == [["[redacted]", "Hi"]]
    assert not any(word in old.ledger.read_text() for word in ("wren", "walnuts", "guest"))
    assert memory.add("Hello", user="out").opted_out
    assert not memory.add("Hello", user="back in").opted_out
    assert memory.privacy.apply_retention().held == 1
    assert len(memory.history(user="held")) == 1
    again = memory.privacy.reapply(json.loads(old.ledger.read_text()))
    assert (again.erasures, again.changes) == (0, 0)
    assert memory.audit.verify().ok


def test_a_restore_applies_the_ledger_before_the_store_opens(old, tmp_path):
    assert "error" not in restore(old, tmp_path, "--ledger", old.ledger)
    assert files_holding([MARKER.encode()], tmp_path) == []
    with Memory(tmp_path) as memory:
        assert {erasure.state for erasure in memory.privacy.erasures().items} == {"done"}
        assert_up_to_date(memory, old)


@pytest.mark.fleet
async def test_so_it_does_on_a_fleet(old, tmp_path, request):
    settings = running_servers(request.config).new_store() | {"master_key_file": str(old.key)}
    ledger = json.loads(old.ledger.read_text())
    await restore_store(check_backup(old.backup), load_settings(**settings), ledger=ledger)

    def look():
        with Worker(tmp_path, settings), Memory(**settings) as memory:
            assert_up_to_date(memory, old)

    await asyncio.to_thread(look)


def test_a_restore_needs_a_true_ledger_or_the_word_that_there_is_none(old, tmp_path):
    altered = tmp_path / "altered.json"
    altered.write_text(json.dumps(json.loads(old.ledger.read_text()) | {"changes": []}))
    for options, cause in [
        ((), "--no-ledger"),
        (("--ledger", old.ledger, "--no-ledger"), "not both"),
        (("--ledger", altered), "signed by this store"),
        (("--ledger", RELEASED / "ledger.json"), "signed by this store"),
        (("--ledger", old.backup), "not text"),
    ]:
        assert cause in restore(old, tmp_path / "new", *options)["error"]["message"]
        assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("how", ["an older ledger", "asked"])
def test_retention_waits_for_a_ledger_that_has_the_holds(old, tmp_path, how):
    options = ("--no-ledger", "--pause-retention") if how == "asked" else ("--ledger", old.early)
    restore(old, tmp_path, *options)
    with Memory(tmp_path) as memory:
        run_retention_by_itself(memory)
        with pytest.raises(ConflictError, match="Retention is paused"):
            memory.privacy.apply_retention()
        assert "resume-retention" in memory.status().warnings[0]
        assert memory.privacy.reapply(memory.privacy.ledger()).retention_paused
        assert not memory.privacy.reapply(json.loads(old.ledger.read_text())).retention_paused
        assert_up_to_date(memory, old)


def test_a_ledger_leaves_what_was_decided_since_the_restore(old, tmp_path):
    restore(old, tmp_path, "--no-ledger", "--pause-retention")
    with Memory(tmp_path) as memory:
        memory.privacy.set_retention(None)
        memory.privacy.reapply(json.loads(old.ledger.read_text()))
        assert memory.privacy.policy().retention_days is None


def test_a_retraction_finds_words_that_the_backup_reads_otherwise(old, tmp_path, monkeypatch):
    restore(old, tmp_path, "--no-ledger", "--pause-retention")
    monkeypatch.setattr(reversals, "named_value", lambda statement: "spelt otherwise")
    with Memory(tmp_path) as memory:
        memory.privacy.reapply(json.loads(old.ledger.read_text()))
        assert [f.value for f in memory.facts(user="wren", attribute="allergy")] == ["shellfish"]


def test_a_released_backup_and_ledger_erase_again_and_retention_waits_for_the_holds(tmp_path):
    released = SimpleNamespace(backup=RELEASED / "store.backup", key=RELEASED / "master-key.txt")
    restore(released, tmp_path, "--ledger", RELEASED / "ledger.json")
    with Memory(tmp_path) as memory:
        run_retention_by_itself(memory)
        assert [len(memory.history(user=name)) for name in ("mei", "li", "bo")] == [0, 1, 1]
        assert memory.add("Hello", user="li").opted_out
        memory.privacy.place_hold("case 2", user="bo")
        assert memory.privacy.resume_retention().was_paused
        run_retention_by_itself(memory)
        assert [len(memory.history(user=name)) for name in ("li", "bo")] == [0, 1]
