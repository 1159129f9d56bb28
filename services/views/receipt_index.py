"""Pages through the live generation's tables, and joins a receipt that took several records.

Each part has a row. They share their salted digest, and the last bears the id that the read gave.
A crash may leave parts without that one. Their read was never answered, so they are no receipt.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from afterlog.api.audit import ListActions, ListReceipts
from afterlog.api.times import to_micros
from afterlog.api.validation import bad_cursor
from afterlog.projections.erased_rows import is_erased
from afterlog.projections.rows import NoteRow, ReceiptRow
from afterlog.projections.stores.clickhouse.client import chunks
from afterlog.services.core.progress import until_flushed
from afterlog.services.core.runtime import Runtime
from afterlog.streams.events.receipts import ReadServed
from afterlog.streams.log.port import Position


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


Row = TypeVar("Row", NoteRow, ReceiptRow)
Conditions = dict[str, object]
"""SQL conditions, each with one `?` for a parameter's name. One whose value is None is left out."""


async def page(
    runtime: Runtime, row: type[Row], call: ListActions | ListReceipts, conditions: Conditions
) -> tuple[list[Row], str | None]:
    before_us, before_id = read_cursor(call.cursor) if call.cursor else (2**63 - 1, "")
    conditions = conditions | {
        "JSONExtractString(actor, 'key') = {?:String}": call.key,
        "JSONExtractString(actor, 'person') = {?:String}": call.person,
        "recorded_us >= {?:Int64}": to_micros(call.since) if call.since else None,
        "recorded_us < {?:Int64}": to_micros(call.until) if call.until else None,
    }
    given = {f"p{n}": entry for n, entry in enumerate(conditions.items()) if entry[1] is not None}
    where = " AND ".join(sql.replace("?", name) for name, (sql, _) in given.items())
    await until_flushed(runtime)
    rows = await runtime.stores.clickhouse.select_rows(
        row,
        f"""FROM {runtime.live.tables.table_of(row)} FINAL
        WHERE {where} AND (recorded_us, id) < ({{before_us:Int64}}, {{before_id:String}})
        ORDER BY recorded_us DESC, id DESC LIMIT {call.limit + 1:d}""",
        before_us=before_us,
        before_id=before_id,
        **{name: value for name, (_, value) in given.items()},
    )
    shown = rows[: call.limit]
    cursor = f"{shown[-1].recorded_us}_{shown[-1].id}" if len(rows) > call.limit else None
    return [each for each in shown if not is_erased(each, runtime.control.erasures)], cursor


def read_cursor(cursor: str) -> tuple[int, str]:
    micros, _, row_id = cursor.partition("_")
    if not (micros.isascii() and micros.isdigit() and len(micros) <= 18):
        raise bad_cursor()
    return int(micros), row_id
