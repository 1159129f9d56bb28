"""Keeps one generation in step with one partition of the log. The order of writes is all here:

1. Records are folded, and their entries published to working memory. They are now readable.
2. Now and then, the entries since the last flush are inserted into ClickHouse.
3. ClickHouse's checkpoint advances, from the value that this projector expected and no other.
4. Working memory is told, and may let those entries go. A Kafka offset may now be committed.

Every write can be repeated, and the fold is pure. So there is one way to recover from anything:
after an error, throw the projector away and open another, which starts at ClickHouse's checkpoint.
An outage of working memory is no error here: reads then rest on ClickHouse, which must keep up.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from afterlog.errors import ConfigurationError, UnavailableError
from afterlog.projections.batches import Batch, BatchFolder
from afterlog.projections.fold.fold import Fold
from afterlog.projections.stores.clickhouse.checkpoints import Checkpoint
from afterlog.projections.stores.clickhouse.client import despite_damage
from afterlog.projections.stores.clickhouse.schema import Schema
from afterlog.projections.stores.clickhouse.tables import Tables
from afterlog.projections.stores.working_memory.port import WorkingMemory
from afterlog.streams.journal import Journal
from afterlog.streams.log.port import Position, Stored, scan

logger = logging.getLogger("afterlog")

FLUSH_SECONDS = 1.0
"""ClickHouse makes a part of every insert, and takes at most about one a second well."""
_FLUSH_BYTES = 4 * 1024 * 1024


@dataclass(frozen=True, slots=True)
class Generation:
    number: int
    fold: Fold
    schema: Schema
    tables: Tables
    working: WorkingMemory
    last_subject: str | None = None
    """In a trial on a sample, the highest subject hash that it takes."""

    def covers(self, subject_hash: str) -> bool:
        return self.last_subject is None or subject_hash <= self.last_subject

    async def drop(self) -> None:
        await self.schema.drop(self.number)
        await self.working.drop()


class Projector:
    """For one task at a time."""

    def __init__(
        self,
        journal: Journal,
        generation: Generation,
        partition: int,
        checkpoint: Checkpoint,
        flush_seconds: float,
        on_flush: Callable[[], None],
    ) -> None:
        self.generation = generation
        self.partition = partition
        self.applied = checkpoint.offset
        self._journal = journal
        self._checkpoint = checkpoint
        self._folder = BatchFolder(journal, generation.fold, generation.tables, partition)
        self._unflushed: list[Batch] = []
        self._unflushed_bytes = 0
        self._flushing: asyncio.Task[None] | None = None
        self._unflushed_since = 0.0
        self._flush_seconds = flush_seconds
        self._on_flush = on_flush
        self._has_warned = False

    @classmethod
    async def open(
        cls,
        journal: Journal,
        generation: Generation,
        partition: int,
        flush_seconds: float = FLUSH_SECONDS,
        on_flush: Callable[[], None] = lambda: None,
    ) -> "Projector":
        """`on_flush` is called when one has ended, well or not."""

        async def start() -> Checkpoint:
            await generation.schema.ensure(generation.number)
            return await generation.tables.checkpoints.read(partition)

        checkpoint = await despite_damage(start)
        if checkpoint.offset > await journal.log.end(partition):
            raise ConfigurationError(
                f"The projections are ahead of the log in partition {partition}, so the log has "
                "lost records or is an older copy. Put the whole log back. To go on with this "
                "one, drop the ClickHouse tables (embedded: delete the projections folder)."
            )
        projector = cls(journal, generation, partition, checkpoint, flush_seconds, on_flush)
        await projector._settle(checkpoint.offset)
        return projector

    @property
    def flushed(self) -> int:
        return self._checkpoint.offset

    async def catch_up(self, end: int) -> None:
        """Reads the log itself, up to `end`."""
        async for records in scan(self._journal.log, self.partition, self.applied, end):
            await self._fold(records)
            await asyncio.sleep(0)  # Lets readers in between batches.

    async def apply(self, records: Sequence[Stored]) -> None:
        """Takes consecutive records from a consumer, wherever that happens to stand."""
        fresh = [record for record in records if record.offset >= self.applied]
        if fresh:
            await self.catch_up(fresh[0].offset)
            await self._fold(fresh)

    async def tick(self, seconds: float | None = None) -> None:
        """Starts a flush if one is due, without waiting for it.

        One is due whenever the clock passes a multiple of `seconds`, or else of `flush_seconds`.
        So a worker's partitions flush together, and share their inserts. With 0 it is due now.
        """
        if self._flushing and self._flushing.done():
            await self._finish_flush()
        every = self._flush_seconds if seconds is None else seconds
        is_due = not every or time.monotonic() // every > self._unflushed_since // every
        if is_due and not self._flushing:
            self._start_flush()

    async def flush(self) -> None:
        await self._finish_flush()
        self._start_flush()
        await self._finish_flush()

    async def check_working_memory(self) -> None:
        """This and the next notice a store that lost data while there was nothing to write."""
        flushed, is_behind = self.flushed, False
        with self._outliving_an_outage():
            snapshot = await self.generation.working.read(self.partition, {})
            is_behind = not snapshot or snapshot.applied < self.applied
            if snapshot and not is_behind and snapshot.flushed < flushed:
                await self._settle(flushed)  # A failover has brought back what it had let go.
        if is_behind:
            await self._start_working_memory_afresh()

    async def check_tables(self) -> None:
        expected = self._checkpoint
        (await self.generation.tables.checkpoints.read(self.partition)).require(expected)

    def abandon(self) -> None:
        if self._flushing and not self._flushing.cancel() and not self._flushing.cancelled():
            self._flushing.exception()  # Whatever it was, the next projector meets it again.

    async def _fold(self, records: Sequence[Stored]) -> None:
        wanted = [r for r in records if self.generation.covers(r.key.hex())]
        batch = await self._folder.fold(wanted, self._checkpoint)
        batch.events.clear()
        for record in batch.quarantined:
            position = Position(record.partition, record.offset)
            logger.error("Quarantined the record at %s: %s", position, record.reason)
        start, self.applied = self.applied, records[-1].offset + 1
        if not self._unflushed:
            self._unflushed_since = time.monotonic()
        self._unflushed.append(batch)
        self._unflushed_bytes += sum(len(record.value) for record in records)
        await self._publish(start, batch)
        if self._unflushed_bytes >= _FLUSH_BYTES:
            await self._finish_flush()
            self._start_flush()
        await self.tick()

    async def _publish(self, start: int, batch: Batch) -> None:
        working, has_gap = self.generation.working, False
        with self._outliving_an_outage():
            has_gap = not await working.publish(self.partition, start, self.applied, batch.entries)
        if has_gap:
            await self._start_working_memory_afresh()

    async def _start_working_memory_afresh(self) -> None:
        """It has lost data, or missed some. It can do without once ClickHouse has everything."""
        await self.flush()
        await self._settle(self.applied)

    async def _settle(self, flushed: int) -> None:
        with self._outliving_an_outage():
            await self.generation.working.settle(self.partition, flushed)

    @contextmanager
    def _outliving_an_outage(self) -> Iterator[None]:
        try:
            yield
            self._has_warned = False
        except UnavailableError as error:
            if not self._has_warned:
                logger.warning("%s Partition %d goes on without it.", error, self.partition)
            self._has_warned = True

    def _start_flush(self) -> None:
        if self._unflushed:
            self._flushing = asyncio.create_task(self._write(self._unflushed, self.applied))
            self._flushing.add_done_callback(lambda _: self._on_flush())
            self._unflushed, self._unflushed_bytes = [], 0

    async def _finish_flush(self) -> None:
        if self._flushing:
            await self._flushing
            self._flushing = None

    async def _write(self, batches: list[Batch], end: int) -> None:
        tables = self.generation.tables
        await tables.insert(
            [entry for batch in batches for entry in batch.entries],
            [record for batch in batches for record in batch.quarantined],
        )
        self._checkpoint = await tables.checkpoints.advance(self.partition, self._checkpoint, end)
        await self._settle(end)
