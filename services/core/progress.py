"""Asks the live projections how far they have come, and waits for them."""

import asyncio
import math
import operator
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterable, Sequence
from contextlib import asynccontextmanager, suppress

from afterlog.errors import UnavailableError
from afterlog.projections.rows import RecordRow
from afterlog.projections.stores.working_memory.port import Tail
from afterlog.services.core.runtime import ASKING_SECONDS, Runtime
from afterlog.streams.journal import Appended
from afterlog.streams.log.port import Position

_RECHECK_SECONDS = 0.1
_POLL_SECONDS = 0.2
"""Progress in this process is signalled. That of others costs ClickHouse a query each time."""
_FLUSH_PATIENCE = 30
_LOOK_UP_SECONDS = 3
"""What a busy store may take beyond the patience, before a write takes it for hung."""


@asynccontextmanager
async def patiently(runtime: Runtime) -> AsyncIterator[None]:
    """For a write's look at the projections. One that hangs then counts as one that is down."""
    seconds = runtime.stores.patience + _LOOK_UP_SECONDS
    try:
        async with asyncio.timeout(seconds if math.isfinite(seconds) else None):
            yield
    except TimeoutError:
        raise UnavailableError(f"The projections gave no answer in {seconds:g} seconds.") from None


async def reach(runtime: Runtime, partition: int, offset: int) -> bool:
    """Waits until working memory has every record before `offset`. False if patience ran out."""
    deadline = time.monotonic() + runtime.stores.patience
    while not await runtime.live.working.wait(partition, offset, _RECHECK_SECONDS):
        if "projection" in runtime.faults or time.monotonic() >= deadline:
            return False
    return True


async def until_readable(runtime: Runtime, appended: Sequence[Appended]) -> bool:
    """The records are durable already, so an outage here is no reason to fail their write."""
    last = dict(sorted(record.position for record in appended))
    try:
        for partition, offset in last.items():
            if not await reach(runtime, partition, offset + 1):
                return False
    except UnavailableError:
        return False
    return True


async def ask_for_a_flush(runtime: Runtime) -> None:
    """Without that, or if the request is lost, rows gather for up to `flush_seconds`."""
    runtime.asked_at = time.monotonic()
    if runtime.stores.flush_requests:
        with suppress(UnavailableError):
            await runtime.stores.flush_requests.send()


async def wait_for(
    runtime: Runtime,
    behind: Callable[[], Awaitable[list[str]]],
    timeout: float | None = None,
    faults: Collection[str] | None = None,
) -> None:
    """Waits until `behind` names nothing. Fails if a job here, or one of these, is held up."""
    deadline = time.monotonic() + (timeout or math.inf)
    asked_about: list[str] = []
    runtime.syncing += 1
    try:
        while names := await behind():
            for name, fault in runtime.faults.items():
                if faults is None or name.split()[0] in faults:
                    raise fault
            if time.monotonic() >= deadline:
                raise UnavailableError(f"Still catching up: {', '.join(names)}.")
            if names != asked_about or time.monotonic() >= runtime.asked_at + ASKING_SECONDS:
                asked_about = names
                await ask_for_a_flush(runtime)
            await runtime.progressed.next(_POLL_SECONDS)
    finally:
        runtime.syncing -= 1


async def until_flushed(runtime: Runtime) -> None:
    """Waits until ClickHouse has all that the log holds now."""
    ends = await runtime.ends()

    async def behind() -> list[str]:
        offsets = await runtime.live.tables.checkpoints.offsets(len(ends))
        return ["ClickHouse"] if any(map(operator.lt, offsets, ends)) else []

    await wait_for(runtime, behind, runtime.stores.patience + _FLUSH_PATIENCE, ["projection"])


async def first_writers(runtime: Runtime, subject_of: dict[str, str]) -> dict[str, str]:
    """Given id hashes with their subjects, the record that wrote each, if one has been folded."""
    records, freed = await _writes(runtime, subject_of)
    current = (record for record in records if record.key_id not in freed)
    return {id_hash: record.id for record in current for id_hash in record.id_hashes}


async def erased_ids(runtime: Runtime, subject_of: dict[str, str]) -> set[str]:
    """Id hashes that were written before their subjects were erased whole."""
    records, freed = await _writes(runtime, subject_of)
    return {id_hash for each in records if each.key_id in freed for id_hash in each.id_hashes}


async def _writes(runtime: Runtime, subject_of: dict[str, str]) -> tuple[list[RecordRow], set[str]]:
    """With the keys whose ids may be used again."""
    await runtime.control.refresh()
    tails = await _tails(runtime, subject_of.values())
    records = [entry.record for tail in tails.values() for entry in tail.entries]
    held = {id_hash for record in records for id_hash in record.id_hashes}
    whole = {subject for subject, tail in tails.items() if len(tail.entries) == tail.head.seq}
    rest = {h: s for h, s in subject_of.items() if h not in held and s not in whole}
    records += await runtime.live.tables.writes(rest)
    gone = runtime.control.erasures.before_fresh_start
    freed = {
        key for subject in set(subject_of.values()) for e in gone(subject) for key in e.key_ids
    }
    return records, freed


async def find_record(runtime: Runtime, subject_hash: str, record_id: str) -> Position | None:
    tail = (await _tails(runtime, [subject_hash])).get(subject_hash)
    held = (e.record for e in (tail.entries if tail else ()) if e.record.id == record_id)
    record = next(held, None) or await runtime.live.tables.record(subject_hash, record_id)
    return Position(runtime.journal.partition_of(subject_hash), record.offset) if record else None


async def _tails(runtime: Runtime, subjects: Iterable[str]) -> dict[str, Tail]:
    partitions: dict[int, dict[str, int]] = defaultdict(dict)
    for subject_hash in set(subjects):
        partitions[runtime.journal.partition_of(subject_hash)][subject_hash] = 0
    tails: dict[str, Tail] = {}
    for partition, after in partitions.items():
        if snapshot := await runtime.live.working.read(partition, after):
            tails |= snapshot.tails
    return tails
