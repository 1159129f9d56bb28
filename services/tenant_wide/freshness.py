"""Waits for ClickHouse, unless all that it lacks has no bearing on the answer.

Every question logs who asked it. Waiting for that record would cost each one a flush, which on a
fleet takes up to a second.
"""

from collections.abc import Container

from afterlog.services.progress import until_flushed
from afterlog.services.runtime import Runtime
from afterlog.streams.errors import CorruptDataError
from afterlog.streams.sealing import read_envelope

_MOST_TO_LOOK_AT = 100


async def until_fresh(runtime: Runtime, irrelevant: Container[str]) -> None:
    """`irrelevant` holds types of event."""
    ends = await runtime.ends()
    offsets = await runtime.live.tables.checkpoints.offsets(len(ends))
    if any(offsets) and sum(ends) - sum(offsets) <= _MOST_TO_LOOK_AT:
        for partition, (start, end) in enumerate(zip(offsets, ends, strict=True)):
            if start < end and not await _holds_only(runtime, partition, start, end, irrelevant):
                break
        else:
            return
    await until_flushed(runtime)


async def _holds_only(
    runtime: Runtime, partition: int, start: int, end: int, types: Container[str]
) -> bool:
    records = await runtime.stores.events.read(partition, start, end - start)
    try:
        headers = [read_envelope(each, runtime.journal.secret).header for each in records]
    except CorruptDataError:
        return False
    return len(headers) == end - start and all(header.type in types for header in headers)
