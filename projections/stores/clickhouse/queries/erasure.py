"""Finds what has to be erased or kept from coming back. purge.py removes the rows."""

from collections.abc import Collection, Sequence

from afterlog.projections.rows import Episode, NoteRow, ReceiptRow, RecordRow, Statement
from afterlog.projections.stores.clickhouse.client import chunks
from afterlog.projections.stores.clickhouse.schema import PARTITION
from afterlog.projections.stores.clickhouse.tables import Tables
from afterlog.streams.events.governance import FactCopied

_ONCE = "ORDER BY subject_hash, seq, n LIMIT 1 BY subject_hash, seq, n"
_RECORDS_A_STRETCH = 500_000
_PAST_ALL = "g"
"""It sorts after every hash."""


async def expired_sessions(
    tables: Tables,
    tenant: str,
    cutoff_us: int,
    afterthoughts: Sequence[str],
    after: str,
    limit: int,
    wanted: Sequence[bool],
) -> dict[tuple[str, str], list[str]]:
    """Those of up to `limit` subjects, by their hashes and names, for the hashes past `after`.

    `wanted` says of each partition of the log whether to look there.

    A read, a verdict or a note of one of the types in `afterthoughts` keeps no session alive: it
    counts only where nothing else is.
    """
    found: dict[tuple[str, str], list[str]] = {}
    while len(found) < limit and after != _PAST_ALL:
        last, left = await _end_of_stretch(tables, after), limit - len(found)
        found |= await _expired(tables, tenant, cutoff_us, afterthoughts, after, last, left, wanted)
        after = last
    return found


async def _end_of_stretch(tables: Tables, after: str) -> str:
    """Otherwise each page would group all the sessions that follow it."""
    rows = await tables.clickhouse.select(
        f"""SELECT subject_hash FROM {tables.table_of(RecordRow)}
        WHERE subject_hash > {{after:String}}
        ORDER BY subject_hash LIMIT 1 OFFSET {_RECORDS_A_STRETCH:d}""",
        after=after,
    )
    return rows[0][0] if rows else _PAST_ALL


async def _expired(
    tables: Tables,
    tenant: str,
    cutoff_us: int,
    afterthoughts: Sequence[str],
    after: str,
    last: str,
    limit: int,
    wanted: Sequence[bool],
) -> dict[tuple[str, str], list[str]]:
    stretch = "subject_hash > {after:String} AND subject_hash <= {last:String}"
    table_of, origin = tables.table_of, "subject, subject_hash, session, key_id"
    where = f"""WHERE tenant = {{tenant:String}} AND session != ''
        AND {stretch} AND NOT startsWith(subject, 'shared:')
        AND has({{wanted:Array(UInt32)}}, {PARTITION})"""
    rows = await tables.clickhouse.select(
        f"""SELECT subject_hash, any(name), groupArray(session) FROM (
        SELECT any(subject) AS name, subject_hash, session FROM (
            SELECT {origin}, at_us, 1 AS said FROM {table_of(Episode)} {where}
            UNION ALL SELECT {origin}, at_us, verdict = '' FROM {table_of(Statement)} {where}
            UNION ALL SELECT {origin}, at_us, type NOT IN {{afterthoughts:Array(String)}}
                FROM {table_of(NoteRow)} {where}
            UNION ALL SELECT {origin}, recorded_us, 0 FROM {table_of(ReceiptRow)} {where}
        ) WHERE key_id NOT IN (SELECT value FROM erased WHERE {stretch})
        GROUP BY subject_hash, session
        HAVING if(max(said), maxIf(at_us, said = 1), max(at_us)) < {{cutoff:Int64}}
        ) GROUP BY subject_hash ORDER BY subject_hash LIMIT {limit:d}""",
        tenant=tenant,
        after=after,
        last=last,
        wanted=[number for number, is_wanted in enumerate(wanted) if is_wanted],
        partitions=len(wanted),
        cutoff=cutoff_us,
        afterthoughts=list(afterthoughts),
    )
    return {(subject_hash, subject): sessions for subject_hash, subject, sessions in rows}


async def copies_from(tables: Tables, subjects: Collection[str]) -> list[NoteRow]:
    """The notes of the shared copies that were made of these subjects' facts."""
    condition = (
        "hasAny({asked:Array(String)}, JSONExtract(body, 'subject_hashes', 'Array(String)'))"
    )
    rows: list[NoteRow] = []
    for some in chunks(subjects):
        rows += await _copies(tables, condition, asked=some)
    return rows


async def copies_in(tables: Tables, tenant: str) -> list[NoteRow]:
    return await _copies(tables, "tenant = {tenant:String}", tenant=tenant)


async def _copies(tables: Tables, condition: str, **parameters: object) -> list[NoteRow]:
    rest = f"FROM {tables.table_of(NoteRow)} WHERE type = {{type:String}} AND {condition}"
    return await tables.clickhouse.select_rows(NoteRow, rest, type=FactCopied.type, **parameters)


async def seals_a_record(tables: Tables, subject_hash: str, key_id: str) -> bool:
    rows = await tables.clickhouse.select(
        f"""SELECT 1 FROM {tables.table_of(RecordRow)}
        WHERE subject_hash = {{subject:String}} AND key_id = {{key:String}} LIMIT 1""",
        subject=subject_hash,
        key=key_id,
    )
    return bool(rows)


async def reads_of(tables: Tables, subject_hash: str, calls: Sequence[str]) -> list[ReceiptRow]:
    return await tables.clickhouse.select_rows(
        ReceiptRow,
        f"""FROM {tables.table_of(ReceiptRow)}
        WHERE subject_hash = {{subject:String}} AND call IN {{calls:Array(String)}}""",
        subject=subject_hash,
        calls=list(calls),
    )


async def retractions(tables: Tables) -> list[Statement]:
    """Of every tenant, with the writes that decide whether one met the version that it expected."""
    table, taken_back = tables.table_of(Statement), "verdict IN ('retraction', 'withdrawal')"
    return await tables.clickhouse.select_rows(
        Statement,
        f"""FROM {table} WHERE {taken_back} OR (
            (source = 'application' OR rule = 'remember') AND (subject_hash, attribute) IN (
                SELECT subject_hash, attribute FROM {table}
                WHERE {taken_back} AND expected_version IS NOT NULL))
        {_ONCE}""",
    )


async def notes_of(tables: Tables, types: Sequence[str]) -> list[NoteRow]:
    """Of every tenant."""
    rest = f"FROM {tables.table_of(NoteRow)} WHERE type IN {{types:Array(String)}} {_ONCE}"
    return await tables.clickhouse.select_rows(NoteRow, rest, types=list(types))
