"""A restore from a backup. Between its two events stands the control log of the old store."""

from datetime import datetime

from afterlog.streams.control.events.store import ControlEvent


class RestoreStarted(ControlEvent):
    type = "restore-started"

    id: str


class RestoreFinished(ControlEvent):
    """Positions that earlier control events name are those of the old log."""

    type = "restore-finished"

    id: str
    taken_at: datetime
    """When the backup was taken. Whatever was erased later has to be erased again."""
    old_partitions: int
