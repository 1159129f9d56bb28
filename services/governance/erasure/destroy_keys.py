"""The first steps of an erasure. Each can be repeated, so any process can finish a job.

1. The request goes to the control log. Every process now hides the rows and stops using the keys.
2. The erasure goes to the subject's own chain, and its keys are destroyed.
3. The purge (purge.py) takes the rows off the disks, and issues the certificate.
"""

from collections.abc import Sequence

from afterlog.api.erasure import Erasure
from afterlog.api.validation import split
from afterlog.errors import ConflictError
from afterlog.projections.stores.clickhouse.purge import Purge
from afterlog.services.core.dispatch import Caller
from afterlog.services.core.runtime import Runtime
from afterlog.streams.control.events import ErasureKeysDestroyed, ErasureRequested, HoldPlaced
from afterlog.streams.control.state import ErasureJob

_NAMES_PER_RECORD = 3000
_PIN_BYTES_PER_RECORD = 256 * 1024


async def start(runtime: Runtime, parts: Sequence[ErasureRequested]) -> ErasureJob:
    """Gives the last part's job. Any others are those of its linked visitors."""
    erasures = runtime.control.erasures
    await runtime.control.append(*parts)
    for request in parts:
        if request.erased.id not in erasures.jobs:
            refuse_if_held(erasures.hold_on(request))
            raise ConflictError("A legal hold stood in the way of the erasure. Ask for it again.")
    job = erasures.jobs[parts[-1].erased.id]
    await destroy_keys(runtime, with_linked(runtime, job))
    return job


def with_linked(runtime: Runtime, job: ErasureJob) -> list[ErasureJob]:
    """It comes last at every step, so it is done only when they all are."""
    jobs = runtime.control.erasures.jobs
    return [*(jobs[job_id] for job_id in job.request.linked if job_id in jobs), job]


async def destroy_keys(runtime: Runtime, jobs: Sequence[ErasureJob]) -> None:
    jobs = [job for job in jobs if job.state == "hidden"]
    if not jobs:
        return
    for job in jobs:
        if job.request.erased.extent == "subject":
            await _free_ids(runtime, job)
    parts = [part for job in jobs for part in job.parts]
    await runtime.journal.append_erasures(parts)
    await runtime.journal.keyring.destroy(parts)
    now = runtime.clock.now()
    await runtime.control.append(*(ErasureKeysDestroyed(at=now, id=job.id) for job in jobs))


async def _free_ids(runtime: Runtime, job: ErasureJob) -> None:
    """ClickHouse must stop dropping the forgotten ids, which the subject may now use again."""
    erasures = runtime.control.erasures
    if erasures.turns_of_marks(job.subject_hash):
        await Purge(runtime.stores.clickhouse, runtime.schema).block([job], erasures)


def refuse_if_held(hold: HoldPlaced | None) -> None:
    if hold:
        raise ConflictError(
            f"Nothing was erased: legal hold {hold.id} ({hold.reason}) covers this memory. "
            "An admin must release it first."
        )


def describe(job: ErasureJob, caller: Caller) -> Erasure:
    return Erasure(
        id=job.id,
        extent=job.request.erased.extent,
        reason=job.request.reason,
        state=job.state,
        requested_at=job.request.at,
        requested_by=caller.view_of(job.request.actor),
        **job.request.counts,
        keys=len(job.key_ids),
        linked=job.request.linked,
        certificate=job.certificate,
    )


def in_parts(request: ErasureRequested) -> list[ErasureRequested]:
    erased, size = request.erased, _NAMES_PER_RECORD
    names = ["key_ids", "marks", "session_hashes", *["cuts"] * bool(erased.cuts)]
    lists = {name: getattr(erased, name) for name in names}
    pins = list(split(request.pins, lambda pin: len(pin.data), _PIN_BYTES_PER_RECORD, size))
    parts = []
    for part in range(max(1, len(pins), *(-(-len(each) // size) for each in lists.values()))):
        own = slice(part * size, (part + 1) * size)
        some = {name: values[own] for name, values in lists.items()}
        update = {
            "erased": erased.model_copy(update={"part": part, **some}),
            "mark_keys": request.mark_keys[own],
            "pins": pins[part] if part < len(pins) else [],
        }
        parts.append(request.model_copy(update=update))
    return parts
