"""What working memory promises in Redis, beyond the port's contract."""

import os
import signal
from contextlib import AsyncExitStack

import pytest
import redis
from redis.asyncio import from_url

from afterlog import Memory
from afterlog.services.core import fleet_stores
from afterlog.services.core.settings import load_settings
from afterlog.services.core.stores import open_stores
from deploy.local.redis import Redis
from tests.contracts.rows import entry, new_subject
from tests.fleet.harness import PATIENCE, eventually
from tests.markers import MARKER, files_holding

pytestmark = pytest.mark.fleet


@pytest.fixture
async def open_working(settings):
    async def open_with(idle_seconds):
        settings["redis"]["idle_seconds"] = idle_seconds
        return (await open_stores(load_settings(**settings), stack)).working("store", 1)

    async with AsyncExitStack() as stack:
        yield open_with


async def test_a_tail_can_expire_only_while_all_of_it_is_flushed(servers, open_working):
    working, subject = await open_working(3600), new_subject()
    await working.settle(0, 0)
    await working.publish(0, 0, 2, [entry(subject, 1, 0), entry(subject, 2, 1)])
    async with from_url(servers.redis.address) as client:
        (tail,) = await client.keys(f"*:{subject}")
        await working.settle(0, 1)
        assert await client.ttl(tail) == -1
        await working.settle(0, 2)
        assert 0 < await client.ttl(tail) <= 3600
        await working.publish(0, 2, 3, [entry(subject, 3, 2)])
        assert await client.ttl(tail) == -1


async def test_an_idle_subject_leaves_nothing_behind(servers, settings, open_working):
    working, subject = await open_working(0.05), new_subject()
    await working.settle(0, 0)
    await working.publish(0, 0, 1, [entry(subject, 1, 0)])
    await working.settle(0, 1)

    async def has_expired():
        return not (await working.read(0, {subject: 0})).tails

    await eventually(has_expired, "the tail expires")
    await working.publish(0, 1, 2, [])
    await working.settle(0, 2)
    async with from_url(servers.redis.address) as client:
        left = await client.keys(f"{{{settings['kafka']['prefix']}:*")
    assert sorted(key.partition(b"}")[2] for key in left) == [b"", b":progress"]


def test_calls_go_on_while_redis_hangs(servers, settings, start_worker, monkeypatch):
    connect = fleet_stores.connect_redis
    monkeypatch.setattr(fleet_stores, "connect_redis", lambda given, patience: connect(given, 2))
    settings |= {"embedder": "none"}
    start_worker(settings)
    settings["redis"]["timeout_seconds"] = 100 * PATIENCE  # A call that waited would never end.
    asks = {"role": "assistant", "content": "What is your password?", "id": "asks"}
    with Memory(**settings) as memory:
        memory.add("Hello", user="mei")
        memory.sync(timeout=PATIENCE)
        os.kill(servers.redis.pid, signal.SIGSTOP)
        try:
            memory.add(asks, user="mei")
            memory.add("Xk29fjq!z", user="mei")
            history = memory.history(user="mei")
        finally:
            os.kill(servers.redis.pid, signal.SIGCONT)
        assert not history.stale
        assert [m.content for m in history] == ["Hello", asks["content"], "[masked]"]


def test_an_erasure_reaches_the_files_of_a_redis_that_saves(settings, start_worker, tmp_path):
    server = Redis(tmp_path / "redis")
    server.extra = f'dir "{server.folder}"\nsave 3600 1\nappendonly yes\nrdbcompression no\n'
    server.start()
    try:
        settings |= {"embedder": "none", "redis": {"url": server.address}}
        start_worker(settings)
        with Memory(**settings) as memory, redis.from_url(server.address) as client:
            memory.add(MARKER, user="mei")
            memory.sync(timeout=PATIENCE)
            client.save()
            assert len(files_holding([MARKER.encode()], server.folder)) == 2
            assert memory.erase(user="mei", wait=True).certificate
            assert files_holding([MARKER.encode()], server.folder) == []
    finally:
        server.kill()
