import asyncio
from contextlib import AsyncExitStack, suppress
from types import SimpleNamespace

from afterlog.projections.stores.clickhouse.tables import Tables
from afterlog.services.app.wiring import open_runtime
from afterlog.services.core.background import Job
from afterlog.services.core.settings import load_settings
from afterlog.services.processors import LiveProjection
from afterlog.streams.log.port import Record


async def test_a_job_stops_even_if_its_step_swallows_the_cancellation():
    started = asyncio.Event()

    async def step():
        started.set()
        with suppress(asyncio.CancelledError):
            await asyncio.Event().wait()

    job = Job(SimpleNamespace(faults={}), "stubborn", step)
    await started.wait()
    started.clear()
    await job.stop()
    assert not started.is_set()


async def test_a_projection_that_is_stopped_during_a_flush_can_be_discarded(tmp_path, monkeypatch):
    inserting = asyncio.Event()

    async def stuck_insert(*_):
        inserting.set()
        await asyncio.Event().wait()

    async with AsyncExitStack() as stack:
        runtime = await open_runtime(load_settings(data=tmp_path, embedder="none"), stack)
        await runtime.stores.events.append([Record(b"any", b"record")])
        monkeypatch.setattr(Tables, "insert", stuck_insert)
        runtime.syncing = 1
        projection = LiveProjection(runtime, 0)
        job = Job(runtime, "projection", projection.step)
        await inserting.wait()
        await job.stop()
        projection.discard()
        assert (await projection.projector()).applied == 0
