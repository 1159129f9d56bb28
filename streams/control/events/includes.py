"""What every read of a tenant sees."""

from afterlog.streams.control.events.store import ControlEvent


class DefaultIncludesSet(ControlEvent):
    type = "default-includes-set"

    tenant: str
    subjects: list[str]
    """Shared and agent subjects only. They are not people, so they can be named here."""


class DefaultIncludeAdded(ControlEvent):
    """Something was published there. It is void once an admin has set the default includes."""

    type = "default-include-added"

    tenant: str
    subject: str
