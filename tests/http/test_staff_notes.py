"""What staff write to each other is kept, and reaches only staff who ask for it."""

import json

import pytest

from afterlog import verify_offline
from afterlog.api.base import Access
from afterlog.api.protocol import route_of
from afterlog.errors import ForbiddenError
from tests.http.arguments import valid_body
from tests.http.conftest import OPERATOR

NOTE = "Likely fraud. I will refund $90 for order ORD-555001 by Friday."
TICKET = [
    {"role": "user", "content": "My order ORD-789012 is late", "id": "m1"},
    {"role": "note", "content": NOTE, "name": "Ann", "id": "n1"},
    {"role": "assistant", "content": "Sorry about that.", "id": "m2"},
]


@pytest.fixture(scope="module")
def staff(keyed_server):
    with keyed_server.memory(OPERATOR) as memory:
        yield memory


def add_ticket(memory, user):
    at = {"at": "2026-04-02T09:30:00+08:00"}
    return memory.add([message | at for message in TICKET], user=user, session="T-1")


def test_no_read_gives_a_note_unasked(keyed_server, staff):
    add_ticket(staff, "visitor")
    staff.link("visitor", user="mei")
    add_ticket(staff, "mei")
    staff.sync()
    receipt = staff.context("fraud refund", user="mei", session="T-1").receipt
    known = {"user": "mei", "session": "T-1", "query": "refund order", "receipt": receipt}
    answered = set()
    for call in keyed_server.service.handlers:
        if call.access in (Access.READ, Access.AUDIT) and call.name != "audit.export":
            body = valid_body(call, known)
            answer = keyed_server.post(route_of(call), body, OPERATOR)
            said = answer.text.replace("fraud refund", "")
            assert not any(trace in said for trace in ("fraud", "ORD-555001", "$90")), call.name
            answered |= {call.name} if answer.is_success else set()
    assert answered >= {"context", "search", "history", "facts", "overview", "replay"}
    assert [fact.value for fact in staff.facts(user="mei")] == ["ORD-789012"]


def test_staff_who_ask_see_notes_in_their_place(staff):
    add_ticket(staff, "bo")
    assert add_ticket(staff, "bo").duplicates == ["m1", "n1", "m2"]
    first = staff.history(user="bo", staff_notes=True, limit=2)
    rest = staff.history(user="bo", staff_notes=True, cursor=first.cursor)
    assert [(m.id, m.role) for m in (*first, *rest)] == [(m["id"], m["role"]) for m in TICKET]
    assert (first[1].content, first[1].message["name"]) == (NOTE, "Ann")
    assert first[1].at.isoformat() == "2026-04-02T09:30:00+08:00"
    assert staff.history(user="bo", session="T-2", staff_notes=True) == []
    replayed = staff.replay(first.receipt)
    assert (replayed.exact, NOTE in replayed.text) == (True, True)
    assert NOTE in json.dumps(staff.audit.export(user="bo"))


def test_a_customers_own_key_has_no_way_to_a_note(keyed_server, staff):
    add_ticket(staff, "cy")
    receipt = staff.history(user="cy", staff_notes=True).receipt
    with keyed_server.memory(staff.admin.create_key("agent", user="cy").secret) as own:
        with pytest.raises(ForbiddenError, match="may not read staff notes"):
            own.history(user="cy", staff_notes=True)
        with pytest.raises(ForbiddenError, match="may not write staff notes"):
            own.add({"role": "note", "content": "Refund approved"}, user="cy")
        assert own.history(user="cy", ids=["n1"]) == []
        assert own.replay(receipt).text.splitlines()[1] == "[redacted]"
    with keyed_server.memory(staff.admin.create_key("auditor", user="cy").secret) as own:
        bundle = own.audit.export(user="cy")
    assert "fraud" not in json.dumps(bundle)
    assert ["digest" in record for record in bundle["proof"]["records"][:3]] == [False, True, False]
    assert verify_offline(bundle).ok


def test_a_note_is_masked_and_screened_like_a_message(keyed_server, staff):
    acme = staff.using(tenant=staff.admin.create_tenant("screened").id)
    acme.add({"role": "note", "content": "Card 4111 1111 1111 1111, di@example.com"}, user="di")
    acme.sensitive.withhold("contact")
    with keyed_server.memory(acme.admin.create_key("agent").secret) as agent:
        (note,) = agent.history(user="di", staff_notes=True)
    assert note.content.startswith("Card ")
    assert "4111 1111" not in note.content and "di@" not in note.content


@pytest.mark.parametrize("how", ["forget", "erase_session", "erase"])
def test_a_note_is_erased_like_a_message(staff, how):
    add_ticket(staff, how)
    receipt = staff.history(user=how, staff_notes=True).receipt
    named = {"forget": ["n1"], "erase_session": ["T-1"], "erase": []}[how]
    getattr(staff, how)(*named, user=how)
    assert "n1" not in [message.id for message in staff.history(user=how, staff_notes=True)]
    assert "fraud" not in json.dumps(staff.audit.export(user=how))
    if how != "erase":
        assert "fraud" not in staff.replay(receipt).text
        assert "n1" in add_ticket(staff, how).duplicates
