"""Work that is asked for at once is done in one request."""

import asyncio
from collections import Counter
from contextlib import AsyncExitStack
from functools import partial

import pytest
from aiokafka import AIOKafkaClient

from afterlog import AsyncMemory
from afterlog.projections.stores.clickhouse.client import ClickHouse
from afterlog.services.app.worker import running_worker
from afterlog.services.core.settings import load_settings
from afterlog.services.core.stores import open_stores
from afterlog.services.processors import LiveProjection
from afterlog.streams.concurrency import Batcher
from afterlog.streams.log.port import Record
from tests.fleet.harness import PATIENCE, eventually


async def test_calls_that_come_during_a_run_share_the_next():
    runs, started, release = [], asyncio.Event(), asyncio.Event()

    async def job(items):
        runs.append(items)
        started.set()
        await release.wait()
        return len(runs)

    batcher = Batcher(job)
    first = asyncio.gather(batcher.submit("a"), batcher.submit("b"))
    await started.wait()
    later = asyncio.gather(batcher.submit("c"), batcher.submit("d"))
    release.set()
    assert (await first, await later) == ([1, 1], [2, 2])
    assert runs == [["a", "b"], ["c", "d"]]


async def test_a_run_outlives_one_caller_and_ends_with_the_last():
    started, ended = asyncio.Event(), asyncio.Event()

    async def job(items):
        if items == ["fails"]:
            raise OSError
        started.set()
        try:
            await asyncio.Event().wait()
        finally:
            ended.set()

    batcher = Batcher(job)
    one, other = (asyncio.create_task(batcher.submit(item)) for item in "ab")
    await started.wait()
    one.cancel()
    await asyncio.wait([one])
    assert not other.done() and not ended.is_set()
    other.cancel()
    await ended.wait()
    with pytest.raises(OSError):
        await batcher.submit("fails")


@pytest.mark.fleet
async def test_one_request_gives_the_ends_of_several_logs(settings, monkeypatch):
    real, sent = AIOKafkaClient.send, []
    async with AsyncExitStack() as stack:
        stores = await open_stores(load_settings(**settings), stack)
        await stores.events.append([Record(n.to_bytes(4), b"x") for n in (0, 1, 1)])
        await stores.control.end(0)

        def send(*arguments, **options):
            sent.append(type(arguments[2]).__name__)
            return real(*arguments, **options)

        monkeypatch.setattr(AIOKafkaClient, "send", send)
        asked = stores.events.end(1), stores.control.end(0), *map(stores.events.end, (0, 1))
        assert await asyncio.gather(*asked) == [2, 0, 1, 2]
        assert sent.count("OffsetRequest") == 1
        assert await stores.events.ends() == [1, 2]


@pytest.mark.fleet
async def test_rows_gather_until_they_are_asked_for_and_partitions_share_the_insert(
    servers, monkeypatch
):
    settings = servers.new_store(partitions=6) | {"embedder": "none", "reader": "none"}
    real, inserts = ClickHouse.insert, Counter()

    def insert(clickhouse, table, rows):
        inserts[table] += bool(rows)
        return real(clickhouse, table, rows)

    monkeypatch.setattr(ClickHouse, "insert", insert)
    monkeypatch.setattr(LiveProjection, "_is_lull", False)
    never = load_settings(**settings).model_copy(update={"flush_seconds": 1e12})
    async with running_worker(never) as runtime, AsyncMemory(**settings) as memory:

        async def is_everywhere():
            assert (
                await memory.add("Hello", user=f"customer-{sum(await runtime.ends())}")
            ).readable
            return all(await runtime.ends())

        await eventually(is_everywhere, "each partition has a record")
        for partition, end in enumerate(await runtime.ends()):
            is_folded = partial(runtime.live.working.wait, partition, end, 1)
            await eventually(is_folded, "the worker has folded it")
        assert not inserts["records_g1"]
        await memory.sync(timeout=PATIENCE)
        assert await runtime.live.tables.checkpoints.offsets(6) == await runtime.ends()
        assert 1 <= inserts["records_g1"] < 6
