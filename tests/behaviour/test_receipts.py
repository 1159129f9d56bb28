import pytest

from afterlog.errors import InvalidInputError, NotFoundError


def test_a_receipt_replays_what_was_served_after_the_memory_has_changed(memory, user):
    memory.add("Order ORD-789012 hasn't arrived\nPlease hurry", user=user, session="s1")
    memory.remember("address", "4 Mill Lane", user=user)
    memory.add("Hello again", user=user, session="s2")
    agent = memory.using(agent="helpdesk", version="1.4", trace="t-81")
    context = agent.context("Where is my order?", user=user, session="s2")
    memory.remember("address", "9 Quay Road", user=user)
    memory.add("Cancel ORD-789012", user=user, session="s2")
    memory.rebuild()

    replayed = memory.replay(context.receipt)
    assert "4 Mill Lane" in context.text and "ORD-789012" in context.text
    assert (replayed.text, replayed.messages) == (context.text, context.messages)
    assert [item.id for item in replayed.items] == [item.id for item in context.items]
    assert replayed.exact
    assert (replayed.query, replayed.session) == ("Where is my order?", "s2")
    assert (replayed.served_to.agent, replayed.served_to.trace) == ("helpdesk", "t-81")
    assert replayed.head == context.head


def test_search_history_and_facts_leave_receipts_too(memory, user):
    memory.add("我的订单KX-2291想改寄到苏州", user=user)
    reads = {
        "search": memory.search("苏州", user=user),
        "history": memory.history(user=user),
        "facts": memory.facts(user=user),
    }
    for call, served in reads.items():
        replayed = memory.replay(served.receipt)
        assert replayed.call == call
        assert [item.id for item in replayed.items] == [item.id for item in served] != []
        assert "KX-2291" in replayed.text


def test_a_receipt_of_many_long_ids_replays_whole(memory, user):
    messages = [{"role": "user", "content": str(n), "id": f"{n:0>200}"} for n in range(900)]
    memory.add(messages, user=user)
    replayed = memory.replay(memory.history(user=user, limit=900).receipt)
    assert replayed.exact
    assert replayed.text.split("\n") == [str(n) for n in range(900)]


def test_a_secret_in_a_query_does_not_reach_the_receipt(memory, user):
    receipt = memory.search("charge to 4111 1111 1111 1111", user=user).receipt
    assert memory.replay(receipt).query == "charge to [card ending 1111]"


def test_a_read_can_go_without_a_receipt(memory, user):
    assert memory.context(user=user, record=False).receipt is None


def test_an_unknown_receipt_is_told_from_a_malformed_one(memory, user):
    receipt = memory.history(user=user).receipt
    with pytest.raises(NotFoundError):
        memory.replay(receipt[:-24] + "0" * 24)
    with pytest.raises(InvalidInputError, match="receipt must be"):
        memory.replay(receipt[:-1])


def test_a_rebuild_equals_the_live_state(memory, user):
    memory.add({"role": "assistant", "content": "What is the order id?"}, user=user, session="s1")
    memory.sync()
    memory.add("2033568069", user=user, session="s1")
    memory.retract(memory.remember("plan", "gold", user=user).id, user=user)

    def state():
        now = "2030-01-01T00:00Z"
        return (
            memory.history(user=user),
            memory.facts(user=user, history=True, now=now),
            memory.search("order", user=user, now=now),
        )

    before, generation = state(), memory.status().generation
    assert memory.rebuild().generation == generation + 1
    assert state() == before
    assert "2033568069" in [fact.value for fact in before[1]]
