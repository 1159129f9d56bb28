"""Chooses the subjects and the past reads on which two generations are compared."""

from afterlog.projections.rows import Episode, ReceiptRow, Statement
from afterlog.projections.stores.clickhouse.tables import Tables

_SUBJECTS_AT_ONCE = 500
_MOST_READS = 200
_MOST_READS_OF_A_SUBJECT = 3


async def last_of_sample(tables: Tables, size: int) -> str:
    """Subject hashes are as good as random, so the lowest are a fair sample."""
    ((last,),) = await tables.clickhouse.select(
        f"""SELECT max(subject_hash) FROM (
            SELECT DISTINCT subject_hash FROM {tables.table_of(Episode)}
            ORDER BY subject_hash LIMIT {{sample:UInt64}})""",
        sample=size,
    )
    return str(last)


async def subjects_with_facts(one: Tables, other: Tables, after: str) -> list[str]:
    """A page of those that have any in either generation, in order."""
    rows = await one.clickhouse.select(
        f"""SELECT DISTINCT subject_hash FROM (
            SELECT subject_hash FROM {one.table_of(Statement)}
            UNION ALL SELECT subject_hash FROM {other.table_of(Statement)}
        ) WHERE subject_hash > {{after:String}} ORDER BY subject_hash LIMIT {_SUBJECTS_AT_ONCE}""",
        after=after,
    )
    return [subject_hash for (subject_hash,) in rows]


async def stored_vectors(tables: Tables, model: str, subjects: list[str]) -> dict[str, str]:
    """All that these subjects have, by the digests of their texts."""
    found = await tables.clickhouse.select_columns(
        """SELECT digest, vectors FROM vectors
        PREWHERE subject_hash IN {subjects:Array(String)} AND model = {model:String}""",
        subjects=subjects,
        model=model,
    )
    return dict(zip(*found, strict=True))


async def reads_to_rerun(tables: Tables, call: str, first: list[str]) -> list[ReceiptRow]:
    """A few of each subject's latest, beginning with the subjects in `first`."""
    rows = await tables.clickhouse.select_rows(
        ReceiptRow,
        f"""FROM {tables.table_of(ReceiptRow)} FINAL WHERE call = {{call:String}} AND n = 0
        ORDER BY subject_hash IN {{first:Array(String)}} DESC, recorded_us DESC
        LIMIT {_MOST_READS_OF_A_SUBJECT} BY subject_hash LIMIT {_MOST_READS}""",
        call=call,
        first=first,
    )
    # The parts of one receipt share their digest, and the last comes first.
    return [row for n, row in enumerate(rows) if all(row.digest != r.digest for r in rows[:n])]
