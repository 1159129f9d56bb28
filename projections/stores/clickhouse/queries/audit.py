"""The audit trail's receipts and actions, and the rows that `verify` holds against the log."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from afterlog.projections.rows import Episode, NoteRow, ReceiptRow, RecordRow
from afterlog.projections.stores.clickhouse.client import chunks
from afterlog.projections.stores.clickhouse.schema import PARTITION
from afterlog.projections.stores.clickhouse.tables import TABLE_OF, Tables

Row = TypeVar("Row", NoteRow, ReceiptRow)

_AGENT, _VERSION = (f"JSONExtractString(actor, '{part}')" for part in ("agent", "version"))
_NAMES_OF_ACTOR = f"[{_AGENT}, concat({_AGENT}, ' ', {_VERSION})]"


class TrailPage(NamedTuple):
    """Which rows of a trail, the latest first. What is None does not narrow it."""

    limit: int
    before: tuple[int, str] | None
    """When the last row of the page before was recorded, and its id."""
    key: str | None
    person: str | None
    since_us: int | None
    until_us: int | None


class ReceiptFilter(NamedTuple):
    tenant: str
    subjects: Sequence[str]
    """If there are any, only their reads."""
    or_included: bool
    """And the reads of others that included one of them."""
    served: Sequence[str]
    """If there are any, only the reads that served one of these ids."""
    session: str | None
    agent: str | None
    """Its name, with or without its version."""
    call: str | None
    generation: int | None


async def receipts(tables: Tables, page: TrailPage, wanted: ReceiptFilter) -> list[ReceiptRow]:
    whose = "subject_hash IN {?:Array(String)}"
    if wanted.or_included:
        whose = f"({whose} OR hasAny(included, {{?:Array(String)}}))"
    conditions = {
        "tenant = {?:String}": wanted.tenant,
        whose: list(wanted.subjects) or None,
        "hasAny(served, {?:Array(String)})": list(wanted.served) or None,
        "session = {?:String}": wanted.session,
        f"has({_NAMES_OF_ACTOR}, {{?:String}})": wanted.agent,
        "call = {?:String}": wanted.call,
        "generation = {?:UInt32}": wanted.generation,
    }
    return await _page(tables, ReceiptRow, conditions, page)


async def actions(tables: Tables, page: TrailPage, holder: str, about: str | None) -> list[NoteRow]:
    """`holder` is the hash of the subject that a tenant's actions are logged under."""
    conditions = {
        "subject_hash = {?:String}": holder,
        "has(JSONExtract(body, 'subject_hashes', 'Array(String)'), {?:String})": about,
    }
    return await _page(tables, NoteRow, conditions, page)


async def _page(
    tables: Tables, row: type[Row], conditions: Mapping[str, object], page: TrailPage
) -> list[Row]:
    """Each condition has `?` for its parameter's name. One whose value is None is left out."""
    conditions = {
        **conditions,
        "JSONExtractString(actor, 'key') = {?:String}": page.key,
        "JSONExtractString(actor, 'person') = {?:String}": page.person,
        "recorded_us >= {?:Int64}": page.since_us,
        "recorded_us < {?:Int64}": page.until_us,
    }
    given = {f"p{n}": entry for n, entry in enumerate(conditions.items()) if entry[1] is not None}
    where = " AND ".join(sql.replace("?", name) for name, (sql, _) in given.items())
    before_us, before_id = page.before or (2**63 - 1, "")
    return await tables.clickhouse.select_rows(
        row,
        f"""FROM {tables.table_of(row)} FINAL
        WHERE {where} AND (recorded_us, id) < ({{before_us:Int64}}, {{before_id:String}})
        ORDER BY recorded_us DESC, id DESC LIMIT {page.limit:d}""",
        before_us=before_us,
        before_id=before_id,
        **{name: value for name, (_, value) in given.items()},
    )


async def receipt_parts(
    tables: Tables, subject_of: Mapping[str, str]
) -> dict[str, list[ReceiptRow]]:
    """By digest, and in log order. `subject_of` gives each digest's subject."""
    parts = defaultdict(list)
    for some in chunks(subject_of):
        rows = await tables.clickhouse.select_rows(
            ReceiptRow,
            f"""FROM {tables.table_of(ReceiptRow)} FINAL
            WHERE subject_hash IN {{subjects:Array(String)}}
            AND digest IN {{digests:Array(String)}} ORDER BY seq""",
            subjects=list({subject_of[digest] for digest in some}),
            digests=some,
        )
        for row in rows:
            parts[row.digest].append(row)
    return parts


async def replies(tables: Tables, subjects: Collection[str], to: list[str]) -> list[Episode]:
    """The messages that bear one of these receipts, in log order."""
    return await tables.clickhouse.select_rows(
        Episode,
        f"""FROM {tables.table_of(Episode)} FINAL
        WHERE subject_hash IN {{subjects:Array(String)}}
        AND JSONExtractString(body, 'receipt') IN {{receipts:Array(String)}} ORDER BY seq, n""",
        subjects=list(subjects),
        receipts=to,
    )


async def every_copy(tables: Tables, subjects: Collection[str], start: int, end: int) -> list[Any]:
    """Of each row at these offsets, in every table. A forged one could hide behind the true one."""
    rows: list[Any] = []
    for row in TABLE_OF:
        for some in chunks(subjects):
            rows += await tables.clickhouse.select_rows(
                row,
                f"""FROM {tables.table_of(row)} WHERE subject_hash IN {{subjects:Array(String)}}
                AND `offset` >= {{start:UInt64}} AND `offset` < {{end:UInt64}}""",
                subjects=some,
                start=start,
                end=end,
            )
    return rows


async def chains_held(tables: Tables, subjects: list[str], chains: Collection[str]) -> set[str]:
    """Those of the chain values that some record of these subjects has."""
    held: set[str] = set()
    for some in chunks(chains):
        rows = await tables.clickhouse.select(
            f"""SELECT chain FROM {tables.table_of(RecordRow)}
            WHERE subject_hash IN {{subjects:Array(String)}}
            AND chain IN {{chains:Array(String)}}""",
            subjects=subjects,
            chains=some,
        )
        held.update(chain for (chain,) in rows)
    return held


async def subjects_by_offset(
    tables: Tables, partition: int, partitions: int, start: int, end: int
) -> dict[int, set[str]]:
    """So that rows are found even for a subject that the log no longer mentions."""
    union = " UNION ALL ".join(
        f"SELECT `offset`, subject_hash FROM {tables.table_of(row)}" for row in TABLE_OF
    )
    rows = await tables.clickhouse.select(
        f"""SELECT DISTINCT `offset`, subject_hash FROM ({union})
        WHERE `offset` >= {{start:UInt64}} AND `offset` < {{end:UInt64}}
        AND {PARTITION} = {{partition:UInt32}}""",
        start=start,
        end=end,
        partition=partition,
        partitions=partitions,
    )
    listed = defaultdict(set)
    for offset, subject_hash in rows:
        listed[offset].add(subject_hash)
    return listed
