"""Dead letters: lists the records that could not be folded, and tries them again."""

from afterlog.api.operations import (
    ListQuarantine,
    Quarantine,
    QuarantinedRecord,
    Retried,
    RetryQuarantined,
)
from afterlog.errors import ConflictError, NotFoundError
from afterlog.projections.rows import Quarantined
from afterlog.projections.stores.clickhouse.dead_letters import QuarantineTable
from afterlog.services.core.dispatch import Caller
from afterlog.services.core.progress import until_flushed
from afterlog.services.core.runtime import Runtime
from afterlog.streams.log.port import Position, Record

_RECORDS_PER_ROUND = 10_000


class QuarantineService:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    async def listing(self, call: ListQuarantine, caller: Caller) -> Quarantine:
        table = self._runtime.live.tables.quarantine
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
        table, ends = self._runtime.live.tables.quarantine, await self._runtime.ends()
        await until_flushed(self._runtime)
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
        await until_flushed(self._runtime)
        return len(rows)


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
