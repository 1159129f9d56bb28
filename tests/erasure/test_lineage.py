"""Erasures beside other calls and other rules. Each is held at the point where it would race."""

import asyncio
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from unittest.mock import patch

import pytest

from afterlog.services.governance.erasure import destroy_keys
from afterlog.services.governance.erasure.erase import Eraser
from afterlog.streams.keyring import Keyring
from tests.behaviour.conftest import embedded, on_a_fleet
from tests.fleet.harness import PATIENCE

ORDER = "Order ORD-789012 is late"
RENAMING = {"aliases": {"parcel:ORD-789012": ["order:ORD-789012"]}}


@pytest.fixture(
    scope="module", params=[embedded, pytest.param(on_a_fleet, marks=pytest.mark.fleet)]
)
def memory(request, tmp_path_factory):
    with request.param(tmp_path_factory.mktemp("store"), request.config) as memory:
        yield memory


pytestmark = pytest.mark.usefixtures("default_rules_again")


@pytest.fixture
def user():
    return uuid.uuid4().hex


def said(content, **fields):
    return {"role": "user", "content": content, **fields}


def facts(memory, user):
    found = memory.facts(user=user, history=True)
    return sorted((fact.about, fact.value, fact.status) for fact in found)


@contextmanager
def worked_out_but_not_logged(call):
    arrived, go_on, start = threading.Event(), threading.Event(), destroy_keys.start

    async def held(*arguments):
        if not arrived.is_set():
            arrived.set()
            await asyncio.to_thread(go_on.wait, PATIENCE)
        return await start(*arguments)

    with patch.object(destroy_keys, "start", held), ThreadPoolExecutor(1) as pool:
        running = pool.submit(call)
        try:
            assert arrived.wait(PATIENCE)
            yield
        finally:
            go_on.set()
        running.result()


def add_under_a_new_key(memory, *arguments, **options):
    """As another server would."""
    real = Keyring.for_sealing

    def minting(keyring, scopes):
        keyring._by_scope.clear()
        return real(keyring, scopes)

    with patch.object(Keyring, "for_sealing", minting):
        memory.add(*arguments, **options)


@pytest.mark.parametrize("second", ["forget", "erase"])
def test_an_id_whose_forget_raced_an_erase_can_be_used_again(memory, user, second):
    memory.add(said("My email is old@example.com", id="m1"), user=user)
    calls = {
        "forget": lambda: memory.forget("m1", user=user),
        "erase": lambda: memory.erase(user=user),
    }
    with worked_out_but_not_logged(calls.pop(second)):
        calls.popitem()[1]()

    assert memory.add(said("My email is old@example.com!", id="m1"), user=user).duplicates == []

    for step in (memory.status, memory.sync, memory.rebuild):
        step()
        assert [m.content for m in memory.history(user=user)] == ["My email is old@example.com!"]
        assert facts(memory, user) == [("user", "old@example.com", "active")]


def test_a_message_that_outlasts_an_erase_stays_forgotten(memory, user):
    memory.add("Hello", user=user)
    with worked_out_but_not_logged(lambda: memory.erase(user=user)):
        add_under_a_new_key(memory, said("A secret", id="m1"), user=user)
        memory.forget("m1", user=user)
    memory.rebuild()
    assert memory.history(user=user) == []


@pytest.mark.parametrize("cut_short", [False, True])
@pytest.mark.parametrize("how", ["forget", "erase_session", "erase"])
def test_a_turn_that_overlaps_an_erasure_keeps_nothing_of_the_erased(
    memory, user, how, cut_short, monkeypatch
):
    if cut_short:  # The purge must then do it.
        monkeypatch.setattr(Eraser, "_erase_late_facts_now", lambda *_: asyncio.sleep(0))
    memory.add(said(ORDER, id="m1"), user=user, session="s")
    what = {"forget": ["m1"], "erase_session": ["s"], "erase": []}[how]
    with worked_out_but_not_logged(lambda: getattr(memory, how)(*what, user=user, wait=cut_short)):
        late = ["It arrived today", "My email is mei@example.com"]
        add_under_a_new_key(memory, late, user=user, session="s")
        assert ("order:ORD-789012", "delivered", "active") in facts(memory, user)

    assert [m.content for m in memory.history(user=user)] == late
    assert facts(memory, user) == [("user", "mei@example.com", "active")]
    memory.sync()
    assert memory.audit.verify().ok


@pytest.mark.parametrize("forgotten", ["before", "halfway", "before the last turn is built"])
def test_new_rules_carry_no_forgotten_value_into_a_later_turn(memory, user, forgotten):
    other = user + "2"
    for name in (user, other):
        memory.add(said(ORDER, id="m1"), user=name, session="s")
    if forgotten == "halfway":
        memory.reprocess(RENAMING, promote=False)
    for name in (user, other):
        memory.add("It arrived today", user=name, session="s")
    if forgotten == "before the last turn is built":
        with worked_out_but_not_logged(lambda: memory.forget("m1", user=user)):
            memory.reprocess(RENAMING, promote=False)
    else:
        memory.forget("m1", user=user)

    for step in (lambda: memory.reprocess(RENAMING), memory.rebuild):
        step()
        assert ("parcel:ORD-789012", "delivered", "active") in facts(memory, other)
        assert facts(memory, user) == []


def test_a_rebuild_keeps_what_a_forget_let_stay(memory, user):
    turns = [
        said("What is your order number?", role="assistant", id="m1"),
        said("2033568069"),
        said(ORDER),
        said("Nice weather", id="m2"),
    ]
    memory.add(turns, user=user, session="s")
    memory.forget("m2", user=user)
    memory.add([said(ORDER, id="m3"), "It arrived today"], user=user, session="s")
    for each in ("m1", "m3"):
        memory.forget(each, user=user)
    before = facts(memory, user)
    assert {"2033568069", "delivered"} <= {value for _, value, _ in before}
    memory.rebuild()
    assert facts(memory, user) == before


@pytest.mark.parametrize("verdict", ["retract", "confirm"])
@pytest.mark.parametrize("how", ["forget", "erase_session"])
def test_a_verdict_outlasts_the_erasure_of_some_of_its_evidence(memory, user, how, verdict):
    for name in ("one", "two"):
        memory.add(said("I am allergic to peanuts", id=name), user=user, session=name)
    before = getattr(memory, verdict)(memory.facts(user=user)[0].id, user=user)
    getattr(memory, how)("two", user=user)
    for step in (memory.status, memory.rebuild):
        step()
        (fact,) = memory.facts(user=user, history=True)
        assert (fact.status, fact.basis) == (before.status, before.basis)


def test_forgetting_a_fact_leaves_the_retraction_of_another_from_its_message(memory, user):
    memory.add("I am allergic to peanuts and shellfish", user=user)
    ids = {fact.value: fact.id for fact in memory.facts(user=user)}
    memory.retract(ids["shellfish"], user=user)
    memory.forget(ids["peanuts"], user=user)
    assert facts(memory, user) == [("user", "shellfish", "retracted")]


def test_what_a_customer_took_back_is_not_served_once_those_words_are_erased(memory, user):
    memory.add("I am allergic to peanuts", user=user, session="one")
    memory.add("I am not allergic to peanuts", user=user, session="two")
    memory.erase_session("two", user=user)
    assert facts(memory, user) == [("user", "peanuts", "retracted")]
    memory.add("I am allergic to peanuts", user=user, session="three")
    assert [fact.status for fact in memory.facts(user=user)] == ["active"]


@pytest.mark.parametrize("is_built", [False, True])
def test_new_rules_do_not_find_a_forgotten_fact_in_another_spelling(memory, user, is_built):
    rules = {"aliases": {"groundnuts": ["peanuts"]}}
    for name in (user, user + "2"):
        memory.add("I am allergic to peanuts and shellfish", user=name)
    if is_built:
        memory.reprocess(rules, promote=False)
    memory.forget(next(f.id for f in memory.facts(user=user) if f.value == "peanuts"), user=user)
    memory.reprocess(rules)
    assert ("user", "groundnuts", "active") in facts(memory, user + "2")
    assert facts(memory, user) == [("user", "shellfish", "active")]
