"""Pages through receipts and actions, and joins a receipt that took several records.

Each part has a row. They share their salted digest, and the last bears the id that the read gave.
A crash may leave parts without that one. Their read was never answered, so they are no receipt.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from afterlog.api.audit import ListActions, ListReceipts
from afterlog.api.times import to_micros
from afterlog.api.validation import bad_cursor
from afterlog.projections.erased_rows import unerased
from afterlog.projections.rows import NoteRow, ReceiptRow
from afterlog.projections.stores.clickhouse.queries import audit
from afterlog.projections.stores.clickhouse.tables import Tables
from afterlog.services.core.progress import until_flushed
from afterlog.services.core.runtime import Runtime
from afterlog.streams.events.receipts import ReadServed
from afterlog.streams.log.port import Position

Row = TypeVar("Row", NoteRow, ReceiptRow)


async def parts_of(runtime: Runtime, rows: Sequence[ReceiptRow]) -> list[list[ReceiptRow]]:
    """For each row, all of its receipt's, or none if it is an orphan."""
    parts = await audit.receipt_parts(
        runtime.live.tables, {row.digest: row.subject_hash for row in rows}
    )
    found = [parts.get(row.digest, [row]) for row in rows]
    return [each if await is_complete(runtime, each) else [] for each in found]


async def is_complete(runtime: Runtime, parts: Sequence[ReceiptRow]) -> bool:
    last, journal = parts[-1], runtime.journal
    if last.n or len(parts) == 1:
        return not last.n
    # The parts that release 0.1 logged do not count down.
    _, event = await journal.read(Position(journal.partition_of(last.subject_hash), last.offset))
    return isinstance(event, ReadServed) and bool(event.earlier_parts)


def whole(parts: Sequence[ReceiptRow]) -> ReceiptRow:
    return replace(parts[-1], served=list(dict.fromkeys(i for part in parts for i in part.served)))


async def page(
    runtime: Runtime,
    call: ListActions | ListReceipts,
    query: Callable[[Tables, audit.TrailPage], Awaitable[list[Row]]],
) -> tuple[list[Row], str | None]:
    wanted = audit.TrailPage(
        limit=call.limit + 1,
        before=read_cursor(call.cursor) if call.cursor else None,
        key=call.key,
        person=call.person,
        since_us=to_micros(call.since) if call.since else None,
        until_us=to_micros(call.until) if call.until else None,
    )
    await until_flushed(runtime)
    rows = await query(runtime.live.tables, wanted)
    shown = rows[: call.limit]
    cursor = f"{shown[-1].recorded_us}_{shown[-1].id}" if len(rows) > call.limit else None
    return await unerased(shown, runtime.control.erasures), cursor


def read_cursor(cursor: str) -> tuple[int, str]:
    micros, _, row_id = cursor.partition("_")
    if not (micros.isascii() and micros.isdigit() and len(micros) <= 18):
        raise bad_cursor()
    return int(micros), row_id
