"""A try of a write stalls, another gets through and is erased, and then the first goes on."""

import asyncio
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from unittest.mock import patch

import pytest

from afterlog.api.documents import PutDocuments
from afterlog.api.facts import Record, Remember
from afterlog.api.messages import Add, Import
from afterlog.api.sessions import SetState
from afterlog.errors import UnavailableError
from afterlog.services.core import idempotency
from afterlog.services.core.idempotency import Attempt
from afterlog.streams.journal import Journal
from afterlog.streams.keyring import Keyring
from tests.erasure import test_destruction
from tests.erasure.cracking import backend_of, runtime_of
from tests.erasure.test_destruction import assert_destroyed, said
from tests.fleet.harness import PATIENCE

memory, user = test_destruction.memory, test_destruction.user

STALLS = {
    "before its key": (Keyring, "for_sealing"),
    "after its look": (Attempt, "append"),
    "before its append": (Journal, "_write"),
}


def send(memory, call):
    return memory._connection.run(backend_of(memory).call(call, "default"))


@contextmanager
def stalled(memory, call, where):
    """What is called meanwhile gets keys of its own, as on another server."""
    owner, name = STALLS[where]
    arrived, go_on, real = threading.Event(), threading.Event(), getattr(owner, name)

    async def held(*arguments):
        if not arrived.is_set():
            arrived.set()
            await asyncio.to_thread(go_on.wait, PATIENCE)
        return await real(*arguments)

    with patch.object(owner, name, held), ThreadPoolExecutor(1) as pool:
        running = pool.submit(send, memory, call)
        try:
            assert arrived.wait(PATIENCE)
            runtime_of(memory).journal.keyring._by_scope.clear()
            yield
        finally:
            go_on.set()
        running.result()


def erase(memory, how, user, item="m1"):
    what = {"forget": [item], "erase_session": ["s"], "erase": []}[how]
    getattr(memory, how)(*what, user=user)


def test_a_late_try_stores_nothing_that_can_be_read(memory):
    """They share one wait for the key topic's compaction."""
    add_late(memory)
    fact = write_the_rest_late(memory)
    assert_destroyed(memory, "qzlate", ["m1", fact.id])


def add_late(memory):
    for how in ("erase", "erase_session", "forget"):
        for where in STALLS:
            user = uuid.uuid4().hex
            call = Add(user=user, session="s", messages=[said(f"qzlate {how} {where}", id="m1")])
            with stalled(memory, call, where):
                send(memory, call)
                erase(memory, how, user)
            assert memory.history(user=user, record=False) == [], (how, where)


def write_the_rest_late(memory):
    secret = {"word": "qzlate"}
    writes = [
        lambda user: Import(lines=[said("qzlate", id="m1", user=user)]),
        lambda user: Record(user=user, type="refund", entities=secret),
        lambda user: SetState(user=user, values=secret),
        lambda user: PutDocuments(user=user, documents=[{"key": "k", "value": secret}]),
    ]
    for write in writes:
        call = write(user := uuid.uuid4().hex)
        with stalled(memory, call, "before its append"):
            send(memory, call)
            memory.erase(user=user)
        send(memory, call)  # As one that the server had not even begun.

    memory.remember("colour", "blue", user=user)
    call = Remember(user=user, attribute="nickname", value="qzlate")
    with stalled(memory, call, "before its append"):
        fact = send(memory, call)
    memory.forget(fact.id, user=user)
    return fact


def test_an_add_that_the_application_has_sent_again_stays_erased(memory, user):
    messages = [said("qzresent", id="m1")]
    with stalled(memory, Add(user=user, messages=messages), "before its append"):
        memory.add(messages, user=user)
        memory.erase(user=user)
    assert memory.history(user=user, record=False) == []
    assert memory.add(said("A fresh start", id="m1"), user=user).duplicates == []
    assert len(memory.history(user=user, record=False)) == 1


def test_only_a_write_just_after_an_erasure_needs_the_look(memory, user):
    call = Add(user=user, messages=[said("qzblind", id="m1")])
    send(memory, call)
    memory.erase(user=user)
    with patch.object(idempotency, "first_writers", side_effect=UnavailableError("It is down.")):
        with pytest.raises(UnavailableError):
            send(memory, call)
        memory.add(said("Hello", id="m1"), user=f"not {user}")
    assert memory.history(user=user, record=False) == []
