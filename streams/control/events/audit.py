"""What a tenant demands of its audit trail."""

from afterlog.streams.control.events.store import ControlEvent


class ReceiptsRequiredSet(ControlEvent):
    type = "receipts-required-set"

    tenant: str
    required: bool
