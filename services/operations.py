"""Reports on the projections, and waits for them."""

import math
import time

from afterlog.projections.clickhouse.checkpoints import Checkpoints
from afterlog.projections.clickhouse.vectors import VectorTable
from afterlog.services.api.operations import GenerationStatus, Status, StoreStatus, Sync, Synced
from afterlog.services.caller import Caller
from afterlog.services.runtime import Runtime
from afterlog.streams.errors import UnavailableError

_RECHECK_SECONDS = 0.1


class Operations:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    async def sync(self, call: Sync, caller: Caller) -> Synced:
        runtime = self._runtime
        ends, deadline = await runtime.ends(), time.monotonic() + (call.timeout or math.inf)
        runtime.syncing += 1
        try:
            while behind := [name for name, lag in (await self.lag(ends)).items() if lag]:
                for fault in runtime.faults.values():
                    raise fault
                if time.monotonic() >= deadline:
                    raise UnavailableError(f"Still catching up: {', '.join(behind)}.")
                await runtime.progressed.next(_RECHECK_SECONDS)
        finally:
            runtime.syncing -= 1
        return Synced()

    async def status(self, call: Status, caller: Caller) -> StoreStatus:
        runtime = self._runtime
        ends, live, embedder = (
            await runtime.ends(),
            runtime.live,
            await runtime.vectorizer.embedder(),
        )
        return StoreStatus(
            mode=runtime.stores.mode,
            location=runtime.stores.location,
            tenant=caller.tenant,
            records=sum(ends),
            **await live.tables.counts(caller.tenant),
            embedder=embedder.name if embedder else None,
            lag=await self.lag(ends),
            generation=live.number,
            generations=[
                GenerationStatus(
                    number=state.number,
                    status=state.status,
                    started_at=state.started_at,
                    records=sum(
                        await self._offsets(runtime.generation(state.number).tables.checkpoints)
                    ),
                )
                for state in list(runtime.control.state.generations.values())
                if state.status != "dropped"
            ],
        )

    async def lag(self, ends: list[int]) -> dict[str, int]:
        """For each projection, how many records before these offsets it has yet to take in."""
        runtime, live = self._runtime, self._runtime.live
        snapshots = [await live.working.read(partition, {}) for partition in range(len(ends))]
        offsets = {
            "working": [snapshot.applied if snapshot else 0 for snapshot in snapshots],
            "tables": await self._offsets(live.tables.checkpoints),
        }
        if embedder := await runtime.vectorizer.embedder():
            table = VectorTable(runtime.stores.clickhouse, embedder.name)
            offsets["vectors"] = await self._offsets(table.checkpoints(live.number))
        return {
            name: sum(max(end - offset, 0) for end, offset in zip(ends, reached, strict=True))
            for name, reached in offsets.items()
        }

    async def _offsets(self, checkpoints: Checkpoints) -> list[int]:
        return await checkpoints.offsets(self._runtime.stores.events.partitions)
