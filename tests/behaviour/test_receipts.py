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


def reply(id, receipt=None):
    return {"id": id, "role": "assistant", "content": "Noted.", "receipt": receipt}


def test_a_replys_id_leads_to_what_its_author_was_given(memory, user):
    visitor = f"{user}-guest"
    memory.add("I live in Ghent", user=visitor)
    as_guest = memory.context("Where do I live?", user=visitor)
    memory.add(reply("r1", as_guest.receipt), user=visitor)
    memory.link(visitor, user=user)
    memory.add("I moved to Lyon", user=user)
    signed_in = memory.context("Where do I live?", user=user)
    memory.add([reply("r2", signed_in.receipt), reply("r3")], user=user)

    for message, given in (("r1", as_guest), ("r2", signed_in)):
        replayed = memory.replay(message=message, user=user)
        assert (replayed.text, replayed.receipt) == (given.text, given.receipt)
        assert memory.replay(given.receipt, user=user) == replayed
    with pytest.raises(NotFoundError, match="r3 names no receipt"):
        memory.replay(message="r3", user=user)
    with pytest.raises(NotFoundError, match="has no message with the id r2"):
        memory.replay(message="r2", user=visitor)
    with pytest.raises(NotFoundError, match="not a receipt of user:someone-else"):
        memory.replay(signed_in.receipt, user="someone-else")
    with pytest.raises(InvalidInputError, match="message needs the user"):
        memory.replay(message="r2")
    with pytest.raises(InvalidInputError, match="as message="):
        memory.replay("r2", user=user)
    memory.forget("r2", user=user)
    with pytest.raises(NotFoundError, match="has no message"):
        memory.replay(message="r2", user=user)


def test_any_time_that_a_live_write_shows_serves_as_known_at(memory, user):
    memory.add("I live in Ghent", user=user)
    plan = memory.remember("plan", "gold", user=user)
    memory.add("I moved to Lyon", user=user)
    first = memory.history(user=user)[0]

    def known(time):
        values = {fact.value for fact in memory.facts(user=user, known_at=time)}
        across = memory.tenant.facts(attribute="home", known_at=time).items
        assert [each.value for each in across if each.customer == f"user:{user}"] == ["Ghent"]
        return values

    assert known(first.at) == known(first.recorded_at) == {"Ghent"}
    assert known(plan.valid_from) == known(plan.recorded_at) == {"Ghent", "gold"}
    then = memory.history(user=user, known_at=first.at)
    assert then == [first] and memory.replay(then.receipt).known_at == first.recorded_at


def test_known_at_does_not_take_an_old_message_to_have_been_known_when_it_was_said(memory, user):
    memory.add({"role": "user", "content": "I live in Ghent", "at": "2024-01-01T09:00Z"}, user=user)
    (message,) = memory.history(user=user)
    facts = memory.facts(user=user, known_at=message.at)
    assert facts == []
    recorded = message.recorded_at.isoformat()
    assert any(recorded in warning and "valid_at" in warning for warning in facts.warnings)
