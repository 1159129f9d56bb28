"""A mutation writes new parts, and leaves the old ones to a background task."""

import asyncio

from afterlog.projections.clickhouse.client import ClickHouse
from afterlog.streams.errors import UnavailableError

# Parts whose files are being removed are listed only in a query that names `_state`.
_OLD_PARTS = """SELECT concat(`table`, '/', name) FROM system.parts
    WHERE database = currentDatabase() AND _state != 'Active'
    AND `table` IN {tables:Array(String)}"""
_RECHECK_SECONDS = 0.1
_CLEANUP_SECONDS = 60


async def outlive_old_parts(clickhouse: ClickHouse, tables: list[str], holding: str) -> None:
    """Waits until the parts that have been rewritten so far are off the disk."""

    async def old_parts() -> set[str]:
        return {name for (name,) in await clickhouse.select(_OLD_PARTS, tables=tables)}

    left = await old_parts()
    for _ in range(int(_CLEANUP_SECONDS / _RECHECK_SECONDS)):
        if not left:
            return
        await asyncio.sleep(_RECHECK_SECONDS)
        left &= await old_parts()
    raise UnavailableError(f"ClickHouse has yet to remove the parts that held {holding}.")
