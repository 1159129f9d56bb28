"""The index of receipts. What was served is only in the log; this says where to look."""

from dataclasses import dataclass

from afterlog.projections.rows.records import Origin


@dataclass(slots=True)
class ReceiptRow(Origin):
    """Its session and key are the read's own, so it goes when that session does."""

    n: int
    """Counts down over the records of one receipt, to 0."""
    id: str
    """The record's."""
    call: str
    generation: int
    digest: str
    """The same in each part of a receipt that took several records."""
    served: list[str]
    """The ids of the items, and of all that they were made from."""
    included: list[str]
    """The hashes of other subjects that it drew on."""
