"""Finds shared copies of what has been erased, from the copies' side.

An erasure follows the trails that it sees. A copy that is made while it runs leaves one too late.
"""

from collections.abc import Sequence

from afterlog.projections.clickhouse.client import chunks
from afterlog.projections.erasing import is_erased
from afterlog.projections.rows import NoteRow
from afterlog.services.progress import until_flushed
from afterlog.services.runtime import Runtime
from afterlog.streams.control.erasures import ErasureJob, Erasures
from afterlog.streams.events.sharing import FactCopied


def is_orphan(copied: FactCopied, erasures: Erasures) -> bool:
    """Retention leaves copies alone."""
    return any(
        request.reason == "request"
        and not {*copied.key_ids, *copied.marks}.isdisjoint(
            [*request.erased.key_ids, *(request.erased.marks if request.at >= copied.at else ())]
        )
        for subject_hash in copied.subject_hashes
        for request in erasures.requests.get(subject_hash, ())
    )


async def orphans(runtime: Runtime, jobs: Sequence[ErasureJob]) -> list[FactCopied]:
    """Of these jobs' subjects, as far as ClickHouse has them."""
    asked = dict.fromkeys(job.subject_hash for job in jobs if job.request.reason == "request")
    condition = (
        "hasAny({asked:Array(String)}, JSONExtract(body, 'subject_hashes', 'Array(String)'))"
    )
    found: dict[str, FactCopied] = {}
    for some in chunks(asked):
        found |= {copied.id: copied for copied in await _orphans(runtime, condition, asked=some)}
    return list(found.values())


async def orphans_in(runtime: Runtime, tenant: str) -> list[FactCopied]:
    """All of a tenant's, such as those that a legal hold has kept."""
    await until_flushed(runtime)
    return await _orphans(runtime, "tenant = {tenant:String}", tenant=tenant)


async def _orphans(runtime: Runtime, condition: str, **parameters: object) -> list[FactCopied]:
    table = runtime.live.tables.table_of(NoteRow)
    rows = await runtime.stores.clickhouse.select_rows(
        NoteRow,
        f"FROM {table} WHERE type = {{type:String}} AND {condition}",
        type=FactCopied.type,
        **parameters,
    )
    erasures = runtime.control.erasures
    notes = (row.event for row in rows if not is_erased(row, erasures))
    return [note for note in notes if isinstance(note, FactCopied) and is_orphan(note, erasures)]
