"""Links through new generations, a restore and retention."""

from datetime import UTC, datetime

from afterlog import Memory
from afterlog.services.cli.main import run


def seen(memory, **arguments):
    return [m.content for m in memory.history(user="mei", record=False, **arguments)]


def test_links_outlast_generations_a_restore_and_retention(tmp_path, monkeypatch):
    monkeypatch.setenv("AFTERLOG_EMBEDDER", "none")
    old, new, file = (str(tmp_path / name) for name in ("old", "new", "backup"))
    long_ago = {"role": "user", "content": "My tag is qzwombat7", "at": "2020-01-01T00:00Z"}
    with Memory(old, channel_idle_minutes={"We-Chat": 10**9}) as memory:
        memory.add(long_ago, user="guest", session="s", channel="wechat")
        memory.remember("size", "M", user="guest", session="s", at=long_ago["at"])
        memory.add("Somebody else", user="wrong")
        memory.remember("colour", "red", user="guest", session="other", at=long_ago["at"])
        memory.link("guest", user="mei", session="s")
        memory.link("wrong", user="mei")
        both, served = datetime.now(UTC), memory.history(user="mei")
        memory.unlink("wrong", user="mei")
        assert memory.working_memory(user="mei", session="s").status == "active"
        memory.reprocess({"entities": {"tag": {"pattern": r"\bqz[a-z]+\d+\b"}}})
        assert "qzwombat7" in [fact.value for fact in memory.facts(user="mei")]
        assert seen(memory, known_at=both) == [message.content for message in served]

    assert run(["--data", old, "export", file]) == 0
    options = ["--master-key-file", f"{old}/master.key", "--no-ledger"]
    assert run(["--data", new, "restore", file, *options]) == 0
    with Memory(new) as memory:
        assert seen(memory) == [long_ago["content"]]
        assert memory.replay(served.receipt).exact
        hold = memory.privacy.place_hold("case 1", user="mei")
        memory.privacy.set_retention(365)
        assert memory.privacy.apply_retention().held == 2
        memory.privacy.release_hold(hold.id)
        memory.privacy.apply_retention()
        assert seen(memory) == []
        assert [fact.value for fact in memory.facts(user="mei")] == ["M"]
        assert memory.audit.verify().ok
