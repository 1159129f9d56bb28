"""The steps of the stream processors, for a process that reads the log itself."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import suppress

from afterlog.errors import AfterlogError, UnavailableError
from afterlog.projections.projector import FLUSH_SECONDS, Generation, Projector
from afterlog.projections.vector_projector import VectorProjector
from afterlog.services.core.runtime import Runtime
from afterlog.services.views.reader_backlog import read_backlog
from afterlog.streams.concurrency import all_of

_RECORDS_PER_STEP = 5000
_IDLE_SECONDS = 0.05
_QUIET_SECONDS = 0.5
_NAP_SECONDS = 2
_RECHECK_SECONDS, _IDLE_RECHECK_SECONDS = 5, 20
_LONGEST_GIVING_WAY = 60
_STARTING_SECONDS = 2
"""Most commands end sooner, and so need not load a model that they do not use."""


async def follow_control(runtime: Runtime) -> None:
    """Takes in other processes' control events, for a second. Returning shows that it works."""
    await runtime.control.refresh()
    with suppress(TimeoutError):
        async with asyncio.timeout(1):
            await runtime.control.follow()


class LiveProjection:
    """Follows one partition into whichever generation is live."""

    def __init__(self, runtime: Runtime, partition: int) -> None:
        self._runtime = runtime
        self._partition = partition
        self._projector: Projector | None = None
        self._generation: Generation | None = None

    async def projector(self) -> Projector:
        runtime = self._runtime
        if self._projector is None or self._projector.generation is not runtime.live:
            self.discard()
            # Opening a generation that another process has just dropped would bring it back.
            await runtime.control.refresh()
            await self._clear_up()
            self._generation = live = runtime.live
            self._projector = await Projector.open(
                runtime.journal,
                live,
                self._partition,
                runtime.settings.flush_seconds,
                self._on_flush,
            )
            runtime.progressed.notify()  # It may be at the log's end already.
        return self._projector

    async def _clear_up(self) -> None:
        """Removes whatever the last projector wrote to its generation after that was dropped."""
        states = self._runtime.control.state.generations
        if self._generation and states[self._generation.number].status == "dropped":
            await self._generation.drop()

    def discard(self) -> None:
        """The next projector starts again from ClickHouse's checkpoint."""
        if self._projector:
            self._projector.abandon()
        self._projector = None

    async def step(self) -> None:
        try:
            await self._advance(await self.projector())
        except BaseException:
            self.discard()
            raise

    async def _advance(self, projector: Projector) -> None:
        runtime, log = self._runtime, self._runtime.stores.events
        if await log.wait(self._partition, projector.applied, _IDLE_SECONDS):
            end = await log.end(self._partition)
            await projector.catch_up(min(end, projector.applied + _RECORDS_PER_STEP))
            runtime.folded_at = time.monotonic()
        else:
            await projector.check_tables()
        if runtime.syncing:
            await projector.flush()
        else:
            await projector.tick(FLUSH_SECONDS if runtime.is_asked or self._is_lull else None)

    @property
    def _is_lull(self) -> bool:
        """In the whole process. There is then nothing for the rows to wait for."""
        return time.monotonic() - self._runtime.folded_at >= _QUIET_SECONDS

    def _on_flush(self) -> None:
        self._runtime.progressed.notify()

    async def flush(self, timeout: float) -> None:
        """Saves the next start some folding, if it can. Nothing is lost if it cannot."""
        runtime = self._runtime
        runtime.syncing += 1
        try:
            with suppress(AfterlogError):
                end = await runtime.stores.events.end(self._partition)
                await runtime.progressed.until(
                    lambda: bool(runtime.faults) or self._flushed() >= end, timeout
                )
        finally:
            runtime.syncing -= 1

    def _flushed(self) -> int:
        projector = self._projector
        return projector.flushed if projector and projector.generation is self._runtime.live else 0


class _Follower(ABC):
    """Works through what the live generation has flushed, behind a checkpoint of its own."""

    def __init__(self, runtime: Runtime, share: Callable[[], Iterable[int]]) -> None:
        """`share` gives the partitions that are this process's."""
        self._runtime = runtime
        self._share = share
        self._caught_up: dict[int, tuple[int, ...]] = {}
        self._rechecked_at = time.monotonic()
        self._starts_at = time.monotonic() + _STARTING_SECONDS

    async def step(self) -> None:
        await self._give_way()
        is_awaited = self._runtime.syncing or self._runtime.is_asked
        every = _RECHECK_SECONDS if is_awaited else _IDLE_RECHECK_SECONDS
        if time.monotonic() >= self._rechecked_at + every:
            # So that a table that was lost is noticed even when nothing is written.
            self._caught_up, self._rechecked_at = {}, time.monotonic()
        live, due = self._runtime.live, {}
        for partition, offset in (await _flushed(live, list(self._share()))).items():
            reached = live.number, offset, len(self._runtime.control.teachings.counted)
            if self._caught_up.get(partition) != reached:
                due[partition] = reached
        flushed = {partition: reached[1] for partition, reached in due.items()}
        if not (due and await self._advance(live, flushed)):
            self._caught_up.update(due)
            await self._idle()

    async def _give_way(self) -> None:
        """An import wants the interpreter too, and is of use as soon as keywords can find it."""
        runtime, deadline = self._runtime, time.monotonic() + _LONGEST_GIVING_WAY
        while not runtime.syncing and (now := time.monotonic()) < deadline:
            if not runtime.importing and now >= max(runtime.imported_at + 1, self._starts_at):
                return
            await runtime.progressed.next(_IDLE_SECONDS)

    @abstractmethod
    async def _advance(self, live: Generation, flushed: dict[int, int]) -> bool:
        """Moves on by one batch of each of these partitions. False if there is no more to do."""

    @abstractmethod
    async def _idle(self) -> None: ...


class LiveVectors(_Follower):
    """Embeds new texts."""

    async def _advance(self, live: Generation, flushed: dict[int, int]) -> bool:
        runtime, stores = self._runtime, self._runtime.stores
        embedder = await runtime.vectorizer.embedder() if any(flushed.values()) else None
        if embedder is None:
            return False
        projector = VectorProjector(
            stores.events, stores.clickhouse, runtime.vectorizer, embedder, runtime.encodings
        )
        try:
            is_behind = await projector.step(runtime.live, *flushed)
        except UnavailableError:
            # The table of vectors may be gone, which no other projection would notice.
            await runtime.control.refresh()
            await runtime.schema.ensure(runtime.live.number)
            raise
        runtime.progressed.notify()
        return is_behind

    async def _idle(self) -> None:
        runtime = self._runtime
        if not runtime.syncing:
            is_wanted = runtime.is_asked or not runtime.settings.is_fleet
            await runtime.progressed.next(FLUSH_SECONDS / 4 if is_wanted else _NAP_SECONDS)
        await asyncio.sleep(_IDLE_SECONDS)  # The flush that woke it may be one of several.


class LiveReadings(_Follower):
    """Has the learned reader read the turns that were logged without a reading."""

    async def _advance(self, live: Generation, flushed: dict[int, int]) -> bool:
        outcomes = await all_of(read_backlog(self._runtime, live, each) for each in flushed)
        self._runtime.progressed.notify()
        return any(outcomes)

    async def _idle(self) -> None:
        """Live turns come with their readings, so there is seldom anything to find."""
        runtime, deadline = self._runtime, time.monotonic() + _RECHECK_SECONDS
        switches, seen = runtime.control.teachings.counted, len(runtime.control.teachings.counted)
        await asyncio.sleep(_IDLE_SECONDS)
        while not runtime.syncing and runtime.imported_at + 2 < time.monotonic() < deadline:
            if len(switches) > seen:
                return
            await runtime.progressed.next(FLUSH_SECONDS / 4)
            if runtime.is_asked:
                return


async def _flushed(live: Generation, partitions: list[int]) -> dict[int, int]:
    """Working memory is the cheaper to ask."""
    try:
        snapshots = {number: await live.working.read(number, {}) for number in partitions}
    except UnavailableError:
        checkpoints = await live.tables.checkpoints.read_all(partitions)
        return {number: checkpoint.offset for number, checkpoint in checkpoints.items()}
    return {number: snapshot.flushed for number, snapshot in snapshots.items() if snapshot}
