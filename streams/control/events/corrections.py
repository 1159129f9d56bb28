"""The course of a bulk correction. What it does to each subject is in that subject's own log."""

from afterlog.streams.control.events.store import ControlEvent
from afterlog.streams.events.corrections import Selection


class CorrectionStarted(ControlEvent):
    type = "correction-started"

    id: str
    tenant: str
    selection: Selection
    reason: str | None = None


class CorrectionFinished(ControlEvent):
    type = "correction-finished"

    id: str
    counts: dict[str, int]


class UndoStarted(ControlEvent):
    type = "correction-undo-started"

    id: str


class UndoFinished(ControlEvent):
    type = "correction-undo-finished"

    id: str
