"""One complete set of projections, built under one version of the rules."""

from dataclasses import dataclass

from afterlog.projections.clickhouse.schema import Schema
from afterlog.projections.clickhouse.tables import Tables
from afterlog.projections.fold import Fold
from afterlog.projections.working.port import WorkingMemory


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
