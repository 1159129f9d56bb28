"""The last step of an erasure, for all that are waiting: purge, look again, and certify."""

import asyncio
import time

from afterlog.api.times import to_micros
from afterlog.errors import UnavailableError
from afterlog.projections.erased_rows import is_erased
from afterlog.projections.rows import Rows
from afterlog.projections.stores.clickhouse.checkpoints import Checkpoints
from afterlog.projections.stores.clickhouse.purge import Purge
from afterlog.services.core.progress import until_flushed, wait_for
from afterlog.services.core.runtime import Runtime
from afterlog.services.governance.erasure.destroy_keys import destroy_keys, with_linked
from afterlog.services.governance.erasure.erase import Eraser
from afterlog.services.governance.erasure.shared_copies import orphans
from afterlog.services.views.loading import Views
from afterlog.streams.control.events import ErasureCompleted
from afterlog.streams.control.state import ErasureJob

CERTIFICATE_FORMAT = 1

_ABANDONED_AFTER_US = 3_000_000
_IDLE_SECONDS = 0.1

CHECK_SECONDS = 2


class Purging:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._erasures = runtime.control.erasures
        self._purge = Purge(runtime.stores.clickhouse, runtime.schema)
        self._eraser = Eraser(runtime, Views(runtime))
        self._first_seen: dict[str, float] = {}

    async def step(self) -> None:
        runtime = self._runtime
        await runtime.control.changed.next(_IDLE_SECONDS if self._erasures.unfinished else 1)
        unfinished, now = list(self._erasures.unfinished.values()), time.monotonic()
        self._first_seen = {job.id: self._first_seen.get(job.id, now) for job in unfinished}
        try:
            await self._move_on(unfinished)
        except UnavailableError:
            # The list of what is erased may be gone, which no idle projection would notice.
            await runtime.control.refresh()
            await runtime.schema.ensure(runtime.live.number)
            raise

    async def _move_on(self, unfinished: list[ErasureJob]) -> None:
        runtime = self._runtime
        await destroy_keys(runtime, [j for j in unfinished if self._age(j) > _ABANDONED_AFTER_US])
        jobs = [job for job in unfinished if job.state == "keys-destroyed"]
        # A purge rewrites whole parts, so it waits a little for others to share it.
        gathering = 0 if runtime.syncing else runtime.settings.purge_delay_seconds * 1e6
        if jobs and self._age(jobs[0]) >= gathering:
            await self._finish(jobs)

    async def _finish(self, jobs: list[ErasureJob]) -> None:
        runtime = self._runtime
        await self._purge.block(jobs, self._erasures)
        await until_flushed(runtime)
        for orphan in await orphans(runtime, jobs):
            await self._eraser.erase_orphan(orphan)
        for job in jobs:
            await self._eraser.erase_late_facts(job, runtime.live)
        # With the jobs that have followed from these, which their certificates must cover.
        subjects = {job.subject_hash for job in jobs}
        unfinished = self._erasures.unfinished.values()
        later = [job for job in unfinished if job.subject_hash in subjects and not job.request.seen]
        tables = await self._purge.run(
            list({job.id: job for job in (*jobs, *later)}.values()), self._erasures
        )
        await runtime.stores.keys.scrub()
        await self._check_keys(jobs)
        await wait_for(runtime, lambda: self._still_in_working_memory(jobs), 30, ())
        if runtime.stores.scrub_working:
            await runtime.encodings.drop(subjects)
            await runtime.stores.scrub_working()
            if await self._still_in_working_memory(jobs):
                raise UnavailableError("A failover of Redis has brought erased rows back.")
        await runtime.control.append(*(self._completion(job, tables) for job in jobs))
        runtime.progressed.notify()

    async def _check_keys(self, jobs: list[ErasureJob]) -> None:
        if await self._runtime.journal.keyring.destroy([p for job in jobs for p in job.parts]):
            raise UnavailableError("Some erased keys were still in the key store.")

    async def _still_in_working_memory(self, jobs: list[ErasureJob]) -> list[str]:
        runtime = self._runtime
        for state in list(runtime.control.state.generations.values()):
            if state.status != "live" and state.number in runtime.control.state.ever_live:
                await runtime.generation(state.number).working.drop()
        for job in jobs:
            partition = runtime.journal.partition_of(job.subject_hash)
            snapshot = await runtime.live.working.read(partition, {job.subject_hash: 0})
            for tail in snapshot.tails.values() if snapshot else ():
                episodes, statements, notes = Rows.of(tail.entries)
                tables = (episodes, statements, notes)
                if any(is_erased(row, self._erasures) for table in tables for row in table):
                    return ["working memory"]
        return []

    def _completion(self, job: ErasureJob, tables: list[str]) -> ErasureCompleted:
        runtime, now = self._runtime, self._runtime.clock.now()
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
            "ciphertext_remains": any(map(_leaves_ciphertext, with_linked(runtime, job))),
            "linked": job.request.linked,
            "checked": ["key store", "working memory", *tables],
        }
        return ErasureCompleted(at=now, id=job.id, certificate=runtime.signer.sign(certificate))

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
    if len(erasures.jobs) == len(erasures.unfinished):
        return
    marks = [Checkpoints(shard, "erasures", ["erased"]) for shard in clickhouse.shards]
    filled = [await each.read(0) for each in marks]
    if not all(each.offset for each in filled):
        await runtime.schema.ensure(runtime.live.number)
        await runtime.control.refresh()
        await Purge(clickhouse, runtime.schema).run(list(erasures.jobs.values()), erasures)
        for each, read in zip(marks, filled, strict=True):
            await each.advance(0, read, 1)
