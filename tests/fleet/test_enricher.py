import pytest

from afterlog import Memory
from deploy.local.worker import Worker
from tests.enrichment.scripted import ScriptedLlm
from tests.fleet.harness import wait_until

pytestmark = pytest.mark.fleet


def test_two_workers_ask_the_model_once_and_a_rebuild_not_at_all(servers, tmp_path):
    found = {"quote": "pottery", "attribute": "trade", "value": "pottery", "kind": "profile"}
    with ScriptedLlm() as llm:
        llm.will_answer("facts", {"facts": [found | {"message": 1}]})
        model = {"url": llm.url, "model": "scripted", "poll_seconds": 0.1}
        settings = servers.new_store() | {"embedder": "none", "llm": model}
        with (
            Worker(tmp_path / "first", settings),
            Worker(tmp_path / "second", settings),
            Memory(**settings) as memory,
        ):

            def trades():
                return [f.value for f in memory.facts(user="mei", attribute="trade", record=False)]

            memory.add(["pottery"] * 10, user="mei", session="s1")
            memory.sync()
            assert wait_until(trades, "the model's fact is there") == ["pottery"]
            memory.rebuild()
            memory.sync()
            assert trades() == ["pottery"]
        assert len(llm.requests) == 1
