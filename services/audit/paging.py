"""Pages through a table of the live generation, newest first."""

from typing import TypeVar

from afterlog.projections.erasing import is_erased
from afterlog.projections.rows import NoteRow, ReceiptRow
from afterlog.services.api.audit import ListActions, ListReceipts
from afterlog.services.problems import bad_cursor
from afterlog.services.progress import until_flushed
from afterlog.services.runtime import Runtime
from afterlog.streams.times import to_micros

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
