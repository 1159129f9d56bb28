"""State, tasks, checkpoints, sessions, and filling a tool's input from them."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from pydantic import BaseModel, Field

from afterlog.errors import LimitExceededError, NotFoundError


def result(name, **fields):
    return {"role": "tool", "name": name, "content": json.dumps(fields)}


def test_turns_entities_and_intents(memory, user):
    at = {"user": user, "session": "s1"}
    memory.add(["Where is my order ORD-3141?", *["ok"] * 25, "我要退款"], **at)
    working = memory.working_memory(**at)
    assert len(working.turns) == 20 and working.turns[-1].content == "我要退款"
    assert [(e.type, e.value) for e in working.entities] == [("order_id", "ORD-3141")]
    assert [intent.name for intent in working.intents] == ["track_order", "refund"]
    assert "退款" in working.intent.phrase
    assert "ORD-3141" in memory.replay(working.receipt).text


def test_state_now_and_as_it_was_known(memory, user):
    at = {"user": user, "session": "s1"}
    memory.set_state({"step": 1, "coupon": "SPRING"}, **at)
    then = datetime.now(UTC)
    memory.set_state({"step": 2, "coupon": None}, **at)
    assert memory.working_memory(**at).state == {"step": 2}
    assert memory.working_memory(**at, known_at=then).state == {"step": 1, "coupon": "SPRING"}
    assert memory.working_memory(user=user, session="s2").state == {}
    assert "step=2" in memory.context(**at).text
    assert [c.details["values"]["step"] for c in memory.sessions.timeline(user=user)] == [1, 2]


def test_a_value_for_one_run_lasts_until_the_reply(memory, user):
    at = {"user": user, "session": "s1"}
    memory.set_state({"mode": "normal"}, **at)
    memory.set_state({"mode": "draft"}, **at, for_run=True)
    memory.add(["Send it", result("send", sent=True)], **at)
    assert memory.working_memory(**at).state == {"mode": "draft", "sent": True}
    memory.add({"role": "assistant", "content": "Sent."}, **at)
    assert memory.working_memory(**at).state == {"mode": "normal", "sent": True}


def test_a_tools_result_replaces_its_last(memory, user):
    first, second = result("get", order_id="A1", carrier="DHL"), result("get", order_id="B2")
    memory.add([first, second, result("get", error="down")], user=user, session="s1")
    assert memory.working_memory(user=user, session="s1").state == {"order_id": "B2"}


def test_a_session_ends_and_its_entities_and_open_tasks_carry_over(memory, user):
    at = {"user": user, "session": "s1"}
    memory.add("My order id is ORD-2718", **at)
    memory.sessions.update_task("check the address", status="done", **at)
    task = memory.sessions.update_task("refund the lamp", pending=["verify", "pay"], **at).id
    memory.sessions.update_task(done=["verify"], constraints=["same card"], **at)
    for minutes, status in ((29, "active"), (31, "idle")):
        now = datetime.now(UTC) + timedelta(minutes=minutes)
        assert memory.working_memory(**at, now=now).status == status
    memory.sessions.end("s1", user=user)
    assert [s.status for s in memory.sessions.list(user=user)] == ["ended"]
    following = memory.working_memory(user=user, session="s2")
    assert [(e.value, e.session) for e in following.entities] == [("ORD-2718", "s1")]
    assert [(t.id, t.done, t.pending) for t in following.tasks] == [(task, ["verify"], ["pay"])]
    assert "same card" in memory.context(user=user, session="s2").items[0].text
    with pytest.raises(NotFoundError):
        memory.sessions.end("s9", user=user)


def test_a_task_stays_within_a_thousand_tokens(memory, user):
    steps = [f"step {n}: " + "check the ledger once more " * 4 for n in range(80)]
    memory.sessions.update_task("audit", done=steps, pending=["sign"], user=user)
    task = memory.working_memory(user=user).task
    assert task.done == steps[task.done_earlier :] and 0 < task.done_earlier < 60
    assert memory.context(user=user, budget=5000).trace.tokens["task"] <= 1030
    with pytest.raises(LimitExceededError, match="1,000"):
        memory.sessions.update_task(pending=[f"re-{step}" for step in steps], user=user)


def test_resuming_from_a_checkpoint(memory, user):
    at = {"user": user, "session": "s1"}
    memory.set_state({"page": "address"}, **at)
    memory.sessions.update_task("check out", pending=["pay"], **at)
    memory.sessions.checkpoint("before paying", **at)
    memory.set_state({"page": "failed", "tries": 3}, **at)
    memory.sessions.update_task(done=["pay"], status="abandoned", **at)
    memory.sessions.resume("before paying", user=user, session="s2")
    resumed = memory.working_memory(user=user, session="s2")
    assert resumed.state == {"page": "address"} and resumed.checkpoints == ["before paying"]
    assert (resumed.task.status, resumed.task.pending) == ("open", ["pay"])
    memory.erase_session("s1", user=user)
    erased = memory.working_memory(user=user, session="s2")
    assert (erased.state, erased.tasks) == ({}, [])
    with pytest.raises(NotFoundError, match="before paying"):
        memory.sessions.resume("before paying", user=user)


class Refund(BaseModel):
    user_id: str
    order_number: str = Field(pattern=r"ORD-\d+")
    email: str
    reason: str
    warehouse: str
    note: str = ""


def test_bind_says_where_each_value_came_from(memory, user):
    at = {"user": user, "session": "s2"}
    added = memory.add(
        "My order id is ORD-1001, my email is li@example.com", user=user, session="s1"
    )
    memory.add({"role": "assistant", "content": "Write to help@example.com"}, **at)
    assert memory.bind(Refund, **at).missing == ["reason", "warehouse"]
    memory.set_state({"reason": "broken"}, **at)
    bound = memory.bind(Refund, **at, resolvers={"warehouse": lambda wanted: f"near {wanted.user}"})
    assert bound.value == Refund(
        user_id=user,
        order_number="ORD-1001",
        email="li@example.com",
        reason="broken",
        warehouse=f"near {user}",
    )
    origins = [source.origin for source in bound.sources.values()]
    assert origins == ["user", "entity", "fact", "state", "resolver"]
    assert bound.sources["email"].source != bound.sources["reason"].source
    assert bound.sources["order_number"].source == added.ids[0]
    assert "ORD-1001" in memory.replay(bound.receipt).text


@pytest.mark.parametrize(
    ("both", "one"),
    [
        ("Order ORD-1001 and order ORD-2002 are late", "Refund order ORD-2002"),
        ("订单ORD-1001和订单ORD-2002都没到", "订单ORD-2002退款吧"),
    ],
)
def test_bind_does_not_guess(memory, user, both, one):
    memory.add([both, "ok"], user=user)
    unsure = memory.bind(Refund, user=user)
    assert unsure.value is None and "order_number" not in unsure.values
    assert {c.value for c in unsure.ambiguous["order_number"]} == {"ORD-1001", "ORD-2002"}
    assert memory.bind(Refund, one, user=user).values["order_number"] == "ORD-2002"
    memory.add(result("get_order", order_id="ORD-1001"), user=user)
    assert memory.bind(Refund, user=user).sources["order_number"].origin == "tool"
    memory.add(one, user=user)
    assert memory.bind(Refund, user=user).values["order_number"] == "ORD-2002"


def test_a_result_that_is_nested_too_deep_is_plain_text(memory, user):
    at, deep = {"user": user, "session": "s1"}, '{"a":[' * 150 + "1" + "]}" * 150
    memory.add({"role": "tool", "name": "lookup", "content": deep}, **at)
    working = memory.working_memory(**at)
    assert (working.turns[0].content, len(working.state)) == (deep, 0)
