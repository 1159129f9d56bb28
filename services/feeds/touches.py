"""Which subjects had a fact stated, a link changed or something erased, in a stretch of the log."""

from collections import Counter
from typing import NamedTuple

from afterlog.projections.clickhouse.client import chunks
from afterlog.projections.clickhouse.partitions import PARTITION
from afterlog.projections.generation import Generation
from afterlog.projections.links import LINK_NOTES
from afterlog.projections.rows import NoteRow, RecordRow, Statement
from afterlog.services.runtime import Runtime
from afterlog.streams.events.links import VisitorListed

PAGE_RECORDS = 200

_WITHIN = f"""`offset` >= arrayElement({{starts:Array(UInt64)}}, {PARTITION} + 1)
    AND `offset` < arrayElement({{ends:Array(UInt64)}}, {PARTITION} + 1)
    AND (empty({{only:Array(String)}}) OR subject_hash IN {{only:Array(String)}})"""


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
    only: list[str],
    starts: list[int],
    ends: list[int],
) -> tuple[list[Touch], list[int]]:
    """A page of them, and the offsets that it reaches. `only` may narrow it to some subjects."""
    ends = list(map(max, starts, ends))  # Tables that are being refilled are behind a cursor.
    if starts == ends:
        return [], ends
    most, table_of = max(1, PAGE_RECORDS // len(ends)), live.tables.table_of
    rows = await runtime.stores.clickhouse.select(
        f"""SELECT DISTINCT subject_hash, {PARTITION} AS part, `offset`, erases FROM (
            SELECT subject_hash, `offset`, false AS erases FROM {table_of(Statement)}
            WHERE tenant = {{tenant:String}} AND {_WITHIN}
            UNION ALL
            SELECT subject_hash, `offset`, false AS erases FROM {table_of(NoteRow)}
            WHERE tenant = {{tenant:String}} AND type IN {{links:Array(String)}} AND {_WITHIN}
            UNION ALL
            SELECT subject_hash, `offset`, true AS erases FROM {table_of(RecordRow)}
            WHERE erasure != '' AND {_WITHIN}
        ) ORDER BY part, `offset` LIMIT {most} BY part""",
        tenant=tenant,
        only=only,
        links=sorted(LINK_NOTES),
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


async def customers_listing(
    runtime: Runtime, live: Generation, tenant: str, visitors: list[str]
) -> set[str]:
    """Whoever was linked to one of these at any time. An erased visitor's own log cannot say."""
    found: set[str] = set()
    for some in chunks(visitors):
        rows = await runtime.stores.clickhouse.select(
            f"""SELECT DISTINCT subject_hash FROM {live.tables.table_of(NoteRow)}
            PREWHERE tenant = {{tenant:String}} AND type = {{type:String}}
            WHERE JSONExtractString(body, 'visitor_hash') IN {{visitors:Array(String)}}""",
            tenant=tenant,
            type=VisitorListed.type,
            visitors=some,
        )
        found.update(subject_hash for (subject_hash,) in rows)
    return found
