"""The first steps of an erasure. Each can be repeated, so any process can finish a job.

1. The request goes to the control log. Every process now hides the rows and stops using the keys.
2. The erasure goes to the subject's own chain, and its keys are destroyed.
3. The purge (purging.py) takes the rows off the disks, and issues the certificate.
"""

from collections.abc import Sequence

from afterlog.projections.clickhouse.purge import Purge
from afterlog.services.api.erasure import Erasure
from afterlog.services.runtime import Runtime
from afterlog.streams.control.erasures import ErasureJob
from afterlog.streams.control.events.erasure import ErasureKeysDestroyed, ErasureRequested
from afterlog.streams.errors import ConflictError

_NAMES_PER_RECORD = 8000


async def start(runtime: Runtime, *parts: ErasureRequested) -> list[ErasureJob]:
    erasures = runtime.control.erasures
    whole = {part.erased.subject_hash for part in parts if part.erased.extent == "subject"}
    marks = {subject_hash: set(erasures.marks.get(subject_hash, ())) for subject_hash in whole}
    if parts:
        await runtime.control.append(*parts)
    for part in parts:
        if part.erased.id not in erasures.jobs:
            refuse_if_held(runtime, part.tenant, part.erased.subject_hash)
            raise ConflictError("A legal hold stood in the way of the erasure. Ask for it again.")
    for subject_hash, old_marks in marks.items():
        await Purge(runtime.stores.clickhouse, runtime.schema).unblock(subject_hash, old_marks)
    started = [erasures.jobs[job_id] for job_id in dict.fromkeys(p.erased.id for p in parts)]
    await destroy_keys(runtime, started)
    return started


async def destroy_keys(runtime: Runtime, jobs: Sequence[ErasureJob]) -> None:
    jobs = [job for job in jobs if job.state == "hidden"]
    if not jobs:
        return
    await runtime.journal.append_erasures([part for job in jobs for part in job.parts])
    keys = await runtime.stores.keys.get([key_id for job in jobs for key_id in job.key_ids])
    await runtime.stores.keys.put([key._replace(wrapped=None) for key in keys.values()])
    now = runtime.clock.now()
    await runtime.control.append(*(ErasureKeysDestroyed(at=now, id=job.id) for job in jobs))


def refuse_if_held(runtime: Runtime, tenant: str, subject_hash: str) -> None:
    if hold := runtime.control.erasures.hold_on(tenant, subject_hash):
        raise ConflictError(
            f"Nothing was erased: legal hold {hold.id} ({hold.reason}) covers this memory. "
            "An admin must release it first."
        )


def describe(job: ErasureJob) -> Erasure:
    return Erasure(
        id=job.id,
        extent=job.request.erased.extent,
        reason=job.request.reason,
        state=job.state,
        requested_at=job.request.at,
        **job.request.counts,
        keys=len(job.key_ids),
        certificate=job.certificate,
    )


def in_parts(request: ErasureRequested) -> list[ErasureRequested]:
    erased, size = request.erased, _NAMES_PER_RECORD
    lists = {name: getattr(erased, name) for name in ("key_ids", "marks", "session_hashes")}
    parts = []
    for part, first in enumerate(range(0, max(1, *map(len, lists.values())), size)):
        some = {name: values[first : first + size] for name, values in lists.items()}
        update = {"erased": erased.model_copy(update={"part": part, **some})}
        parts.append(request.model_copy(update=update))
    return parts
