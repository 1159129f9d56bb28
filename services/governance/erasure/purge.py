"""The last step of an erasure, for all that are waiting: purge, look again, and certify."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable

from afterlog.api.times import to_micros
from afterlog.errors import UnavailableError
from afterlog.projections.erased_rows import is_erased
from afterlog.projections.rows import Rows
from afterlog.projections.stores.clickhouse.checkpoints import Checkpoints
from afterlog.projections.stores.clickhouse.client import chunks
from afterlog.projections.stores.clickhouse.purge import Purge
from afterlog.services.core.progress import until_flushed, wait_for
from afterlog.services.core.runtime import Runtime
from afterlog.services.governance.erasure.destroy_keys import destroy_keys, with_linked
from afterlog.services.governance.erasure.erase import Eraser
from afterlog.services.governance.erasure.shared_copies import orphans
from afterlog.services.views.cache import Views
from afterlog.streams.control.events import ErasureCompleted, ErasureRequested
from afterlog.streams.control.history import ErasureJob

CERTIFICATE_FORMAT = 1

_ABANDONED_AFTER_US = 3_000_000
_IDLE_SECONDS = 0.1
_MOST_JOBS = 10_000

CHECK_SECONDS = 2


class Purging:
    def __init__(self, runtime: Runtime, holds: Callable[[int], bool] = lambda _: True) -> None:
        """`holds` says which partitions' jobs are this process's to finish."""
        self._holds = holds
        self._jobs: list[ErasureJob] = []
        """Kept from step to step, so that their histories are looked up once."""
        self._runtime = runtime
        self._erasures = runtime.control.erasures
        self._purge = Purge(runtime.stores.clickhouse, runtime.schema)
        self._eraser = Eraser(runtime, Views(runtime))
        self._first_seen: dict[str, float] = {}

    async def step(self) -> None:
        runtime = self._runtime
        await runtime.control.changed.next(_IDLE_SECONDS if self._jobs else 1)
        try:
            if runtime.is_asked:
                await runtime.control.refresh()
            every, partition_of = self._erasures.unfinished.values(), runtime.journal.partition_of
            own = [each for each in every if self._holds(partition_of(each.subject_hash))]
            self._jobs, now = await self._erasures.jobs(own[:_MOST_JOBS]), time.monotonic()
            self._first_seen = {job.id: self._first_seen.get(job.id, now) for job in self._jobs}
            await self._move_on(self._jobs)
        except UnavailableError:
            # The list of what is erased may be gone, which no idle projection would notice.
            await runtime.control.refresh()
            await runtime.schema.ensure(runtime.live.number)
            raise

    async def _move_on(self, unfinished: list[ErasureJob]) -> None:
        runtime = self._runtime
        await destroy_keys(runtime, [j for j in unfinished if self._age(j) > _ABANDONED_AFTER_US])
        # A late repeat of its request has made it seem unfinished to those who did not look it up.
        if done := [j for j in unfinished if j.certificate and j.id in self._erasures.unfinished]:
            now = runtime.clock.now()
            await runtime.control.append_for(
                (j.subject_hash, ErasureCompleted(at=now, id=j.id, certificate=j.certificate or {}))
                for j in done
            )
        jobs = [job for job in unfinished if job.state == "keys-destroyed"]
        # A customer's waits for the visitors' that other workers have.
        elsewhere = self._erasures.unfinished.keys() - {job.id for job in jobs}
        jobs = [job for job in jobs if elsewhere.isdisjoint(job.request.linked)]
        # A purge rewrites whole parts, so it waits a little for others to share it.
        gathering = 0 if runtime.syncing else runtime.settings.purge_delay_seconds * 1e6
        if jobs and self._age(jobs[0]) >= gathering:
            await self._finish(jobs)

    async def _finish(self, jobs: list[ErasureJob]) -> None:
        runtime = self._runtime
        await self._purge.block(jobs)
        await until_flushed(runtime)
        for orphan in await orphans(runtime, jobs):
            await self._eraser.erase_orphan(orphan)
        await self._eraser.erase_late_facts(jobs, live := runtime.live)
        # With the jobs that have followed from these, which their certificates must cover.
        histories = {job.subject_hash: job.history for job in jobs}
        theirs = (job for history in histories.values() for job in history.jobs.values())
        await self._purge.block([j for j in theirs if j.state != "done" and not j.request.seen])
        tables = await self._purge.run(histories)
        await runtime.stores.keys.scrub()
        await self._check_keys(jobs)
        await wait_for(runtime, lambda: self._still_in_working_memory(jobs), 30, ())
        if runtime.stores.scrub_working:
            await runtime.encodings.drop(histories)
            await runtime.stores.scrub_working()
            if await self._still_in_working_memory(jobs):
                raise UnavailableError("A failover of Redis has brought erased rows back.")
        for some in (
            [j for j in jobs if not j.request.linked],
            [j for j in jobs if j.request.linked],
        ):
            if done := [
                (j.subject_hash, await self._completion(j, tables, live.number)) for j in some
            ]:
                await runtime.control.append_for(done)
        runtime.progressed.notify()

    async def _check_keys(self, jobs: list[ErasureJob]) -> None:
        if await self._runtime.journal.keyring.destroy([p for job in jobs for p in job.parts]):
            raise UnavailableError("Some erased keys were still in the key store.")

    async def _still_in_working_memory(self, jobs: list[ErasureJob]) -> list[str]:
        runtime = self._runtime
        for state in list(runtime.control.state.generations.values()):
            if state.status != "live" and state.number in runtime.control.state.ever_live:
                await runtime.generation(state.number).working.drop()
        histories = {job.subject_hash: job.history for job in jobs}
        partitions: dict[int, list[str]] = defaultdict(list)
        for subject_hash in histories:
            partitions[runtime.journal.partition_of(subject_hash)].append(subject_hash)
        for partition, subjects in partitions.items():
            for some in chunks(subjects):
                snapshot = await runtime.live.working.read(partition, dict.fromkeys(some, 0))
                for subject_hash, tail in snapshot.tails.items() if snapshot else ():
                    episodes, statements, notes = Rows.of(tail.entries)
                    tables, history = (episodes, statements, notes), histories[subject_hash]
                    if any(is_erased(row, history) for table in tables for row in table):
                        return ["working memory"]
        return []

    async def _completion(self, job: ErasureJob, tables: list[str], live: int) -> ErasureCompleted:
        """`live` is the generation in which it has looked for facts that raced the erasure."""
        runtime, linked = self._runtime, await with_linked(self._runtime, job)
        now, unseen = runtime.clock.now(), (n for n in map(int, job.request.seen) if n != live)
        is_anywhere = job.request.seen and job.request.reason == "request"
        certificate = {
            "type": "afterlog-erasure-certificate",
            "format": CERTIFICATE_FORMAT,
            "store": runtime.control.created.id,
            "tenant": job.request.tenant,
            "erasure": job.id,
            "extent": job.request.erased.extent,
            "reason": job.request.reason,
            "requested_at": job.request.at,
            "completed_at": now,
            "erased": job.request.counts,
            "keys_destroyed": len(job.key_ids),
            "ciphertext_remains": any(map(_leaves_ciphertext, linked)),
            "linked": job.request.linked,
            "checked": ["key store", "working memory", *tables],
        } | ({"cut_short": True} if job.is_cut_short else {})
        return ErasureCompleted(
            at=now,
            id=job.id,
            certificate=runtime.signer.sign(certificate),
            recheck_up_to=int(job.newest_generation) if is_anywhere else max(unseen, default=0),
        )

    def _age(self, job: ErasureJob) -> float:
        """No clock may put a job off: not one that is ahead, nor one that stands still."""
        waited = (time.monotonic() - self._first_seen[job.id]) * 1e6
        return max(abs(self._runtime.clock.micros() - to_micros(job.request.at)), waited)


def _leaves_ciphertext(job: ErasureJob) -> bool:
    remains = job.request.ciphertext_remains
    return bool(job.request.erased.marks) if remains is None else remains


async def refilter(runtime: Runtime) -> None:
    """Puts ClickHouse's list of what is erased back, after that table was lost.

    Until then nothing stops a stale worker's insert, so every erasure is also purged again.
    """
    await asyncio.sleep(CHECK_SECONDS)
    erasures, clickhouse = runtime.control.erasures, runtime.stores.clickhouse
    if not erasures.has_finished_any:
        return
    marks = [Checkpoints(shard, "erasures", ["erased"]) for shard in clickhouse.shards]
    filled = [await each.read(0) for each in marks]
    if not all(each.offset for each in filled):
        await runtime.schema.ensure(runtime.live.number)
        await runtime.control.refresh()
        purge, subjects = Purge(clickhouse, runtime.schema), set[str]()
        for partition, end in enumerate(erasures.offsets):
            async for logged in erasures.scan(partition, end):
                jobs = await erasures.jobs(
                    e for e in logged if isinstance(e.event, ErasureRequested)
                )
                await purge.block(jobs)
                subjects.update(job.subject_hash for job in jobs)
        await purge.run(subjects)
        for each, read in zip(marks, filled, strict=True):
            await each.advance(0, read, 1)
