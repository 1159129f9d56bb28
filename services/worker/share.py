"""The partitions that Kafka has dealt to this worker, each with a job of its own."""

import asyncio
import logging

from afterlog.services.background import Job
from afterlog.services.runtime import Runtime
from afterlog.services.worker.partition import HeldPartition
from afterlog.streams.kafka.faust_shell import Delivery

logger = logging.getLogger("afterlog")

_HANDOVER_SECONDS = 2
_CLOSING_SECONDS = 10


class Share:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._held: dict[int, tuple[HeldPartition, Job]] = {}
        self._closed = False

    def __contains__(self, partition: int) -> bool:
        return partition in self._held

    async def assign(self, partitions: set[int]) -> None:
        """A partition that stays keeps its projector, and so the states of its subjects."""
        if self._closed:
            return
        # Partitions that were added to the topic under a running fleet hold no subject's records.
        partitions = partitions.intersection(range(self._runtime.stores.events.partitions))
        for number in partitions - self._held.keys():
            partition = HeldPartition(self._runtime, number)
            job = Job(self._runtime, f"projection {number}", partition.step)
            self._held[number] = partition, job
        await self._release(self._held.keys() - partitions, _HANDOVER_SECONDS)
        logger.info("Folding its share.", extra={"fields": {"partitions": sorted(partitions)}})

    async def deliver(self, partition: int, delivery: Delivery) -> None:
        if held := self._held.get(partition):
            await held[0].deliver(delivery)

    async def close(self) -> None:
        self._closed = True
        await self._release(set(self._held), _CLOSING_SECONDS)

    async def _release(self, numbers: set[int], timeout: float) -> None:
        async def release(partition: HeldPartition, job: Job) -> None:
            try:
                await partition.drain(timeout)
            finally:
                await job.stop()
                partition.discard()

        await asyncio.gather(*[release(*self._held.pop(number)) for number in numbers])
