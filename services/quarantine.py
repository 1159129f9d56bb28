"""Lists the records that could not be folded, and tries them again."""

import asyncio
import time

from afterlog.projections.clickhouse.quarantine import QuarantineTable
from afterlog.projections.rows import Quarantined
from afterlog.services.api.quarantine import (
    ListQuarantine,
    Quarantine,
    QuarantinedRecord,
    Retried,
    RetryQuarantined,
)
from afterlog.services.caller import Caller
from afterlog.services.handlers import Handlers
from afterlog.services.runtime import Runtime
from afterlog.streams.errors import ConflictError, NotFoundError, UnavailableError
from afterlog.streams.log import Position, Record

_FLUSH_WAIT_SECONDS = 30
_RECHECK_SECONDS = 0.1
_RECORDS_PER_ROUND = 10_000


def quarantine_handlers(runtime: Runtime) -> Handlers:
    service = _QuarantineService(runtime)
    return {ListQuarantine: service.listing, RetryQuarantined: service.retry}


def live_quarantine(runtime: Runtime) -> QuarantineTable:
    return QuarantineTable(runtime.stores.clickhouse, runtime.live.number)


class _QuarantineService:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    async def listing(self, call: ListQuarantine, caller: Caller) -> Quarantine:
        table = live_quarantine(self._runtime)
        items = [
            QuarantinedRecord(
                position=str(Position(row.partition, row.offset)),
                subject_hash=row.subject_hash or None,
                reason=row.reason,
            )
            for row in await table.first(call.limit)
        ]
        return Quarantine(items=items, total=sum(await table.counts()))

    async def retry(self, call: RetryQuarantined, caller: Caller) -> Retried:
        table, ends = live_quarantine(self._runtime), await self._flushed_ends()
        before, retried = await table.counts(), 0
        if call.position:
            retried = await self._append_again([await _retriable(table, call.position)])
        else:
            while rows := await table.own(ends, _RECORDS_PER_ROUND):
                retried += await self._append_again(rows)
        after = await table.counts()
        failed_again = min(max(after.own - (before.own - retried), 0), retried)
        return Retried(retried=retried, failed_again=failed_again, foreign=after.foreign)

    async def _append_again(self, rows: list[Quarantined]) -> int:
        """One at a time, to keep their order. The fold drops whatever it has seen before."""
        log = self._runtime.stores.events
        for row in rows:
            (stored,) = await log.read(row.partition, row.offset, 1)
            await log.append([Record(stored.key, stored.value)])
        await self._flushed_ends()
        return len(rows)

    async def _flushed_ends(self) -> list[int]:
        """Waits until the tables, and so the quarantine, have all that the log holds now."""
        runtime = self._runtime
        ends, deadline = await runtime.ends(), time.monotonic() + _FLUSH_WAIT_SECONDS
        while True:
            offsets = await runtime.live.tables.checkpoints.offsets(len(ends))
            if all(offset >= end for offset, end in zip(offsets, ends, strict=True)):
                return ends
            if time.monotonic() >= deadline:
                raise UnavailableError("The projections are behind the log. Is a worker running?")
            await asyncio.sleep(_RECHECK_SECONDS)


async def _retriable(table: QuarantineTable, position: str) -> Quarantined:
    rows = await table.at(*map(int, position.split(":")))
    if not rows:
        raise NotFoundError(f"No record at {position} is in the quarantine.")
    if not rows[0].subject_hash:
        raise ConflictError(
            f"The record at {position} cannot be retried: {rows[0].reason}. If another program "
            "wrote it, it is harmless. If it was damaged, only a backup holds what it said."
        )
    return rows[0]
