"""What a whole import came to."""

from pydantic import BaseModel

from afterlog.services.importing.entries import BadLine
from afterlog.services.importing.importer import Outcome

MOST_LISTED = 1000


class ImportReport(BaseModel):
    added: int = 0
    duplicates: int = 0
    rejected: int = 0
    bad_lines: list[BadLine] = []
    """The first `MOST_LISTED` of the rejected, so that memory stays bounded."""
    lag: dict[str, int] = {}
    """For each projection, the records that it had yet to take in at the end."""

    def count(self, outcome: Outcome) -> None:
        self.added += outcome.added
        self.duplicates += outcome.duplicates
        self.rejected += len(outcome.bad_lines)
        self.bad_lines += outcome.bad_lines[: MOST_LISTED - len(self.bad_lines)]

    def __str__(self) -> str:
        return (
            f"{self.added:,} added, {self.duplicates:,} already there, {self.rejected:,} rejected"
        )
