"""The partitions that Kafka has dealt to this worker, each with a job of its own."""

import asyncio
import logging
from collections.abc import Iterator

from afterlog.services.background import Job
from afterlog.services.runtime import Runtime
from afterlog.services.worker.partition import HeldPartition
from afterlog.streams.kafka.faust_shell import Delivery

logger = logging.getLogger("afterlog")

_DRAIN_SECONDS = 10


class Share:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._held: dict[int, tuple[HeldPartition, Job]] = {}
        self._releasing: set[asyncio.Task[None]] = set()
        self._closed = False

    def __contains__(self, partition: int) -> bool:
        return partition in self._held

    def __iter__(self) -> Iterator[int]:
        return iter(self._held)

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
        self._release(self._held.keys() - partitions)
        logger.info("Folding its share.", extra={"fields": {"partitions": sorted(partitions)}})

    async def deliver(self, partition: int, delivery: Delivery) -> None:
        if held := self._held.get(partition):
            await held[0].deliver(delivery)

    async def close(self) -> None:
        self._closed = True
        self._release(set(self._held))
        await asyncio.gather(*self._releasing)

    def _release(self, numbers: set[int]) -> None:
        """In the background, so that a slow flush never holds up the group's rebalance."""
        for number in numbers:
            task = asyncio.create_task(_drain_and_stop(*self._held.pop(number)))
            self._releasing.add(task)
            task.add_done_callback(self._releasing.discard)


async def _drain_and_stop(partition: HeldPartition, job: Job) -> None:
    await partition.drain(_DRAIN_SECONDS)
    await job.stop()
    partition.discard()
