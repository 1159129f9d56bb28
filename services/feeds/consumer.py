"""Imports a team's own Kafka topic, at least once.

The order is: store the good messages, copy the bad records to their own topic, commit. A crash
between any two repeats work, and ids make the repeat change nothing.
"""

import asyncio
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from afterlog.services.feeds.records import Record, RecordReader
from afterlog.services.feeds.topic import Topic
from afterlog.services.importing.batches import Batch
from afterlog.services.importing.importer import Outcome, Send, send_batch
from afterlog.streams.errors import UnavailableError

logger = logging.getLogger("afterlog.consume")

_RETRY_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class Consumer:
    topic: Topic
    reader: RecordReader
    send: Send
    count: Callable[[Outcome], None]

    async def run(self, until_caught_up: bool = False) -> None:
        while True:
            try:
                if records := await self.topic.poll():
                    await self._take(records)
                elif until_caught_up and await self.topic.is_caught_up():
                    return
            except UnavailableError as error:
                logger.warning("%s Trying again.", error)
                await asyncio.sleep(_RETRY_SECONDS)

    async def _take(self, records: Sequence[Record]) -> None:
        reasons: dict[int, str] = {}
        for batch in await asyncio.to_thread(self._batches, records):
            outcome = await send_batch(self.send, batch)
            self.count(outcome)
            for bad in outcome.bad_lines:
                reasons.setdefault(bad.line, bad.reason)
        await self.topic.set_aside([(records[n], reason) for n, reason in reasons.items()])
        await self.topic.commit()

    def _batches(self, records: Sequence[Record]) -> list[Batch]:
        batches = [Batch()]
        for number, record in enumerate(records):
            for item in self.reader.read(record, number):
                if not batches[-1].has_room_for(item):
                    batches.append(Batch())
                batches[-1].add(item)
        return batches
