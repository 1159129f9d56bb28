"""Tells a store whose restore was cut short from a whole one."""

from afterlog.streams.control.events import ControlEvent
from afterlog.streams.control.events.restore import RestoreFinished, RestoreStarted
from afterlog.streams.control.log import ControlLog
from afterlog.streams.errors import ConfigurationError


class _Restores:
    def __init__(self) -> None:
        self.unfinished: set[str] = set()

    def apply(self, event: ControlEvent) -> None:
        if isinstance(event, RestoreStarted):
            self.unfinished.add(event.id)
        elif isinstance(event, RestoreFinished):
            self.unfinished.discard(event.id)


def require_whole(control: ControlLog) -> None:
    if control.fold_into(_Restores()).unfinished:
        raise ConfigurationError(
            "This store is only part of a backup: its restore is still running, or was cut short. "
            "If cut short, delete the folder, or the topics and the database, and restore again."
        )
