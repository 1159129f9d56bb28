"""Erases the sessions that are past their tenant's age.

It goes through the subjects in the order of their hashes, some hundreds at a time. A run keeps no
state: what is erased is not found again, so the next one takes up what an interrupted one left.
"""

import asyncio
import logging
import math
import time
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from itertools import islice

from afterlog.api.erasure import ApplyRetention, Resumed, ResumeRetention, RetentionApplied
from afterlog.api.ids import new_id
from afterlog.api.times import DAY_US
from afterlog.errors import ConflictError, CorruptDataError
from afterlog.projections.erased_rows import rows_without, visible
from afterlog.projections.links import LINK_NOTES
from afterlog.projections.projector import Generation
from afterlog.projections.rows import Head, Rows
from afterlog.projections.stores.clickhouse.purge import Purge
from afterlog.projections.stores.clickhouse.queries.erasure import expired_sessions
from afterlog.services.core.dispatch import Caller, stamp
from afterlog.services.core.progress import until_flushed, wait_for
from afterlog.services.core.runtime import Runtime
from afterlog.services.governance.erasure.destroy_keys import start_all
from afterlog.services.governance.erasure.erase import Eraser, Order, Plan
from afterlog.services.governance.erasure.scope import AFTERTHOUGHTS, Reach, idle_since
from afterlog.services.views.cache import Current, Views
from afterlog.services.views.view import View
from afterlog.streams.control.events import ErasureRequested, RetentionResumed
from afterlog.streams.crypto.sealing import read_envelope
from afterlog.streams.events import Actor
from afterlog.streams.log.port import scan

logger = logging.getLogger("afterlog")

_EVERY_SECONDS = 3600
_CHECK_SECONDS = 10
"""The first run is soon after a start, since an embedded store may never stay open for an hour."""
_SUBJECTS_A_PAGE = 10_000
_SUBJECTS_AT_ONCE = 500
_MOST_UNFINISHED = 5000
"""Every process holds them in memory, so a run waits for the purge."""

Expired = Mapping[tuple[str, str], Collection[str]]
"""Sessions, by their subject's hash and name."""


def pause_warning(runtime: Runtime) -> str | None:
    if runtime.control.privacy.awaits_ledger_from is None:
        return None
    return (
        "Retention is paused, since this store was restored without the legal holds that came "
        "after its backup. Run `afterlog privacy reapply` with a later ledger, or place those "
        "holds again and run `afterlog privacy resume-retention`."
    )


class _LoadedViews(Views):
    """Of subjects whose rows were read together, in every generation. Others' are read as usual."""

    def __init__(self, runtime: Runtime, views: Views) -> None:
        self._runtime = runtime
        self._views = views
        self._live_generation = runtime.live
        self._loaded: dict[tuple[int, str], View] = {}
        self.read_to: dict[int, int] = {}
        """By partition, the offset before which the live views have every record."""

    async def load(self, subjects: Collection[str]) -> None:
        runtime, live = self._runtime, self._live_generation
        self.read_to = await self._load(live, subjects)
        for state in list(runtime.control.state.generations.values()):
            if state.status in ("kept", "building") and state.number != live.number:
                await self._load(runtime.generation(state.number), subjects)

    async def current(self, subject_hash: str, known_at_us: int | None = None) -> Current:
        view = self._loaded.get((self._live_generation.number, subject_hash))
        if view is None or self._runtime.live is not self._live_generation:
            return await self._views.current(subject_hash)
        return Current(view, self._live_generation)

    async def of_generation(self, generation: Generation, subject_hash: str) -> Current:
        view = self._loaded.get((generation.number, subject_hash))
        if view is None:
            return await self._views.of_generation(generation, subject_hash)
        return Current(view, generation)

    async def _load(self, generation: Generation, subjects: Collection[str]) -> dict[int, int]:
        tables, partition_of = generation.tables, self._runtime.journal.partition_of
        flushed = await tables.checkpoints.read_all(set(map(partition_of, subjects)))
        end = max(checkpoint.offset for checkpoint in flushed.values())
        found = await tables.rows(subjects, end) if end else Rows([], [], [])
        records = await tables.state_records(subjects, end) if end else []
        for partition, checkpoint in (await tables.checkpoints.read_all(flushed)).items():
            checkpoint.require(flushed[partition])
        ends = {each: flushed[partition_of(each)].offset for each in subjects}
        heads = {r.subject_hash: r.head for r in records if r.offset < ends[r.subject_hash]}
        found = rows_without(found, lambda row: row.offset >= ends[row.subject_hash])
        own = visible(found, await self._runtime.control.erasures.of(subjects)).by_subject()
        for subject_hash in subjects:
            view = self._loaded[generation.number, subject_hash] = View(subject_hash)
            view.add(own[subject_hash])
            view.head = heads.get(subject_hash, Head())
        return {partition: checkpoint.offset for partition, checkpoint in flushed.items()}


class Retention:
    def __init__(
        self, runtime: Runtime, eraser: Eraser, holds: Callable[[int], bool] = lambda _: True
    ) -> None:
        """`holds` says in which partitions it runs by itself."""
        self._runtime = runtime
        self._eraser = eraser
        self._holds = holds
        self._pause = _CHECK_SECONDS
        self._ran_at = [-math.inf] * runtime.stores.events.partitions

    async def apply_now(self, call: ApplyRetention, caller: Caller) -> RetentionApplied:
        await self._runtime.control.refresh()
        if caller.tenant not in self._runtime.control.privacy.retention_days:
            raise ConflictError("This tenant keeps sessions for ever. Set a retention first.")
        if not call.dry_run and (warning := pause_warning(self._runtime)):
            raise ConflictError(warning)
        everywhere = [True] * len(self._ran_at)
        return await self._apply(caller.tenant, caller.actor(call.actor), call, everywhere)

    async def resume(self, call: ResumeRetention, caller: Caller) -> Resumed:
        await self._runtime.control.refresh()
        if was_paused := pause_warning(self._runtime) is not None:
            await self._runtime.control.append(
                RetentionResumed(**stamp(self._runtime, call, caller))
            )
        return Resumed(was_paused=was_paused)

    async def step(self) -> None:
        await asyncio.sleep(self._pause)
        control, now = self._runtime.control, time.monotonic()
        due = [self._holds(n) and now - at >= _EVERY_SECONDS for n, at in enumerate(self._ran_at)]
        if not any(due):
            return
        await control.refresh()
        if pause_warning(self._runtime):
            return
        for tenant in list(control.privacy.retention_days):
            await self._apply(tenant, Actor(agent="afterlog-retention"), ApplyRetention(), due)
        self._ran_at = [now if is_due else at for is_due, at in zip(due, self._ran_at, strict=True)]

    async def _apply(
        self, tenant: str, actor: Actor, call: ApplyRetention, partitions: Sequence[bool]
    ) -> RetentionApplied:
        runtime, erasures = self._runtime, self._runtime.control.erasures
        await until_flushed(runtime)
        purge = Purge(runtime.stores.clickhouse, runtime.schema)
        turn = runtime.erasing.setdefault(f"retention {tenant}", asyncio.Lock())
        counts = Counter(sessions=0, subjects=0, held=0)
        after, limit = call.cursor or "", call.limit or _SUBJECTS_A_PAGE
        while (cutoff_us := self._cutoff_us(tenant)) is not None:
            # What is erased and not yet purged must not be found again.
            found_at = erasures.offsets
            await purge.block(await erasures.jobs(list(erasures.unfinished.values())))
            expired = await expired_sessions(
                runtime.live.tables, tenant, cutoff_us, AFTERTHOUGHTS, after, limit, partitions
            )
            rest = iter(expired.items())
            while some := dict(islice(rest, _SUBJECTS_AT_ONCE)):
                if (cutoff_us := self._cutoff_us(tenant)) is None:
                    break
                async with turn:
                    left = await self._still_there(some, found_at)
                    held = await self._expire(
                        tenant, actor, left, found_at, cutoff_us, call.dry_run
                    )
                for (after, _), sessions in some.items():
                    erased = {"sessions": len(sessions), "subjects": 1}
                    counts.update({"held": len(sessions)} if after in held else erased)
            is_last = len(expired) < limit
            progress = 1 if is_last else int(after[:8] or "0", 16) / 2**32
            if expired and not call.dry_run:
                fields = {"tenant": tenant, **counts, "progress": round(progress, 3)}
                logger.info("Applying retention.", extra={"fields": fields})
            if is_last:
                break
            if call.limit:
                return RetentionApplied(**counts, cursor=after or None, progress=progress)
        return RetentionApplied.model_validate(counts)

    async def _still_there(self, expired: Expired, found_at: Sequence[int]) -> Expired:
        """The hourly run and a call's may overlap, and would each erase every session."""
        control, left = self._runtime.control, {}
        await control.refresh()
        histories = await control.erasures.of(whose for whose, _ in expired)
        for (whose, subject), sessions in expired.items():
            since = found_at[control.erasures.partition_of(whose)]
            jobs = (job for job in histories[whose].jobs.values() if job.offset >= since)
            parts = (part for job in jobs for part in job.parts if part.extent == "sessions")
            gone = {session_hash for part in parts for session_hash in part.session_hashes}
            if any(control.secret.session_hash(whose, each) not in gone for each in sessions):
                left[whose, subject] = sessions
        return left

    async def _expire(
        self,
        tenant: str,
        actor: Actor,
        expired: Expired,
        found_at: Sequence[int],
        cutoff_us: int,
        dry_run: bool,
    ) -> set[str]:
        """Gives the subjects that a legal hold keeps."""
        if not expired:
            return set()
        runtime = self._runtime
        await wait_for(runtime, self._purge_behind, faults=["projection", "purge"])
        await until_flushed(runtime)
        views = _LoadedViews(runtime, self._eraser.views)
        await views.load([subject_hash for subject_hash, _ in expired])
        eraser = self._eraser.through(views)
        held = {whose for whose, _ in expired if await eraser.hold_on(tenant, whose)}
        orders = {
            whose: (Order(tenant, subject, actor, new_id(), "retention"), _plan(some, cutoff_us))
            for (whose, subject), some in expired.items()
            if not (dry_run or whose in held)
        }
        work = (eraser.work_out(*order) for order in orders.values())
        planned = dict(
            zip(orders, await asyncio.gather(*work, return_exceptions=True), strict=True)
        )
        ready: dict[str, list[ErasureRequested]] = {}
        for whose, outcome in planned.items():
            if isinstance(outcome, list):
                ready[whose] = outcome
            elif isinstance(outcome, ConflictError):
                held.add(whose)
            elif isinstance(outcome, BaseException):
                raise outcome
        for whose in await self._moved_on(ready, views.read_to) if ready else ():
            del ready[whose]
            try:
                await self._eraser.carry_out(*orders[whose])
            except ConflictError:
                held.add(whose)
        # Planning takes a while, in which another process may have got there first.
        left = {whose for whose, _ in await self._still_there(expired, found_at)} if ready else ()
        ready = {whose: parts for whose, parts in ready.items() if whose in left}
        started = await start_all(runtime, list(ready.values())) if ready else []
        refused = (w for w, job in zip(ready, started, strict=True) if isinstance(job, Exception))
        return held.union(refused)

    async def _moved_on(
        self, ready: Mapping[str, Sequence[ErasureRequested]], read_to: Mapping[int, int]
    ) -> set[str]:
        """Those who have come back to such a session since their rows were read, or been linked."""
        journal, ends, found = self._runtime.journal, await self._runtime.ends(), set[str]()
        for partition, start in read_to.items():
            async for records in scan(journal.log, partition, start, ends[partition]):
                for record in (each for each in records if each.key.hex() in ready):
                    with suppress(CorruptDataError):
                        header, whose = (
                            read_envelope(record, journal.secret).header,
                            record.key.hex(),
                        )
                        sessions = (h for part in ready[whose] for h in part.erased.session_hashes)
                        if header.type in LINK_NOTES or header.session_hash in sessions:
                            found.add(whose)
        return found

    async def _purge_behind(self) -> list[str]:
        await self._runtime.control.refresh()
        is_behind = len(self._runtime.control.erasures.unfinished) >= _MOST_UNFINISHED
        return ["the purge"] if is_behind else []

    def _cutoff_us(self, tenant: str) -> int | None:
        days = self._runtime.control.privacy.retention_days.get(tenant)
        return None if days is None else self._runtime.clock.micros() - days * DAY_US


def _plan(sessions: Collection[str], cutoff_us: int) -> Plan:
    """It looks at the sessions again, since a customer may have come back to one meanwhile."""
    return lambda view, _: Reach("sessions", idle_since(view, sessions, cutoff_us))
