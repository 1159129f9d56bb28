"""Release 0.1 kept erasures, opt-outs and every legal hold in the control log. Pure.

The first process of a later one copies them to the erasure log. Several may do so at once, or
again after a crash, since a subject's history takes each event once.
"""

from collections.abc import Iterable, Iterator, Sequence

from afterlog.streams.control.events import (
    ControlEvent,
    ErasureCompleted,
    ErasureKeysDestroyed,
    ErasureRequested,
    GenerationStarted,
    HoldPlaced,
    HoldReleased,
    OptOutSet,
)
from afterlog.streams.control.history import stands_in_the_way

MOVED = (ErasureRequested, ErasureKeysDestroyed, ErasureCompleted, OptOutSet)
"""With the holds on one subject."""


def moved(events: Sequence[ControlEvent]) -> Iterator[tuple[str, ControlEvent]]:
    """Those that took effect, each with its subject's hash, and with what their order implied."""
    holds: dict[str, HoldPlaced] = {}
    jobs: dict[str, tuple[ErasureRequested, int]] = {}
    wholes, newest = wholes_of(e for e in events if isinstance(e, ErasureRequested)), 0
    for event in events:
        match event:
            case GenerationStarted():
                newest = max(newest, event.number)
            case ErasureRequested(erased=erased):
                if erased.id in jobs or not any(
                    stands_in_the_way(h, event) for h in holds.values()
                ):
                    jobs.setdefault(erased.id, (event, newest))
                    own = {"part_of": wholes.get(erased.id)}
                    yield erased.subject_hash, event.model_copy(update=own)
            case ErasureKeysDestroyed() | ErasureCompleted() if event.id in jobs:
                request, then = jobs[event.id]
                name = (
                    "recheck_up_to" if isinstance(event, ErasureCompleted) else "newest_generation"
                )
                yield request.erased.subject_hash, event.model_copy(update={name: then})
            case HoldPlaced():
                holds[event.id] = event
                if event.subject_hash:
                    yield event.subject_hash, event
            case HoldReleased() if (hold := holds.pop(event.id, None)) and hold.subject_hash:
                yield hold.subject_hash, event
            case OptOutSet():
                yield event.subject_hash, event


def wholes_of(requests: Iterable[ErasureRequested]) -> dict[str, str]:
    """For each visitor's job, the customer's."""
    return {part: request.erased.id for request in requests for part in request.linked}
