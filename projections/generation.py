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

    async def drop(self) -> None:
        await self.schema.drop(self.number)
        await self.working.drop()
