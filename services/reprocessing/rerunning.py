"""Asks recorded queries again of two generations, each as things stood when it was first asked."""

import copy
from typing import Any

from afterlog.projections.generation import Generation
from afterlog.projections.rows import ReceiptRow
from afterlog.services.api.generations import QueryDifference
from afterlog.services.api.recall import BuildContext
from afterlog.services.audit.requests import open_request
from afterlog.services.caller import Caller
from afterlog.services.retrieval.handlers import retrieval_handlers
from afterlog.services.retrieval.reads import Reads
from afterlog.services.retrieval.receipts import receipt_for
from afterlog.services.retrieval.views import PinnedViews
from afterlog.streams.errors import BudgetTooSmallError
from afterlog.streams.events.receipts import ReadServed
from afterlog.streams.log import Position
from afterlog.streams.times import from_micros

_MOST_QUERIES = 200
_MOST_PER_SUBJECT = 3


async def rerun_queries(
    reads: Reads, other: Generation, changed: list[str], ends: list[int]
) -> tuple[int, list[QueryDifference]]:
    """Says how many were run, and which differ. Subjects whose facts changed come first."""
    runtime = reads.runtime
    sides = [_pinned(reads, generation) for generation in (runtime.live, other)]
    run, differing = 0, []
    for row in await _recent_contexts(reads, other, changed):
        position = Position(runtime.journal.partition_of(row.subject_hash), row.offset)
        envelope, served = await runtime.journal.read(position)
        if row.offset >= ends[position.partition] or not isinstance(served, ReadServed):
            continue
        request = await open_request(runtime.journal, envelope, served)
        if request.redacted:
            continue
        call = BuildContext.of(
            **request.arguments,
            query=request.query,
            subject=served.subject,
            now=served.now,
            known_at=served.known_at or from_micros(row.recorded_us),
            record=False,
        )
        before, after = [await _lines(side, call, served.tenant) for side in sides]
        run += 1
        if before != after:
            differing.append(
                QueryDifference(
                    receipt=receipt_for(row.subject_hash, row.id),
                    subject=served.subject,
                    query=request.query,
                    removed=[line for line in before if line not in after],
                    added=[line for line in after if line not in before],
                )
            )
    return run, differing


def _pinned(reads: Reads, generation: Generation) -> Any:
    pinned = copy.copy(reads)
    pinned.runtime = reads.runtime.pinned_to(generation.number)
    pinned.views = PinnedViews(reads.views, generation)
    return retrieval_handlers(pinned)[BuildContext]


async def _lines(build_context: Any, call: BuildContext, tenant: str) -> list[str]:
    try:
        text: str = (await build_context(call, Caller(tenant))).text
    except BudgetTooSmallError as error:
        text = f"Error: {error}"
    return text.splitlines()


async def _recent_contexts(reads: Reads, other: Generation, changed: list[str]) -> list[ReceiptRow]:
    rows = await reads.runtime.stores.clickhouse.select_rows(
        ReceiptRow,
        f"""FROM receipts_g{other.number} FINAL WHERE call = {{call:String}} AND n = 0
        ORDER BY subject_hash IN {{changed:Array(String)}} DESC, recorded_us DESC
        LIMIT {_MOST_PER_SUBJECT} BY subject_hash LIMIT {_MOST_QUERIES}""",
        call=BuildContext.name,
        changed=changed,
    )
    # The parts of one receipt share their digest, and the last comes first.
    return [row for n, row in enumerate(rows) if all(row.digest != r.digest for r in rows[:n])]
