"""A read needs neither Redis nor a worker, and a warm call takes two round trips."""

import asyncio
import math
from collections import Counter
from contextlib import AsyncExitStack
from contextvars import ContextVar
from dataclasses import replace

import pytest
from redis.asyncio import Redis
from redis.asyncio.client import Pipeline

from afterlog import Memory
from afterlog.api.admin import CreateKey, RevokeKey
from afterlog.api.erasure import Erase
from afterlog.api.messages import Add, History
from afterlog.api.operations import Sync
from afterlog.api.recall import BuildContext
from afterlog.errors import UnauthorizedError, UnavailableError
from afterlog.projections import backlog
from afterlog.projections.embedding.embedder import recent_passes
from afterlog.projections.fold.fold import Fold
from afterlog.projections.stores.clickhouse.client import Connection
from afterlog.services.app import wiring
from afterlog.services.app.wiring import open_service
from afterlog.services.app.worker import running_worker
from afterlog.services.core.dispatch import Caller
from afterlog.services.core.settings import load_settings
from afterlog.streams.log import tail
from afterlog.streams.log.kafka.log import KafkaLog
from tests.fleet.harness import PATIENCE, wait_until

pytestmark = pytest.mark.fleet

CALLER = Caller("default")
_TRIPS = ContextVar("trips", default=None)


@pytest.fixture
def settings(servers):
    return servers.new_store(partitions=1) | {"embedder": "none", "reader": "none"}


@pytest.fixture
async def open_server(settings):
    async def open_one():
        service = await open_service(load_settings(**settings))
        stack.push_async_callback(service.close)
        return service

    async with AsyncExitStack() as stack:
        yield open_one


@pytest.fixture
def round_trips(monkeypatch):
    """Makes a call, and gives the longest run of its requests that each began after the last."""

    def counted(real):
        async def request(*arguments, **options):
            trips = _TRIPS.get()
            depth = 1 + max(trips or [0])
            try:
                return await real(*arguments, **options)
            finally:
                if trips is not None:
                    trips.append(depth)

        return request

    requests = [(KafkaLog, name) for name in ("append", "read", "end")]
    for owner, name in (
        *requests,
        (Redis, "execute_command"),
        (Pipeline, "execute"),
        (Connection, "_run"),
    ):
        monkeypatch.setattr(owner, name, counted(getattr(owner, name)))
    monkeypatch.setattr("afterlog.services.core.progress._RECHECK_SECONDS", PATIENCE)

    async def count(server, call):
        # The lease has run out, as on an idle server, and will not again on a slow machine.
        control = server.runtime.control
        lease, control.lease_seconds, control._asked_at = control.lease_seconds, PATIENCE, -math.inf
        token = _TRIPS.set(trips := [])
        try:
            return await server.call(call, CALLER), max(trips)
        finally:
            _TRIPS.reset(token)
            control.lease_seconds = lease  # Or an erasure would outwait the long one.

    return count


def say(text, user="mei", **fields):
    return Add(user=user, session="s", messages=[{"role": "user", "content": text, **fields}])


def ask(user="mei"):
    return BuildContext(user=user, session="s", query="Which parcel is late?")


@pytest.mark.parametrize("worker", ["has caught up", "is gone"])
async def test_a_warm_add_and_a_warm_context_take_two_round_trips(
    settings, open_server, round_trips, worker
):
    server = await open_server()
    async with AsyncExitStack() as working:
        await working.enter_async_context(running_worker(load_settings(**settings)))
        for user in ("mei", "tom"):
            await server.call(say("Good morning to you all", user, id="first"), CALLER)
        await server.call(Sync(), CALLER)
        if worker == "is gone":
            await working.aclose()
        for n, fields in enumerate([{"id": "warm-up"}, {}, {"id": "m2"}, {}, {"id": "m4"}]):
            said = f"The parcel with the {'red ' * n}lamp has still not come to my door"
            await server.call(ask("tom"), CALLER)  # Another's receipt is in the way.
            counts = []
            for call in (say(said, **fields), ask()):
                if worker == "has caught up":
                    await server.call(Sync(), CALLER)
                answer, trips = await round_trips(server, call)
                counts.append(trips)
            assert said in answer.text and not answer.stale
            assert counts == [2, 2] or not n


async def test_another_servers_write_costs_one_fetch_and_is_folded_once(
    open_server, round_trips, monkeypatch
):
    writer, reader, folded, real = await open_server(), await open_server(), [], Fold.__call__
    monkeypatch.setattr(Fold, "__call__", lambda *given: folded.append(1) or real(*given))
    await writer.call(say("The first parcel is late"), CALLER)
    await reader.call(ask(), CALLER)
    for user in ("tom", "li", "mei"):
        await writer.call(say("The second parcel is late", user), CALLER)
    folded.clear()
    read = History(user="mei", record=False)
    answers = await asyncio.gather(*(round_trips(reader, read) for _ in range(5)))
    assert [len(history.items) for history, _ in answers] == [2] * 5
    assert max(trips for _, trips in answers) == 2
    assert len(folded) == 2  # Her message and her receipt.


async def test_each_text_is_encoded_once_in_the_whole_fleet(
    servers, settings, open_server, round_trips, monkeypatch
):
    """Two servers take turns. They share this process, so what it keeps of passes is cleared."""

    def counted(key, run):
        return real(key, lambda: passes.update([key]) or run())

    del settings["embedder"], settings["reader"]
    passes, real = Counter(), recent_passes.get
    one, other = await open_server(), await open_server()
    if not await one.runtime.vectorizer.embedder():
        pytest.skip("the embedding model cannot be had")
    await one.call(say("Is anybody there to help me?"), CALLER)
    for server in (one, other):
        await server.call(ask(), CALLER)
    recent_passes.forget()
    monkeypatch.setattr("afterlog.projections.stores.shared_encodings._SECONDS", 10 * PATIENCE)
    monkeypatch.setattr(recent_passes, "get", counted)
    turns = ["The parcel with the lamp has not come", "Vivo en Sevilla desde marzo", "Any news?"]
    for turn in turns:
        reply = Add(
            user="mei", session="s", messages=[{"role": "assistant", "content": turn[::-1]}]
        )
        context = BuildContext(user="mei", session="s", query=turn)
        # The reply is encoded after its answer, and only its own server's read waits for that.
        for server, *calls in ((one, say(turn)), (other, context, reply, context), (one, context)):
            for call in calls:
                answer, _ = await round_trips(server, call)
            recent_passes.forget()
        assert not answer.warnings
    assert (await round_trips(one, context))[1] == 2
    async with running_worker(load_settings(**settings)):
        await one.call(Sync(), CALLER)
        shared = f"{settings['kafka']['prefix']}:encodings:*"
        assert len(servers.redis.ask("KEYS", shared)) == 2
        await one.call(Erase(user="mei", wait=True), CALLER)
        assert not servers.redis.ask("KEYS", shared)
    assert len(passes) >= 4 * len(turns)  # The reader's layers, and those that give the vector.
    assert set(passes.values()) == {1}


async def test_a_reply_is_encoded_after_its_answer_and_not_shared_once_erased(
    servers, settings, open_server, monkeypatch
):
    async def held_up(*texts):
        await may_encode.wait()
        return await encode(*texts)

    del settings["embedder"]
    server, may_encode = await open_server(), asyncio.Event()
    if not await server.runtime.vectorizer.embedder():
        pytest.skip("the embedding model cannot be had")
    encode = server.runtime.vectorizer.encode_ahead
    monkeypatch.setattr(server.runtime.vectorizer, "encode_ahead", held_up)
    async with asyncio.timeout(PATIENCE):
        for user in ("mei", "tom"):
            await server.call(say("Your parcel left us today", user, role="assistant"), CALLER)
    await server.call(Erase(user="mei", wait=False), CALLER)
    may_encode.set()
    hashes = [
        server.runtime.journal.secret.subject_hash("default", f"user:{u}") for u in ("mei", "tom")
    ]
    for subject_hash in hashes:
        await server.runtime.encodings.fetch_for_a_read(subject_hash)
    (shared,) = servers.redis.ask("KEYS", f"{settings['kafka']['prefix']}:encodings:*")
    assert hashes[1] in str(shared)


async def test_a_read_sees_a_revocation_that_its_server_had_not_heard_of(open_server, monkeypatch):
    monkeypatch.setattr(wiring, "follow_control", lambda runtime: asyncio.sleep(PATIENCE))
    one, other = await open_server(), await open_server()
    key = await one.call(CreateKey(role="agent"), CALLER)
    agent = Caller("default", key.id, "agent")
    await other.call(History(user="mei"), agent)
    await one.call(RevokeKey(id=key.id), CALLER)
    assert not other.directory.keys[key.id].revoked_at
    with pytest.raises(UnauthorizedError, match="revoked"):
        await other.call(History(user="mei"), agent)


def test_without_a_worker_or_redis_reads_are_those_that_they_give_later(
    servers, settings, start_worker
):
    def answers(memory):
        facts, history = (read(user="mei", record=False) for read in (memory.facts, memory.history))
        assert not (facts.stale or history.stale)
        return list(facts), list(history), memory.replay(receipt).text

    worker = start_worker(settings)
    with Memory(**settings) as memory:
        asks = {"role": "assistant", "content": "What is your order number?"}
        memory.add(["I live in Porto", asks], user="mei", session="s")
        memory.sync(timeout=PATIENCE)
        assert worker.stop() == 0
        memory.add({"role": "user", "content": "789012", "id": "m1"}, user="mei", session="s")
        servers.redis.kill()
        try:
            again = memory.add({"role": "user", "content": "1", "id": "m1"}, user="mei")
            assert again.duplicates == ["m1"]
            gone = memory.add("My locker is the purple one", user="mei", session="s")
            assert gone.readable
            receipt = memory.context("My locker is the purple one", user="mei").receipt
            memory.forget(gone.ids[0], user="mei")
            alone = answers(memory)
        finally:
            servers.redis.start()
        assert {fact.value for fact in alone[0]} == {"Porto", "789012"}
        assert "purple" not in str(alone) + memory.replay(receipt).model_dump_json()
    worker.start()
    with Memory(**settings) as memory:
        memory.sync(timeout=PATIENCE)
        assert answers(memory) == alone


def test_without_redis_an_erasure_that_must_take_its_turn_is_refused(servers, settings):
    texts = ["I live in Porto", "I live in Porto, as I said", "The locker is purple"]
    with Memory(**settings) as memory:
        ids = memory.add(texts, user="mei", session="s").ids
        memory.documents.put([{"key": "k", "value": texts[2:], "session": "s"}], user="mei")
        servers.redis.kill()
        try:
            for each in ids[::2]:
                with pytest.raises(UnavailableError, match="must take turns"):
                    memory.forget(each, user="mei")
            assert len(memory.history(user="mei", record=False)) == 3
            memory.erase(user="mei")
            assert memory.history(user="mei", record=False) == []
        finally:
            servers.redis.start()


def test_workers_keep_clickhouse_current_while_redis_is_down(servers, settings, start_worker):
    worker = start_worker(settings)
    with Memory(**settings) as memory:
        memory.add("before", user="mei")
        memory.sync(timeout=PATIENCE)
        servers.redis.kill()
        try:
            memory.add("during", user="mei")
            wait_until(lambda: memory.status().messages == 2, "it is flushed")
            assert any("Redis" in warning for warning in memory.status().warnings)
        finally:
            servers.redis.start()
        assert "goes on without it" in worker.log.read_text()


@pytest.mark.parametrize(
    ("module", "bound", "value"), [(tail, "LONGEST_TAIL", 3), (backlog, "_MOST_BYTES", 100)]
)
async def test_beyond_its_bounds_a_read_says_that_it_is_stale(
    open_server, monkeypatch, module, bound, value
):
    server = await open_server()
    await server.call(say("first"), CALLER)
    await server.call(History(user="mei", record=False), CALLER)
    monkeypatch.setattr(module, bound, value)
    server.runtime.stores = replace(server.runtime.stores, patience=0.2)
    for user in ("tom", "tom", "tom", "mei"):
        assert (await server.call(say("There is more to say", user), CALLER)).readable
    history = await server.call(History(user="mei", record=False), CALLER)
    assert history.stale and [message.content for message in history.items] == ["first"]
    with pytest.raises(UnavailableError, match="behind the log"):
        await server.call(History(user="tom"), CALLER)
    assert not (await server.call(say("There is more to say"), CALLER)).readable
