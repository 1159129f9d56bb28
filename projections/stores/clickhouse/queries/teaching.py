"""A tenant's examples with their messages, and its subjects in an order to read them in."""

from collections.abc import Collection

from afterlog.projections.rows import Episode, NoteRow
from afterlog.projections.stores.clickhouse.client import chunks
from afterlog.projections.stores.clickhouse.schema import PARTITION
from afterlog.projections.stores.clickhouse.tables import Held, Tables
from afterlog.streams.events.teaching import ExampleAdded, ExampleRemoved

_ONCE = "ORDER BY recorded_us, subject_hash, seq, n LIMIT 1 BY subject_hash, seq, n"


async def example_notes(tables: Tables, tenant: str) -> list[NoteRow]:
    """Those that add one and those that remove one, the oldest first."""
    return await tables.clickhouse.select_rows(
        NoteRow,
        f"""FROM {tables.table_of(NoteRow)}
        PREWHERE tenant = {{tenant:String}} AND type IN {{types:Array(String)}} {_ONCE}""",
        tenant=tenant,
        types=[ExampleAdded.type, ExampleRemoved.type],
    )


async def rows_named(
    tables: Tables, row: type[Held], names: Collection[tuple[str, str]]
) -> list[Held]:
    """Each name is a subject's hash and an id."""
    found: list[Held] = []
    for subjects in chunks({subject for subject, _ in names}):
        for ids in chunks({item for subject, item in names if subject in subjects}):
            found += await tables.clickhouse.select_rows(
                row,
                f"""FROM {tables.table_of(row)} PREWHERE subject_hash IN {{subjects:Array(String)}}
                AND id IN {{ids:Array(String)}} {_ONCE}""",
                subjects=subjects,
                ids=ids,
            )
    return [each for each in found if (each.subject_hash, each.id) in names]


async def subjects_from(
    tables: Tables, tenant: str, start: str, limit: int, partition: int = 0, partitions: int = 1
) -> list[tuple[str, int]]:
    """In order, the hashes of those that have messages, each with how many."""
    rows = await tables.clickhouse.select(
        f"""SELECT subject_hash, count() FROM {tables.table_of(Episode)}
        WHERE tenant = {{tenant:String}} AND subject_hash >= {{start:String}} AND kind = 'message'
        AND {PARTITION} = {{partition:UInt32}}
        GROUP BY subject_hash ORDER BY subject_hash LIMIT {limit:d}
        SETTINGS optimize_aggregation_in_order = 1""",
        tenant=tenant,
        start=start,
        partition=partition,
        partitions=partitions,
    )
    return [(subject_hash, int(count)) for subject_hash, count in rows]
