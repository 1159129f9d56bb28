"""Erasures that are right only if each knows all that the others take."""

import asyncio
from contextlib import ExitStack
from unittest.mock import patch

import pytest

from afterlog import Memory
from afterlog.api.erasure import Erase
from afterlog.errors import UnavailableError
from afterlog.services.governance.erasure import destroy_keys
from afterlog.services.governance.erasure.retention import Retention
from afterlog.streams.control.erasure_log import ErasureLog
from tests.erasure import test_destruction
from tests.erasure.cracking import runtime_of
from tests.erasure.test_destruction import said
from tests.erasure.test_late_tries import send
from tests.erasure.test_lineage import facts

memory, user = test_destruction.memory, test_destruction.user


@pytest.fixture(scope="module")
def forget_together(memory):
    """On a fleet, each on a server of its own."""
    with ExitStack() as stack:
        settings, other = runtime_of(memory).settings, memory
        if settings.is_fleet:
            other = stack.enter_context(Memory(**settings.model_dump(exclude_unset=True)))

        async def both(first, second):
            await asyncio.gather(
                memory.aio.forget("m1", user=first), other.aio.forget("m2", user=second)
            )

        yield lambda user, second=None: asyncio.run(both(user, second or user))


def test_a_value_that_was_said_twice_goes_with_both(memory, user, forget_together):
    twice = [said("Order ORD-789012 is late", id=each) for each in ("m1", "m2")]
    memory.add([*twice, "It arrived today"], user=user, session="s")
    assert ("order:ORD-789012", "delivered", "active") in facts(memory, user)
    forget_together(user)
    assert facts(memory, user) == []


def test_so_it_does_when_one_call_takes_both(memory, user):
    twice = [said("My email is mei@example.com. Order ORD-789012 is late")] * 2
    memory.add([*twice, "It arrived today"], user=user, session="s")
    assert ("order:ORD-789012", "delivered", "active") in facts(memory, user)
    memory.forget(memory.facts(user=user, attribute="email")[0].id, user=user, everywhere=True)
    assert facts(memory, user) == []


def test_an_answer_outlasts_a_question_that_was_asked_twice(memory, user, forget_together):
    twice = [said("What is your order number?", "assistant", id=each) for each in ("m1", "m2")]
    memory.add([*twice, "2033568069"], user=user, session="s")
    before = facts(memory, user)
    forget_together(user)
    memory.rebuild()
    assert facts(memory, user) == before != []


def test_a_document_loses_the_words_of_both(memory, user, forget_together):
    texts = {"m1": "The first thing that I said", "m2": "Then another, quite unlike it"}
    memory.add([said(text, id=each) for each, text in texts.items()], user=user, session="s")
    memory.documents.put([{"key": "k", "value": list(texts.values()), "session": "s"}], user=user)
    forget_together(user)
    assert [each.value for each in memory.documents.list(user=user)] == [["[redacted]"] * 2]


def test_so_it_does_when_one_call_names_a_visitor_and_the_other_its_customer(
    memory, user, forget_together
):
    guest, texts = f"guest-{user}", {"m1": "The first thing I said", "m2": "Another, unlike it"}
    memory.add([said(text, id=each) for each, text in texts.items()], user=guest, session="s")
    memory.documents.put([{"key": "k", "value": list(texts.values()), "session": "s"}], user=guest)
    memory.link(guest, user=user)
    forget_together(user, guest)
    assert [each.value for each in memory.documents.list(user=guest)] == [["[redacted]"] * 2]


def test_a_retry_finishes_an_erasure_of_which_only_the_first_part_was_logged(memory, user):
    for session in "abc":
        memory.add("Hello", user=user, session=session)
    call, write = Erase(user=user), ErasureLog.write

    async def only_first_parts(log, events):
        events = list(events)
        if any(event.type == "erasure-requested" and event.erased.part for _, event in events):
            raise UnavailableError("The log is down.")
        await write(log, events)

    with patch.object(destroy_keys, "_NAMES_PER_RECORD", 1):
        with patch.object(ErasureLog, "write", only_first_parts), pytest.raises(UnavailableError):
            send(memory, call)
        first = memory.privacy.erasures().items[0]
        second = send(memory, call)
        assert memory.history(user=user, record=False) == []
        assert send(memory, call).id == second.id
    memory.sync()
    certificates = {each.id: each.certificate for each in memory.privacy.erasures().items}
    assert certificates[first.id]["cut_short"] and "cut_short" not in certificates[second.id]


def test_retention_leaves_what_another_process_erased_while_it_planned(memory, user):
    shop, moved_on = memory.using(tenant=user), Retention._moved_on
    shop.add(said("Hello", at="2020-01-01T00:00:00Z"), user="mei", session="s")

    async def overtaken(*arguments):
        await asyncio.to_thread(shop.erase_session, "s", user="mei")
        return await moved_on(*arguments)

    # Only this process knows of the retention, so no worker's scheduled run joins in.
    with (
        patch.dict(runtime_of(memory).control.privacy.retention_days, {user: 30}),
        patch.object(Retention, "_moved_on", overtaken),
    ):
        shop.privacy.apply_retention()
    assert [erasure.reason for erasure in shop.privacy.erasures().items] == ["request"]


def test_two_runs_of_retention_erase_each_session_once(memory, user):
    shop = memory.using(tenant=user)
    for name in "abc":
        shop.add(said("Hello", at="2020-01-01T00:00:00Z"), user=name, session="s")
    shop.privacy.set_retention(30)

    async def both():
        await asyncio.gather(*(shop.aio.privacy.apply_retention() for _ in range(2)))

    asyncio.run(both())
    assert len(shop.privacy.erasures().items) == 3
