import asyncio

import pytest

from afterlog.projections.stores.working_memory.port import WINDOW_BYTES, Snapshot, Tail
from tests.contracts.rows import entry, new_subject
from tests.fleet.harness import PATIENCE

pytestmark = pytest.mark.asyncio(loop_scope="module")

MEI, TOM = new_subject(), new_subject()


@pytest.fixture
def working(stores):
    return stores.working(new_subject(), 1)


async def start_with(working, entries):
    await working.settle(0, 0)
    assert await working.publish(0, 0, entries[-1].record.offset + 1, entries)


async def tail_of(working, subject, after=0):
    return (await working.read(0, {subject: after})).tails.get(subject)


def tail(entries):
    return Tail(entries[-1].record.head, entries)


async def test_a_partition_without_a_checkpoint_proves_nothing_and_takes_nothing(working):
    assert not await working.publish(0, 0, 1, [entry(MEI, 1, 0)])
    assert await working.read(0, {MEI: 0}) is None
    assert not await working.wait(0, 0, 0)
    await working.settle(0, 0)
    assert await working.read(0, {MEI: 0}) == Snapshot(0, 0, {})
    assert await working.wait(0, 0, 0)
    assert await working.read(1, {}) is None


async def test_entries_come_back_whole_from_past_the_given_seq(working):
    first, other, second = entry(MEI, 1, 0), entry(TOM, 7, 1), entry(MEI, 2, 4)
    await start_with(working, [first, other, second])
    snapshot = await working.read(0, {MEI: 0, TOM: 0, new_subject(): 0})
    assert snapshot == Snapshot(5, 0, {MEI: tail([first, second]), TOM: tail([other])})
    assert await tail_of(working, MEI, after=1) == tail([second])
    assert await tail_of(working, MEI, after=9) == Tail(second.record.head, [])


async def test_what_is_published_again_is_left_out(working):
    entries = [entry(MEI, n + 1, n) for n in range(4)]
    await start_with(working, entries[:3])
    assert await working.publish(0, 1, 4, entries[1:])
    assert await working.publish(0, 0, 2, entries[:2])
    assert await working.read(0, {MEI: 0}) == Snapshot(4, 0, {MEI: tail(entries)})


async def test_a_gap_is_refused(working):
    entries = [entry(MEI, 1, 0)]
    await start_with(working, entries)
    assert not await working.publish(0, 2, 3, [entry(MEI, 3, 2)])
    assert await working.read(0, {MEI: 0}) == Snapshot(1, 0, {MEI: tail(entries)})


async def test_only_flushed_entries_make_way_and_a_window_of_them_stays(working):
    entries = [entry(MEI, n + 1, n, text="x" * (WINDOW_BYTES // 8)) for n in range(40)]
    await start_with(working, entries)
    await working.settle(0, 10)
    assert await tail_of(working, MEI) == tail(entries[10:])
    await working.settle(0, 40)
    await working.settle(0, 20)
    snapshot = await working.read(0, {MEI: 0})
    kept = snapshot.tails[MEI].entries
    assert snapshot.flushed == 40
    assert 3 <= len(kept) < 8 and kept == entries[-len(kept) :]


async def test_an_entry_larger_than_the_window_leaves_its_head(working):
    large, following = entry(MEI, 1, 0, text="x" * 2 * WINDOW_BYTES), entry(MEI, 2, 1)
    await start_with(working, [large])
    await working.settle(0, 1)
    assert await tail_of(working, MEI) == Tail(large.record.head, [])
    await working.publish(0, 1, 2, [following])
    assert await tail_of(working, MEI) == tail([following])


async def test_a_flushed_erasure_takes_what_came_before_it(working):
    entries = [entry(MEI, n + 1, n, erasure="{}" if n % 2 else "") for n in range(4)]
    await start_with(working, entries)
    for flushed, first_kept in [(1, 0), (2, 2), (3, 2), (4, 4)]:
        await working.settle(0, flushed)
        assert await tail_of(working, MEI) == Tail(entries[-1].record.head, entries[first_kept:])


async def test_a_partition_that_is_behind_the_tables_starts_afresh(working):
    await start_with(working, [entry(MEI, 1, 0), entry(TOM, 1, 1)])
    await working.settle(0, 1)
    await working.settle(0, 9)
    assert await working.read(0, {MEI: 0, TOM: 0}) == Snapshot(9, 9, {})
    later = entry(MEI, 5, 9)
    assert await working.publish(0, 9, 10, [later])
    assert await tail_of(working, MEI) == tail([later])


async def test_a_waiter_wakes_when_its_offset_is_reached(working):
    near, far = (asyncio.create_task(working.wait(0, offset, PATIENCE)) for offset in (1, 5))
    assert not await working.wait(0, 1, 0.05)
    await start_with(working, [entry(MEI, 1, 0)])
    assert await near and not far.done()
    await working.settle(0, 5)
    assert await far


async def test_dropping_a_generation_leaves_the_others(stores):
    store = new_subject()
    first, tenth = stores.working(store, 1), stores.working(store, 10)
    entries = [entry(MEI, 1, 0)]
    for working in (first, tenth):
        await start_with(working, entries)
    await first.drop()
    assert await first.read(0, {MEI: 0}) is None
    assert not await first.wait(0, 1, 0)
    await first.settle(0, 0)
    assert await tail_of(first, MEI) is None
    assert await tail_of(tenth, MEI) == tail(entries)
