import pytest

from afterlog import Actor, Memory
from afterlog.projections.embedding.hub import DEFAULT_MODEL
from afterlog.services.admin.reprocessing.build import Builder
from afterlog.services.core.progress import recent

RULES = {"entities": {"locker_code": {"pattern": r"\bLK\d{4}\b"}}}


def test_a_reprocess_that_died_is_resumed_and_other_rules_in_a_file_only_warn(
    tmp_path, monkeypatch, caplog
):
    async def crash(*_):
        raise RuntimeError("the process dies here")

    with monkeypatch.context() as patch, Memory(tmp_path, embedder="none") as memory:
        memory.add("It is in LK0001", user="mei")
        assert memory.reprocess(RULES, partitions=[0]).status == "building"
        patch.setattr("afterlog.services.admin.reprocessing.build.Builder.promote", crash)
        with pytest.raises(RuntimeError):
            memory.reprocess(RULES)
    with Memory(tmp_path, embedder="none", rules=RULES) as memory:
        memory.add("It is in LK0002", user="mei")
        assert "afterlog reprocess" in caplog.text and memory.status().warnings
        assert memory.facts(user="mei") == []
        assert memory.reprocess().generation == 2
        assert {fact.value for fact in memory.facts(user="mei")} == {"LK0001", "LK0002"}
        assert memory.status().warnings == []


def test_a_generation_brings_its_own_embedder(tmp_path):
    def found_by_meaning():
        return bool(memory.search("footwear", user="mei", kinds=["message"]))

    with Memory(tmp_path) as memory:
        memory.add("These boots pinch", user="mei")
        memory.reprocess(embedder="none")
        assert (memory.status().embedder, found_by_meaning()) == (None, False)
        memory.reprocess(embedder=DEFAULT_MODEL)
        assert found_by_meaning()


def test_a_read_waits_for_a_generation_that_goes_live_under_it(tmp_path, monkeypatch):
    async def promote_and_read(runtime, *whose):
        if runtime.live.number != behind:
            await Builder(runtime, Actor()).promote(runtime.generation(behind))
        return await recent(runtime, *whose)

    with Memory(tmp_path, embedder="none") as memory:
        memory.add("It is in LK0001", user="mei")
        behind = memory.reprocess(RULES, promote=False).generation
        memory.add("It is in LK0002", user="mei")
        monkeypatch.setattr("afterlog.services.views.cache.recent", promote_and_read)
        assert {fact.value for fact in memory.facts(user="mei")} == {"LK0001", "LK0002"}


def test_custom_rules_are_never_dropped_in_silence(tmp_path, monkeypatch):
    with Memory(tmp_path, embedder="none") as memory:
        memory.reprocess(RULES)
        assert memory.reprocess(embedder="none").warnings == []
        assert memory.generations.list()[-1].rules["rules"] == RULES

        monkeypatch.setattr("afterlog.projections.extraction.reader.RULES_VERSION", 1000)
        assert "`afterlog reprocess --keep-rules`" in memory.status().warnings[0]
        memory.reprocess(keep_rules=True)
        assert memory.generations.list()[-1].rules == {"version": 1000, "rules": RULES}
        assert "without the custom rules" in memory.reprocess().warnings[0]
