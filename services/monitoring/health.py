"""Reads the latest contexts' receipts, to say how well memory is serving."""

from afterlog.projections.erasing import is_erased
from afterlog.projections.rows import Episode, ReceiptRow
from afterlog.services.api.monitor import CheckHealth, Health
from afterlog.services.api.recall import BuildContext
from afterlog.services.caller import Caller
from afterlog.services.progress import until_flushed
from afterlog.services.retrieval.context.packer import OVER_BUDGET
from afterlog.services.retrieval.context.sections import NOTHING_ELSE, NOTHING_REMEMBERED, NOTICE
from afterlog.services.runtime import Runtime
from afterlog.streams.events.receipts import ReadServed
from afterlog.streams.log import Position
from afterlog.streams.times import from_micros

_BYTES_A_TOKEN = 4
"""Near enough for English and for Chinese, and it spares loading every history."""


async def check_health(runtime: Runtime, call: CheckHealth, caller: Caller) -> Health:
    await runtime.control.refresh()
    await until_flushed(runtime)
    rows, journal = await _latest(runtime, caller.tenant, call.sample), runtime.journal
    contexts = []
    for row in rows:
        _, event = await journal.read(Position(journal.partition_of(row.subject_hash), row.offset))
        if isinstance(event, ReadServed):
            contexts.append((row, event))
    served = [event for _, event in contexts]
    history = await _bytes_before(runtime, [row for row, _ in contexts])
    return Health(
        contexts=len(served),
        since=from_micros(contexts[-1][0].recorded_us) if contexts else None,
        truncated=sum(any(o.reason == OVER_BUDGET for o in event.omitted) for event in served),
        empty=sum(map(_found_nothing, served)),
        tokens_served=sum(sum(event.tokens.values()) for event in served),
        tokens_of_history=history // _BYTES_A_TOKEN,
    )


def _found_nothing(event: ReadServed) -> bool:
    """The notice that something is withheld stands in the same section."""
    pieces = (piece for item in event.items if item.section == NOTICE for piece in item.pieces)
    return any(piece in (NOTHING_REMEMBERED, NOTHING_ELSE) for piece in pieces)


async def _latest(runtime: Runtime, tenant: str, most: int) -> list[ReceiptRow]:
    """A receipt that took several records counts once."""
    rows = await runtime.stores.clickhouse.select_rows(
        ReceiptRow,
        f"""FROM {runtime.live.tables.table_of(ReceiptRow)}
        WHERE tenant = {{tenant:String}} AND call = {{call:String}} AND n = 0
        ORDER BY recorded_us DESC LIMIT 1 BY digest LIMIT {most:d}""",
        tenant=tenant,
        call=BuildContext.name,
    )
    return [row for row in rows if not is_erased(row, runtime.control.erasures)]


async def _bytes_before(runtime: Runtime, receipts: list[ReceiptRow]) -> int:
    """The size of each one's subject's history when it was served, summed."""
    if not receipts:
        return 0
    ((total,),) = await runtime.stores.clickhouse.select(
        f"""SELECT sum(length(text) * arrayCount(
            (whose, served) -> whose = subject_hash AND served > seq,
            {{subjects:Array(String)}}, {{seqs:Array(UInt64)}}))
        FROM {runtime.live.tables.table_of(Episode)} FINAL
        WHERE subject_hash IN {{subjects:Array(String)}} AND kind = 'message'""",
        subjects=[row.subject_hash for row in receipts],
        seqs=[row.seq for row in receipts],
    )
    return int(total)
