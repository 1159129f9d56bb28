import asyncio
import os

import pytest

from afterlog.streams.log.port import MAX_RECORD_BYTES, Record, Stored, partition_of, scan
from tests.fleet.harness import PATIENCE

pytestmark = pytest.mark.asyncio(loop_scope="module")

KEY = bytes(16)
"""Of partition 0, however many there are."""


@pytest.fixture
def log(stores):
    return stores.events


async def everything(log, partition, start, batch=1000):
    end = await log.end(partition)
    return [record async for some in scan(log, partition, start, end, batch) for record in some]


async def test_a_new_log_is_empty(stores):
    assert await stores.control.end(0) == 0
    assert await stores.control.read(0, 0, 10) == []
    assert not await stores.control.wait(0, 0, 0)


async def test_each_record_is_at_its_position_in_the_partition_of_its_key(log):
    records = [Record(n.to_bytes(4) + os.urandom(12), os.urandom(n + 1)) for n in range(30)]
    positions = await log.append(records)
    assert {position.partition for position in positions} == set(range(log.partitions))
    for record, (partition, offset) in zip(records, positions, strict=True):
        assert partition == partition_of(record.key, log.partitions)
        assert await log.read(partition, offset, 1) == [Stored(offset, *record)]


async def test_appending_nothing_changes_nothing(log):
    end = await log.end(0)
    assert await log.append([]) == []
    assert await log.end(0) == end


async def test_a_read_keeps_to_its_start_and_its_limit(log):
    positions = await log.append([Record(KEY, b"%d" % n) for n in range(10)])
    end = await log.end(0)
    assert end == positions[-1].offset + 1
    assert [r.value for r in await log.read(0, positions[3].offset, 4)] == [b"3", b"4", b"5", b"6"]
    assert await log.read(0, end, 5) == await log.read(0, end + 1000, 5) == []


async def test_concurrent_appends_each_keep_their_order(log):
    start = await log.end(0)
    calls = [[Record(KEY, bytes([call, n]) * 2000) for n in range(40)] for call in range(10)]
    await asyncio.gather(*map(log.append, calls))
    values = [record.value for record in await everything(log, 0, start, batch=64)]
    assert len(values) == 400
    for call, records in enumerate(calls):
        assert [value for value in values if value[0] == call] == [r.value for r in records]


async def test_the_largest_records_fit_and_are_read_a_few_at_a_time(log):
    records = [Record(KEY, os.urandom(MAX_RECORD_BYTES)) for _ in range(6)]
    start = (await log.append(records))[0].offset
    assert 1 <= len(await log.read(0, start, 1000)) <= 2
    assert [stored.value for stored in await everything(log, 0, start)] == [
        r.value for r in records
    ]


async def test_waiters_wake_for_their_own_offsets_and_hold_up_nothing(log):
    end = await log.end(0)
    near, far = (asyncio.create_task(log.wait(0, end + n, PATIENCE)) for n in (0, 1))
    assert not await log.wait(0, end, 0.05)
    await log.append([Record(KEY, b"first")])
    assert await near and not far.done()
    await log.append([Record(KEY, b"second")])
    assert await far
    assert await log.wait(0, end, 0)
