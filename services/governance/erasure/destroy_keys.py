"""The first steps of an erasure. Each can be repeated, so any process can finish a job.

1. The request goes to the erasure log. Every process now hides the rows and stops using the keys.
2. The erasure goes to the subject's own chain, and its keys are destroyed.
3. The purge (purge.py) takes the rows off the disks, and issues the certificate.
"""

from collections.abc import Sequence
from itertools import count, groupby

from afterlog.api.erasure import Erasure
from afterlog.api.validation import split
from afterlog.errors import ConflictError
from afterlog.projections.stores.clickhouse.purge import Purge
from afterlog.services.core.dispatch import Caller
from afterlog.services.core.runtime import Runtime
from afterlog.streams.control.events import ErasureKeysDestroyed, ErasureRequested, HoldPlaced
from afterlog.streams.control.history import ErasureJob, Histories, stands_in_the_way

_NAMES_PER_RECORD = 3000
_PIN_BYTES_PER_RECORD = 256 * 1024


async def start(runtime: Runtime, parts: Sequence[ErasureRequested]) -> ErasureJob:
    """Gives the last part's job. Any others are those of its linked visitors."""
    (outcome,) = await start_all(runtime, [parts])
    if isinstance(outcome, ConflictError):
        raise outcome
    return outcome


async def start_all(
    runtime: Runtime, erasures: Sequence[Sequence[ErasureRequested]]
) -> list[ErasureJob | ConflictError]:
    """Several erasures share each write. A hold stops only the one that it covers."""
    control, log = runtime.control, runtime.control.erasures
    histories = await log.of(part.erased.subject_hash for parts in erasures for part in parts)
    checked = log.offsets
    await control.refresh()  # A tenant's hold is in the control log before it is in the other.
    refusals = {
        n: e for n, each in enumerate(erasures) if (e := _refusal(runtime, each, histories))
    }
    jobs = [[list(own) for _, own in groupby(each, lambda p: p.erased.id)] for each in erasures]
    # A visitor's job is durable before its customer's, so a crash leaves none that cannot be found.
    for turn in count():
        due = {n: own[turn] for n, own in enumerate(jobs) if turn < len(own) and n not in refusals}
        if not due:
            break
        await control.append_for(
            (whose, first.model_copy(update={"checked": checked[log.partition_of(whose)]}))
            for first, *_ in due.values()
            for whose in [first.erased.subject_hash]
        )
        rest = []
        for n, (first, *others) in due.items():
            if first.erased.id in histories[first.erased.subject_hash].jobs:
                rest += [part.model_copy(update={"checked": None}) for part in others]
            else:
                refusals[n] = _refusal(runtime, [first], histories) or ConflictError(
                    "A legal hold stood in the way of the erasure. Ask for it again."
                )
        if rest:
            await control.append_for((part.erased.subject_hash, part) for part in rest)
    started = {
        n: [histories[first.erased.subject_hash].jobs[first.erased.id] for first, *_ in own]
        for n, own in enumerate(jobs)
        if n not in refusals
    }
    await destroy_keys(runtime, [job for own in started.values() for job in own])
    return [refusals[n] if n in refusals else started[n][-1] for n in range(len(erasures))]


async def with_linked(runtime: Runtime, job: ErasureJob) -> list[ErasureJob]:
    """It is done only when they all are."""
    linked = [await runtime.control.erasures.job(job_id) for job_id in job.request.linked]
    return [*filter(None, linked), job]


async def destroy_keys(runtime: Runtime, jobs: Sequence[ErasureJob]) -> None:
    jobs = [job for job in jobs if job.state == "hidden"]
    if not jobs:
        return
    # ClickHouse must stop dropping the forgotten ids, which these subjects may now use again.
    whole = (job for job in jobs if job.request.erased.extent == "subject")
    if freeing := [job for job in whole if job.history.turns_of_marks()]:
        await Purge(runtime.stores.clickhouse, runtime.schema).block(freeing)
    parts, control = [part for job in jobs for part in job.parts], runtime.control
    await runtime.journal.append_erasures(parts)
    await runtime.journal.keyring.destroy(parts)
    await control.refresh()  # For each generation that was started before the requests.
    now, newest = runtime.clock.now(), max(control.state.generations)
    await control.append_for(
        (job.subject_hash, ErasureKeysDestroyed(at=now, id=job.id, newest_generation=newest))
        for job in jobs
    )


def refuse_if_held(hold: HoldPlaced | None) -> None:
    if hold:
        raise _held(hold)


def _refusal(
    runtime: Runtime, parts: Sequence[ErasureRequested], histories: Histories
) -> ConflictError | None:
    for part in parts:
        history = histories[part.erased.subject_hash]
        for hold in (*runtime.control.privacy.holds.values(), *history.holds.values()):
            if stands_in_the_way(hold, part) and part.erased.id not in history.jobs:
                return _held(hold)
    return None


def _held(hold: HoldPlaced) -> ConflictError:
    return ConflictError(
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
        part_of=job.request.part_of,
        certificate=job.certificate,
    )


def in_parts(request: ErasureRequested) -> list[ErasureRequested]:
    erased, size = request.erased, _NAMES_PER_RECORD
    names = ["key_ids", "marks", "session_hashes", *["cuts"] * bool(erased.cuts)]
    lists = {name: getattr(erased, name) for name in names}
    pins = list(split(request.pins, lambda pin: len(pin.data), _PIN_BYTES_PER_RECORD, size))
    parts, total = [], max(1, len(pins), *(-(-len(each) // size) for each in lists.values()))
    for part in range(total):
        own = slice(part * size, (part + 1) * size)
        some = {name: values[own] for name, values in lists.items()}
        update = {
            "erased": erased.model_copy(update={"part": part, **some}),
            "parts": total,
            "mark_keys": request.mark_keys[own],
            "pins": pins[part] if part < len(pins) else [],
        }
        parts.append(request.model_copy(update=update))
    return parts
