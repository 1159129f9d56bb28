"""The bulk corrections that there have been, as a fold of the control log."""

from afterlog.services.api.corrections import Correction, Counts
from afterlog.streams.control.events import ControlEvent
from afterlog.streams.control.events.corrections import (
    CorrectionFinished,
    CorrectionStarted,
    UndoFinished,
    UndoStarted,
)


class Ledger:
    def __init__(self) -> None:
        self._corrections: dict[str, Correction] = {}
        self._tenants: dict[str, str] = {}

    def get(self, tenant: str, correction_id: str) -> Correction | None:
        mine = self._tenants.get(correction_id) == tenant
        return self._corrections[correction_id] if mine else None

    def of(self, tenant: str) -> list[Correction]:
        """Newest first."""
        ids = (each for each, owner in reversed(self._tenants.items()) if owner == tenant)
        return [self._corrections[each] for each in ids]

    def apply(self, event: ControlEvent) -> None:
        """Two nodes may log the same step, and the first counts."""
        match event:
            case CorrectionStarted() if event.id not in self._tenants:
                self._tenants[event.id] = event.tenant
                self._corrections[event.id] = Correction(
                    id=event.id,
                    state="applying",
                    selection=event.selection,
                    reason=event.reason,
                    actor=event.actor,
                    started_at=event.at,
                )
            case CorrectionFinished() if self._is(event.id, "applying"):
                counts = Counts(**event.counts)
                self._update(event.id, state="applied", finished_at=event.at, counts=counts)
            case UndoStarted() if self._is(event.id, "applying", "applied"):
                self._update(event.id, state="undoing", undone_by=event.actor)
            case UndoFinished() if self._is(event.id, "undoing"):
                self._update(event.id, state="undone", undone_at=event.at)

    def _is(self, correction_id: str, *states: str) -> bool:
        correction = self._corrections.get(correction_id)
        return correction is not None and correction.state in states

    def _update(self, correction_id: str, **changes: object) -> None:
        correction = self._corrections[correction_id]
        self._corrections[correction_id] = correction.model_copy(update=changes)
