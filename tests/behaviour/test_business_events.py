"""Business events, and feedback on recalls."""

import pytest

from afterlog.errors import InvalidInputError, NotFoundError


def test_events_are_listed_counted_and_searched_but_are_not_messages(memory, user):
    memory.record(
        "refund", {"refund": "R17", "amount": 40}, "approved", "2026-03-01T10:00Z", user=user
    )
    memory.record("refund", {"refund": "R18"}, "refused", "2026-02-01T10:00Z", user=user)
    memory.record("parcel_lost", {"order": "ORD-5521"}, user=user)

    assert [event.entities for event in memory.events("refund", user=user)] == [
        {"refund": "R18"},
        {"refund": "R17", "amount": 40},
    ]
    assert len(memory.events(user=user, outcome="approved")) == 1
    assert len(memory.events("refund", user=user, since="2026-02-15T00:00Z")) == 1
    hit = memory.search("ORD-5521", user=user)[0]
    assert (hit.kind, hit.text) == ("event", "parcel lost; order ORD-5521")
    assert memory.history(user=user) == []
    assert memory.facts(user=user, history=True) == []


def test_an_event_is_written_once_and_its_secrets_are_masked(memory, user):
    first = memory.record("payment", {"card": "4111 1111 1111 1111"}, user=user, id="e1")
    again = memory.record("payment", {"card": "none"}, user=user, id="e1")

    (event,) = memory.events(user=user)
    assert (first.duplicate, again.duplicate) == (False, True)
    assert event.entities["card"] not in ("4111 1111 1111 1111", "none")


def test_a_refund_paid_settles_the_request_and_the_promise_but_no_other(memory, user):
    memory.remember("request", "refund R17", user=user)
    memory.remember("request", "refund R18", user=user)
    memory.add({"role": "assistant", "content": "I'll refund the $40 by Friday"}, user=user)
    memory.record("refund.paid", {"refund_id": "R17"}, user=user)

    assert {(f.kind, f.value, f.state) for f in memory.facts(user=user)} == {
        ("request", "refund R17", "fulfilled"),
        ("request", "refund R18", "open"),
        ("commitment", "refund", "fulfilled"),
    }


def test_feedback_is_filed_with_the_read_that_it_is_about(memory, user):
    memory.add("My order is ORD-5521", user=user, session="s1")
    receipt = memory.context("my order", user=user, session="s1").receipt

    given = memory.feedback(receipt, "missed", comment="the address", outcome="failure")

    assert (given.subject, given.session, given.outcome) == (f"user:{user}", "s1", "failure")
    assert memory.list_feedback(user=user) == [given]
    with pytest.raises(InvalidInputError, match="verdict"):
        memory.feedback(receipt)
    with pytest.raises(NotFoundError):
        memory.feedback(receipt[:-24] + "0" * 24, "wrong")


def test_two_refunds_on_one_order_are_kept_apart(memory, user):
    memory.record("refund", {"refund": "R17", "order": "ORD-1"}, "pending", user=user)
    memory.remember("request", "refund R17", user=user)
    memory.record("refund", {"refund": "R18", "order": "ORD-1"}, "refused", user=user)

    assert [(f.value, f.state) for f in memory.facts(user=user)] == [("refund R17", "open")]
