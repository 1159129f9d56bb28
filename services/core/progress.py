"""Asks the live projections how far they have come, and waits for them."""

import asyncio
import math
import operator
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from contextlib import asynccontextmanager, suppress
from typing import NamedTuple

from afterlog.errors import UnavailableError
from afterlog.projections.backlog import Wanted
from afterlog.projections.projector import Generation
from afterlog.projections.stores.working_memory.port import Snapshot, Tail
from afterlog.services.core.runtime import ASKING_SECONDS, Runtime
from afterlog.streams.journal import Appended
from afterlog.streams.log.port import Position

_RECHECK_SECONDS = 0.1
_WORKERS_FIRST_SECONDS = 1
"""How long a read leaves to the workers what would cost it much to fold."""
_FOLDING_SECONDS = 8
"""How much longer it waits for its own fold, since a slow answer is better than a stale one."""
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


class Recent(NamedTuple):
    generation: Generation
    snapshot: Snapshot | None
    stale: bool


async def recent(runtime: Runtime, subject_hash: str, after: int = 0) -> Recent:
    """A subject's entries past a seq, up to the log's end, with the control log taken in.

    On a fleet, what working memory lacks is folded here. If that is slow or fails, the workers may
    get there first. If neither does in time, the result is stale.
    """
    control, log, backlog = runtime.control, runtime.stores.events, runtime.backlog
    partition, is_fleet = runtime.journal.partition_of(subject_hash), runtime.settings.is_fleet
    wanted, known = Wanted(runtime.live, subject_hash, after), control.updates
    if is_fleet:  # In one round trip: the log makes up for whatever Redis had yet to get.
        asked = control.refresh(), log.end(partition), backlog.look(wanted)
        _, end, snapshot = await asyncio.gather(*asked)
        if control.updates != known:  # The end has to be one from after those events.
            end = await log.end(partition)
    else:
        await control.refresh()
        end, snapshot = await log.end(partition), await backlog.look(wanted)
    patience = runtime.stores.patience
    began, work = time.monotonic(), None
    while True:
        if wanted.generation is not runtime.live:
            wanted, work = wanted._replace(generation=runtime.live), None
        else:
            is_whole = snapshot is not None and snapshot.applied >= end
            if is_fleet and not is_whole:
                if not work or (work.done() and not work.result()):
                    is_early = time.monotonic() - began < min(patience / 2, _WORKERS_FIRST_SECONDS)
                    work = backlog.catch_up(wanted, snapshot, end, if_cheap=is_early)
                await asyncio.wait([work], timeout=_RECHECK_SECONDS)
                if work.done() and work.result():
                    snapshot, is_whole = work.result(), True
            if is_whole:
                runtime.lagging.discard(partition)
                return Recent(wanted.generation, snapshot, stale=False)
            is_folding = work and not work.done()
            deadline = began + patience + (_FOLDING_SECONDS if is_folding else 0)
            if "projection" in runtime.faults or time.monotonic() >= deadline:
                runtime.lagging.add(partition)
                return Recent(wanted.generation, snapshot, stale=True)
            if not is_folding:
                try:
                    await wanted.generation.working.wait(partition, end, _RECHECK_SECONDS)
                except UnavailableError:
                    await asyncio.sleep(_RECHECK_SECONDS)
        snapshot = await backlog.look(wanted)


async def until_readable(runtime: Runtime, appended: Sequence[Appended]) -> bool:
    """For a small write. A fleet's reads fold it themselves, unless they have lately failed to."""
    partitions = (record.position.partition for record in appended)
    if runtime.settings.is_fleet and runtime.lagging.isdisjoint(partitions):
        return True
    return await until_folded(runtime, appended)


async def until_folded(runtime: Runtime, appended: Sequence[Appended]) -> bool:
    """The records are durable already, so an outage here is no reason to fail their write."""
    last = dict(sorted(record.position for record in appended))
    try:
        for partition, offset in last.items():
            deadline = time.monotonic() + runtime.stores.patience
            while not await runtime.live.working.wait(partition, offset + 1, _RECHECK_SECONDS):
                if "projection" in runtime.faults or time.monotonic() >= deadline:
                    return False
            runtime.lagging.discard(partition)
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


async def find_record(runtime: Runtime, subject_hash: str, record_id: str) -> Position | None:
    tail = await tail_of(runtime, subject_hash)
    held = (e.record for e in (tail.entries if tail else ()) if e.record.id == record_id)
    record = next(held, None) or await runtime.live.tables.record(subject_hash, record_id)
    return Position(runtime.journal.partition_of(subject_hash), record.offset) if record else None


async def tail_of(runtime: Runtime, subject_hash: str) -> Tail | None:
    """All that ClickHouse may lack of it. Ask ClickHouse afterwards, since a tail gets trimmed."""
    _, snapshot, stale = await recent(runtime, subject_hash)
    if stale:
        raise UnavailableError("The projections are behind the log. Try again shortly.")
    return snapshot.tails.get(subject_hash) if snapshot else None
