import asyncio
from contextlib import suppress
from types import SimpleNamespace

from afterlog.services.background import Job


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
