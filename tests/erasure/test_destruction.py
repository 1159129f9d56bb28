"""After `forget`, the master key and every stored byte together do not give a message back."""

import uuid

import pytest

from afterlog import Memory, verify_offline
from afterlog.api.messages import Import
from deploy.local.worker import Worker
from tests.erasure.cracking import backend_of, recoverable, runtime_of
from tests.fleet.harness import running_servers, wait_until

RULES = {"tools": [{"tool": "look_up", "attribute": "membership", "value": "{tier}"}]}
QUICK_COMPACTION = {"key_segment_ms": 200, "key_compaction_lag_ms": 200}


@pytest.fixture(scope="module", params=["embedded", pytest.param("fleet", marks=pytest.mark.fleet)])
def memory(request, tmp_path_factory):
    folder, own = tmp_path_factory.mktemp("store"), {"embedder": "none", "rules": RULES}
    if request.param == "embedded":
        with Memory(folder, **own) as memory:
            yield memory
        return
    servers = running_servers(request.config)
    settings = servers.new_store(**QUICK_COMPACTION) | {"embedder": "none"}
    with Memory(**settings | own) as memory, Worker(folder, settings):
        yield memory
    servers.drop_databases(settings["clickhouse"]["database"])


@pytest.fixture
def user():
    return uuid.uuid4().hex


def said(content, role="user", **fields):
    return {"role": role, "content": content, **fields}


def assert_destroyed(memory, word, ids=()):
    memory.sync()
    if runtime_of(memory).stores.mode == "fleet":
        wait_until(lambda: word not in recoverable(memory, ids), "the key topic is compacted")
    left = recoverable(memory, ids)
    assert word not in left
    return left


def state_of(memory, user):
    facts = memory.facts(user=user, history=True, record=False)
    messages = memory.history(user=user, record=False)
    return [each.model_dump() for each in (*facts, *messages)]


def test_a_message_and_all_that_quoted_it_are_destroyed_and_the_rest_stays(memory, user):
    secret = "My email is qzquokka@example.com and my order is ORD-445566"
    turns = [said("My name is Mei Staysput"), said(secret, id="m1"), said("It arrived today")]
    memory.add(turns, user=user, session="s1")
    memory.add(said("I am allergic to walnuts"), user=user, session="s2")
    memory.confirm(memory.facts(user=user, attribute="email")[0].id, user=user)
    memory.documents.put([{"key": "thread", "value": [secret], "session": "s1"}], user=user)
    receipts = [
        memory.context(query, user=user, session=session).receipt
        for query, session in [(secret, "s1"), (secret, "s2"), ("qzquokka?", None), ("nuts?", "s2")]
    ]
    memory.search("email", user=user)
    memory.preview_forget("m1", user=user)
    memory.reprocess({**RULES, "aliases": {"nuts": ["walnuts"]}})
    memory.sync()
    assert recoverable(memory).count("qzquokka") > 10

    certificate = memory.forget("m1", user=user, wait=True).certificate

    left = assert_destroyed(memory, "qzquokka", ["m1"])
    assert "445566" not in left and "staysput" in left and "nuts?" in left
    assert certificate["ciphertext_remains"] is False and verify_offline(certificate).ok
    replays = [memory.replay(receipt) for receipt in receipts]
    assert [each.query for each in replays] == [*["[redacted]"] * 3, "nuts?"]
    assert "Mei Staysput" in replays[0].text and "[redacted]" in replays[0].text
    assert memory.replay(memory.context("Again", user=user, session="s1").receipt).query == "Again"
    before = state_of(memory, user)
    memory.rebuild()
    assert state_of(memory, user) == before
    assert memory.audit.verify().ok and verify_offline(memory.audit.export(user=user)).ok
    assert_destroyed(memory, "qzquokka", ["m1"])


def test_a_fact_an_event_and_a_late_reading_are_destroyed(memory, user):
    fact = memory.remember("pet", "qzcapybara", user=user)
    event = memory.record("refund", user=user, session="s", entities={"to": "qzcapybara"})
    lines = [said("My name is Qzcapybara", id="m1"), said("I live in Porto")]
    imported = Import(lines=[{"user": user, "session": "t", **line} for line in lines])
    memory._connection.run(backend_of(memory).call(imported))
    memory.sync()
    memory.context("Who am I?", user=user, session="u")
    assert "qzcapybara" in recoverable(memory)
    for each in (fact.id, event.id, "m1"):
        memory.forget(each, user=user)
    assert_destroyed(memory, "qzcapybara", ["m1"])
    memory.rebuild()
    assert [fact.value for fact in memory.facts(user=user)] == ["Porto"]


def test_what_was_read_beside_a_destroyed_turn_is_rebuilt_and_can_be_destroyed_too(memory, user):
    call = {"id": "c1", "type": "function", "function": {"name": "look_up", "arguments": "{}"}}
    turns = [
        said("What is your order number, qzokapi?", "assistant", id="question"),
        said("2033568069", id="answer"),
        said(None, "assistant", id="call", tool_calls=[call]),
        said('{"tier": "gold"}', "tool", tool_call_id="c1"),
    ]
    for turn in turns:
        memory.add(turn, user=user, session="s")
    for each in ("question", "call"):
        memory.forget(each, user=user)
    assert_destroyed(memory, "qzokapi", ["answer"])
    before = state_of(memory, user)
    assert {fact.value for fact in memory.facts(user=user)} == {"2033568069", "gold"}
    memory.rebuild()
    assert state_of(memory, user) == before and memory.audit.verify().ok

    memory.forget("answer", user=user)
    assert_destroyed(memory, "2033568069", ["answer"])
