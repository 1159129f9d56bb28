"""What is yet to be dealt with: changes for the feed, lessons to review, and news for the LLM.

No queue is stored. Each is found again in the rows, so it survives a rebuild and obeys erasure.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from afterlog.projections.kinds import KINDS
from afterlog.projections.links import LINK_NOTES
from afterlog.projections.rows import NoteRow, RecordRow, Statement
from afterlog.projections.stores.clickhouse.client import chunks
from afterlog.projections.stores.clickhouse.schema import PARTITION
from afterlog.projections.stores.clickhouse.tables import Tables
from afterlog.streams.events.enrichment import EnrichmentCaughtUp
from afterlog.streams.events.governance import FactShared
from afterlog.streams.events.links import VisitorListed
from afterlog.streams.events.policies import LessonRejected

_WITHIN = f"""`offset` >= arrayElement({{starts:Array(UInt64)}}, {PARTITION} + 1)
    AND `offset` < arrayElement({{ends:Array(UInt64)}}, {PARTITION} + 1)
    AND (empty({{only:Array(String)}}) OR subject_hash IN {{only:Array(String)}})"""


class Touch(NamedTuple):
    """A record that may have changed a subject's facts."""

    subject_hash: str
    partition: int
    offset: int
    erases: bool
    """If so, it may be any tenant's."""


class News(NamedTuple):
    """A subject's latest record of interest."""

    subject_hash: str
    seq: int
    recorded_us: int


async def touches(
    tables: Tables, tenant: str, only: list[str], starts: list[int], ends: list[int], limit: int
) -> tuple[list[Touch], list[int]]:
    """A page of them, and the offsets that it reaches. `only` may narrow it to some subjects."""
    ends = list(map(max, starts, ends))  # Tables that are being refilled are behind a cursor.
    if starts == ends:
        return [], ends
    most, table_of = max(1, limit // len(ends)), tables.table_of
    rows = await tables.clickhouse.select(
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
    found = [Touch(*row) for row in rows]
    counts = Counter(touch.partition for touch in found)
    for touch in found:
        if counts[touch.partition] == most:
            ends[touch.partition] = touch.offset + 1
    return found, ends


async def customers_listing(tables: Tables, tenant: str, visitors: Collection[str]) -> set[str]:
    """Whoever was linked to one of these at any time. An erased visitor's own log cannot say."""
    found: set[str] = set()
    for some in chunks(visitors):
        rows = await tables.clickhouse.select(
            f"""SELECT DISTINCT subject_hash FROM {tables.table_of(NoteRow)}
            PREWHERE tenant = {{tenant:String}} AND type = {{type:String}}
            WHERE JSONExtractString(body, 'visitor_hash') IN {{visitors:Array(String)}}""",
            tenant=tenant,
            type=VisitorListed.type,
            visitors=some,
        )
        found.update(subject_hash for (subject_hash,) in rows)
    return found


async def lessons(
    tables: Tables, tenant: str, *, reviewed: bool, after: tuple[int, str], limit: int
) -> list[Statement]:
    """Customers' lessons that have, or have not, been shared or rejected. The oldest first."""
    table_of = tables.table_of
    return await tables.clickhouse.select_rows(
        Statement,
        f"""FROM {table_of(Statement)} FINAL
        WHERE tenant = {{tenant:String}} AND kind IN {{kinds:Array(String)}} AND verdict = ''
        AND NOT startsWith(subject, 'shared:')
        AND (recorded_us, id) > ({{after_us:Int64}}, {{after_id:String}})
        AND (subject_hash, id) {"IN" if reviewed else "NOT IN"} (
            SELECT subject_hash, arrayJoin(arrayPushBack(
                JSONExtract(body, 'evidence', 'Array(String)'),
                JSONExtractString(body, 'lesson')))
            FROM {table_of(NoteRow)}
            WHERE tenant = {{tenant:String}} AND (type = {{rejected:String}} OR (
                type = {{shared:String}} AND JSONExtractString(body, 'to_session') IN (
                    SELECT id FROM {table_of(Statement)}
                    WHERE tenant = {{tenant:String}} AND startsWith(subject, 'shared:')))))
        ORDER BY recorded_us, id LIMIT {limit:d}""",
        tenant=tenant,
        kinds=[name for name, kind in KINDS.items() if kind.is_lesson],
        after_us=after[0],
        after_id=after[1],
        rejected=LessonRejected.type,
        shared=FactShared.type,
    )


async def unenriched(
    tables: Tables, types: Sequence[str], prompts: str, since_us: int, limit: int
) -> list[News]:
    """Records of these types that the enricher has not caught up with under these prompts."""
    rows = await tables.clickhouse.select(
        f"""SELECT subject_hash, news, recorded FROM (
            SELECT subject_hash, max(seq) AS news, max(recorded_us) AS recorded
            FROM {tables.table_of(RecordRow)} WHERE recorded_us >= {{since:Int64}}
                AND type IN {{waking:Array(String)}} AND notEmpty(id_hashes)
            GROUP BY subject_hash
        ) AS woken LEFT JOIN (
            SELECT subject_hash, max(JSONExtractUInt(body, 'through')) AS done
            FROM {tables.table_of(NoteRow)}
            WHERE recorded_us >= {{since:Int64}} AND type = {{caught_up:String}}
                AND JSONExtractString(body, 'prompts') = {{prompts:String}}
            GROUP BY subject_hash
        ) AS finished USING subject_hash
        WHERE news > done ORDER BY recorded DESC LIMIT {limit:d}""",
        since=since_us,
        waking=list(types),
        caught_up=EnrichmentCaughtUp.type,
        prompts=prompts,
    )
    return [News(*row) for row in rows]
