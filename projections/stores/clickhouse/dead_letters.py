"""One generation's quarantine: the dead-letter table of the records that could not be folded.

Rows are never removed. A record has left once the log holds a later copy of it, and if that copy
failed too, it has a row of its own.
"""

from collections.abc import Sequence
from typing import NamedTuple

from afterlog.projections.rows import Quarantined
from afterlog.projections.stores.clickhouse.client import ClickHouse


class QuarantineCounts(NamedTuple):
    own: int
    foreign: int


class QuarantineTable:
    def __init__(self, clickhouse: ClickHouse, generation: int) -> None:
        self._clickhouse = clickhouse
        self._table = f"quarantine_g{generation}"
        self._remaining = f"""FROM {self._table} FINAL
            WHERE (subject_hash, `offset`) NOT IN (
                SELECT subject_hash, arrayJoin(arrayPopBack(arraySort(groupUniqArray(`offset`))))
                FROM records_g{generation}
                WHERE subject_hash IN (SELECT subject_hash FROM {self._table})
                GROUP BY subject_hash, id)"""

    async def first(self, limit: int) -> list[Quarantined]:
        return await self._select("1", limit)

    async def at(self, partition: int, offset: int) -> list[Quarantined]:
        return await self._select(f"`partition` = {partition:d} AND `offset` = {offset:d}", 1)

    async def own(self, before: Sequence[int], limit: int) -> list[Quarantined]:
        """Those that this store wrote, below an offset in each partition."""
        ends = ", ".join(f"{end:d}" for end in before)
        return await self._select(
            f"subject_hash != '' AND `offset` < [{ends}][`partition` + 1]", limit
        )

    async def ever_between(self, partition: int, start: int, end: int) -> set[int]:
        """The offsets of those that failed to fold at the time, even if they have since left."""
        rows = await self._clickhouse.select(
            f"""SELECT `offset` FROM {self._table}
            WHERE `partition` = {partition:d} AND `offset` BETWEEN {start:d} AND {end:d}"""
        )
        return {offset for (offset,) in rows}

    async def counts(self) -> QuarantineCounts:
        (row,) = await self._clickhouse.select(
            f"SELECT countIf(subject_hash != ''), countIf(subject_hash = '') {self._remaining}"
        )
        return QuarantineCounts(*row)

    async def _select(self, condition: str, limit: int) -> list[Quarantined]:
        rest = f"{self._remaining} AND {condition} ORDER BY `partition`, `offset` LIMIT {limit:d}"
        return await self._clickhouse.select_rows(Quarantined, rest)
