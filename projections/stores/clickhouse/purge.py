"""Takes erased rows off ClickHouse's disks, in every generation."""

import asyncio
from collections.abc import Collection, Sequence

from afterlog.errors import UnavailableError
from afterlog.projections.stores.clickhouse.checkpoints import LostDataError
from afterlog.projections.stores.clickhouse.client import ClickHouse
from afterlog.projections.stores.clickhouse.schema import IDS_BEHIND, Schema, is_erased
from afterlog.streams.control.history import ErasureJob

# Parts whose files are being removed are listed only in a query that names `_state`.
_OLD_PARTS = """SELECT concat(`table`, '/', name) FROM system.parts
    WHERE database = currentDatabase() AND _state != 'Active'
    AND `table` IN {tables:Array(String)}"""
_RECHECK_SECONDS = 0.1
_CLEANUP_SECONDS = 60


async def outlive_old_parts(clickhouse: ClickHouse, tables: list[str], holding: str) -> None:
    """Waits until the parts that have been rewritten so far are off the disk."""

    async def old_parts() -> set[str]:
        return {name for (name,) in await clickhouse.select_on_each(_OLD_PARTS, tables=tables)}

    left = await old_parts()
    for _ in range(int(_CLEANUP_SECONDS / _RECHECK_SECONDS)):
        if not left:
            return
        await asyncio.sleep(_RECHECK_SECONDS)
        left &= await old_parts()
    raise UnavailableError(f"ClickHouse has yet to remove the parts that held {holding}.")


_NAMED = "{subjects:Array(String)}"
_BETWEEN = (
    "(SELECT subject_hash FROM erased WHERE subject_hash BETWEEN {first:String} AND {last:String})"
)


class Purge:
    def __init__(self, clickhouse: ClickHouse, schema: Schema) -> None:
        self._clickhouse = clickhouse
        self._schema = schema

    async def run(self, subjects: Collection[str]) -> list[str]:
        """Returns once no file holds their blocked rows. Names the tables found free of them."""
        held = await self._schema.tables_by_shard()
        tables = sorted({t for its in held.values() for t in its if _holds_customer_data(t)})
        runs = self._clickhouse.by_shard(subjects)
        for shard in dict(runs):
            some, *more = (some for its, some in runs if its is shard)
            for table in sorted(held[shard].intersection(tables)):
                if more:  # Each mutation rewrites whole parts, so many subjects share one.
                    await _delete(shard, table, _BETWEEN, first=min(subjects), last=max(subjects))
                else:
                    await _delete(shard, table, _NAMED, subjects=some)
        await outlive_old_parts(self._clickhouse, tables, "erased rows")
        # No mutation reaches a detached part.
        if not await self._clickhouse.inspect_every_copy():
            raise LostDataError(
                "ClickHouse had a damaged part, and is being refilled from the log."
            )
        return tables

    async def block(self, jobs: Sequence[ErasureJob]) -> None:
        """From now on ClickHouse drops these rows on their way in, whoever sends them.

        It also lets in again the forgotten ids of a subject that has since been erased whole.
        """
        rows = [
            {"subject_hash": job.subject_hash, "value": value, "turn": turn}
            for job in jobs
            for turns in (dict.fromkeys(job.key_ids, 1), job.history.turns_of_marks())
            for value, turn in turns.items()
        ]
        await self._clickhouse.insert("erased", rows)


async def _delete(shard: ClickHouse, table: str, whose: str, **parameters: object) -> None:
    where = f"WHERE subject_hash IN {whose} AND {is_erased(_kind(table), whose)}"
    count = f"SELECT count() FROM {table} {where}"
    # A plain DELETE would only mask the rows. An insert that passed the filter just before it
    # closed may land during the mutation, so look again afterwards.
    while any(left for (left,) in await shard.select_on_each(count, **parameters)):
        await shard.command(
            f"""ALTER TABLE {table} DELETE {where}
            SETTINGS mutations_sync = 2, allow_nondeterministic_mutations = 1""",
            **parameters,
        )


def _kind(table: str) -> str:
    return table.partition("_")[0]


def _holds_customer_data(table: str) -> bool:
    kind, _, suffix = table.partition("_")
    return kind in IDS_BEHIND and (table == "vectors" or suffix.removeprefix("g").isdigit())
