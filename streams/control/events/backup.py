"""A backup of the whole store."""

from afterlog.streams.control.events.store import ControlEvent


class BackupStarted(ControlEvent):
    """It holds every tenant's records, so every tenant's auditors are shown it."""

    type = "backup-started"

    id: str
