import asyncio

import pytest

from afterlog import Added
from afterlog.api.messages import Add, History
from afterlog.api.operations import Status
from afterlog.errors import NotFoundError, UnavailableError
from afterlog.services.admin.monitoring import BEATS, SECONDS, Meter
from afterlog.services.admin.reprocessing.generations import BackgroundBuilds
from afterlog.services.retrieval.overview import thinned

READ = History.of(user="mei")


class StillClock:
    seconds = 1_000_000

    def micros(self):
        return self.seconds * 10**6


async def give(result):
    if isinstance(result, Exception):
        raise result
    return result


async def test_a_meter_counts_a_tenants_reads_and_writes_for_five_minutes():
    meter = Meter(clock := StillClock())
    added = Added(ids=["a", "b", "c"], duplicates=["a"], position=None, readable=True)
    assert await meter.measure(Add.of(user="mei", messages=[]), "acme", give(added)) is added
    await meter.measure(Status.of(), "acme", give("not an agent's call"))
    await meter.measure(READ, "other", give("another tenant's"))
    for _ in range(300):
        await meter.measure(READ, "acme", give("read"))
    with pytest.raises(NotFoundError):
        await meter.measure(READ, "acme", give(NotFoundError()))
    assert not any(beat.reads for beat in meter.beats("acme"))  # Its interval is not over.

    clock.seconds += SECONDS
    *quiet, beat = meter.beats("acme")
    assert (beat.reads, beat.writes, beat.messages, beat.failures) == (301, 1, 2, 1)
    assert 0 <= beat.median_ms <= beat.p95_ms
    assert [each.median_ms for each in quiet] == [None] * (BEATS - 1)

    clock.seconds += SECONDS * BEATS
    assert not any(beat.reads for beat in meter.beats("acme"))


async def test_a_background_build_says_why_it_stopped_and_quotes_no_customer():
    builds = BackgroundBuilds()
    builds.start(2, lambda: give(UnavailableError("ClickHouse is down.")))
    builds.start(3, lambda: give(KeyError("mei@example.com")))
    builds.start(4, asyncio.Event().wait)
    await asyncio.sleep(0)  # Each takes its first step.
    assert builds.problems[2] == "ClickHouse is down."
    assert "KeyError" in builds.problems[3] and "mei" not in builds.problems[3]

    builds.start(2, asyncio.Event().wait)
    assert 2 not in builds.problems and builds.is_running(2) and builds.is_running(4)
    await builds.close()
    assert len(asyncio.all_tasks()) == 1


def test_thinning_keeps_both_ends():
    assert thinned(range(101), 5) == [0, 25, 50, 75, 100]
    assert thinned([1, 2], 5) == [1, 2]
