"""A store that release 0.1 wrote, with the shapes and the adapters that later releases changed.

`python test_stored_by_0_1.py`, with that release installed, made `stored_by_0_1.tar.xz`.
"""

import json
import tarfile
import tempfile
from pathlib import Path

import pytest
from langgraph.config import get_store
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

from afterlog import Memory
from afterlog.integrations.langgraph import AfterlogSaver, AfterlogStore

ARCHIVE = Path(__file__).with_name("stored_by_0_1.tar.xz")
CALL = {"id": "c1", "type": "custom", "custom": {"name": "sql", "input": "SELECT 1"}}
LETTER = {"type": "document", "title": "Letter", "source": {"type": "text", "data": "Dear Sir"}}
RESULT = {"type": "tool_result", "tool_use_id": "c1", "content": "In Tilburg"}
MESSAGES = [
    {"role": "user", "content": [LETTER, {"type": "text", "text": "I live in Porto"}]},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "user", "content": [RESULT, {"type": "text", "text": "I'm allergic to peanuts"}]},
    {"type": "mcp_call", "name": "ask", "arguments": "{}", "output": "Open till five"},
    {"role": "assistant", "audio": {"id": "a1", "transcript": "Noted."}},
    {"role": "user", "content": [{"type": "input_audio", "transcript": "Thanks"}]},
]


def graph_on(memory):
    def node(state):
        get_store().put(("notes", state["user"]), "seat", {"text": "aisle"})
        return state | {"answer": interrupt("Refund?")}

    graph = StateGraph(dict).add_node("node", node).add_edge(START, "node")
    return graph.compile(checkpointer=AfterlogSaver(memory), store=AfterlogStore(memory))


def run_of(user):
    return {"configurable": {"thread_id": f"thread-{user}", "user_id": user}}


def freeze(folder):
    with Memory(folder, embedder="none") as memory:
        memory.add(MESSAGES, user="mei", session="s1")
        reads = [memory.context(user="mei", session="s1"), memory.history(user="mei")]
        replays = [memory.replay(read.receipt) for read in reads]
        served = {each.receipt: [each.text, each.messages] for each in replays}
        for user in ("ann", "bo"):
            graph_on(memory).invoke({"user": user}, run_of(user))
        memory.sync()
    (folder / "served.json").write_text(json.dumps(served))
    with tarfile.open(ARCHIVE, "w:xz") as archive:
        archive.add(folder, ".")


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(folder, filter="tar")
    with Memory(folder, embedder="none") as memory:
        yield memory, json.loads((folder / "served.json").read_text())


def test_its_receipts_replay_exactly_before_and_after_a_rebuild(old):
    memory, served = old
    for _ in range(2):
        replays = [memory.replay(receipt) for receipt in served]
        assert {each.receipt: [each.text, each.messages] for each in replays} == served
        assert all(each.exact for each in replays)
        memory.rebuild()
    assert {fact.value for fact in memory.facts(user="mei")} == {"Porto", "peanuts"}


def test_its_threads_resume_and_go_with_their_users(old):
    memory, _ = old
    graph = graph_on(memory)
    assert graph.get_state(run_of("bo")).values == {"user": "bo"}
    stranger = {"configurable": {"thread_id": "thread-bo", "user_id": "ann"}}
    assert graph.get_state(stranger).values == {}
    assert graph.invoke(Command(resume="yes"), run_of("ann")) == {"user": "ann", "answer": "yes"}
    memory.erase(user="ann")
    assert {each.metadata["user_id"] for each in graph.checkpointer.list(None)} == {"bo"}
    assert graph.store.list_namespaces() == [("notes", "bo")]

    graph.checkpointer.assign("thread-bo", "bo")
    graph.store.assign(("notes", "bo"), "bo")
    assert graph.get_state({"configurable": {"thread_id": "thread-bo"}}).values == {"user": "bo"}
    assert graph.store.get(("notes", "bo"), "seat").value == {"text": "aisle"}
    memory.erase(user="bo")
    assert (list(graph.checkpointer.list(None)), graph.store.search(())) == ([], [])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as made:
        freeze(Path(made))
