"""Puts ClickHouse's list of what is erased back, after that table was lost.

Until then nothing stops a stale worker's insert, so every erasure is also purged again.
"""

import asyncio

from afterlog.projections.clickhouse.checkpoints import Checkpoints
from afterlog.projections.clickhouse.purge import Purge
from afterlog.services.runtime import Runtime

CHECK_SECONDS = 2


async def refilter(runtime: Runtime) -> None:
    await asyncio.sleep(CHECK_SECONDS)
    erasures, clickhouse = runtime.control.erasures, runtime.stores.clickhouse
    if len(erasures.jobs) == len(erasures.unfinished):
        return
    checkpoints = Checkpoints(clickhouse, "erasures", ["erased"])
    filled = await checkpoints.read(0)
    if not filled.offset:
        await runtime.schema.ensure(runtime.live.number)
        await runtime.control.refresh()
        await Purge(clickhouse, runtime.schema).run(list(erasures.jobs.values()), erasures)
        await checkpoints.advance(0, filled, 1)
