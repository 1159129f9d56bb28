"""Which subjects had a fact stated, or something erased, in a stretch of the log."""

from collections import Counter
from typing import NamedTuple

from afterlog.projections.clickhouse.partitions import PARTITION
from afterlog.projections.generation import Generation
from afterlog.projections.rows import RecordRow, Statement
from afterlog.services.runtime import Runtime

PAGE_RECORDS = 200

_WITHIN = f"""`offset` >= arrayElement({{starts:Array(UInt64)}}, {PARTITION} + 1)
    AND `offset` < arrayElement({{ends:Array(UInt64)}}, {PARTITION} + 1)
    AND ({{only:String}} = '' OR subject_hash = {{only:String}})"""


class Touch(NamedTuple):
    subject_hash: str
    partition: int
    offset: int
    erases: bool
    """If so, it may be any tenant's."""


async def find_touches(
    runtime: Runtime,
    live: Generation,
    tenant: str,
    only: str | None,
    starts: list[int],
    ends: list[int],
) -> tuple[list[Touch], list[int]]:
    """A page of them, and the offsets that it reaches."""
    ends = list(map(max, starts, ends))  # Tables that are being refilled are behind a cursor.
    if starts == ends:
        return [], ends
    most, table_of = max(1, PAGE_RECORDS // len(ends)), live.tables.table_of
    rows = await runtime.stores.clickhouse.select(
        f"""SELECT DISTINCT subject_hash, {PARTITION} AS part, `offset`, erases FROM (
            SELECT subject_hash, `offset`, false AS erases FROM {table_of(Statement)}
            WHERE tenant = {{tenant:String}} AND {_WITHIN}
            UNION ALL
            SELECT subject_hash, `offset`, true AS erases FROM {table_of(RecordRow)}
            WHERE erasure != '' AND {_WITHIN}
        ) ORDER BY part, `offset` LIMIT {most} BY part""",
        tenant=tenant,
        only=only or "",
        partitions=len(ends),
        starts=starts,
        ends=ends,
    )
    touches = [Touch(*row) for row in rows]
    found = Counter(touch.partition for touch in touches)
    for touch in touches:
        if found[touch.partition] == most:
            ends[touch.partition] = touch.offset + 1
    return touches, ends
