"""Puts together a receipt that took several records.

Each part has a row. They share their salted digest, and the last bears the id that the read gave.
A crash may leave parts without that one. Their read was never answered, so they are no receipt.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from afterlog.projections.clickhouse.client import chunks
from afterlog.projections.rows import ReceiptRow
from afterlog.services.runtime import Runtime
from afterlog.streams.events.receipts import ReadServed
from afterlog.streams.log import Position


async def parts_of(runtime: Runtime, rows: Sequence[ReceiptRow]) -> list[list[ReceiptRow]]:
    """For each row, all of its receipt's, or none if it is an orphan."""
    parts = await parts_by_digest(runtime, {row.digest: row.subject_hash for row in rows})
    found = [parts.get(row.digest, [row]) for row in rows]
    return [each if await is_complete(runtime, each) else [] for each in found]


async def is_complete(runtime: Runtime, parts: Sequence[ReceiptRow]) -> bool:
    last, journal = parts[-1], runtime.journal
    if last.n or len(parts) == 1:
        return not last.n
    # The parts that release 0.1 logged do not count down.
    _, event = await journal.read(Position(journal.partition_of(last.subject_hash), last.offset))
    return isinstance(event, ReadServed) and bool(event.earlier_parts)


async def parts_by_digest(
    runtime: Runtime, subject_of: Mapping[str, str]
) -> dict[str, list[ReceiptRow]]:
    """In log order, as far as ClickHouse has them. `subject_of` gives each digest's subject."""
    parts = defaultdict(list)
    for some in chunks(subject_of):
        rows = await runtime.stores.clickhouse.select_rows(
            ReceiptRow,
            f"""FROM {runtime.live.tables.table_of(ReceiptRow)} FINAL
            WHERE subject_hash IN {{subjects:Array(String)}}
            AND digest IN {{digests:Array(String)}} ORDER BY seq""",
            subjects=list({subject_of[digest] for digest in some}),
            digests=some,
        )
        for row in rows:
            parts[row.digest].append(row)
    return parts


def whole(parts: Sequence[ReceiptRow]) -> ReceiptRow:
    return replace(parts[-1], served=list(dict.fromkeys(i for part in parts for i in part.served)))
