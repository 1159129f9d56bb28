"""What a whole import came to."""

from typing import Any

from pydantic import BaseModel

from afterlog.services.importing.entries import BadLine
from afterlog.services.importing.importer import Outcome
from afterlog.services.masking import mask_messages

MOST_LISTED = 1000

_SAMPLE_SIZE = 5


class Counts(BaseModel):
    added: int = 0
    duplicates: int = 0
    rejected: int = 0
    opted_out: int = 0
    """Messages of people who have asked not to be remembered."""

    def count(self, outcome: Outcome) -> None:
        self.added += outcome.imported.added
        self.duplicates += outcome.imported.duplicates
        self.opted_out += outcome.imported.opted_out
        self.rejected += len(outcome.bad_lines)

    def __str__(self) -> str:
        text = (
            f"{self.added:,} added, {self.duplicates:,} already there, {self.rejected:,} rejected"
        )
        if self.opted_out:
            text += f", {self.opted_out:,} left out for people who have opted out"
        return text


class ImportReport(Counts):
    dry_run: bool = False
    """If so, `added` counts the messages that are fit to add."""
    skipped: int = 0
    """Memories and messages that their source had deleted, put aside or let expire."""
    staff_notes: int = 0
    """Those of the good messages that are kept for staff only."""
    bad_lines: list[BadLine] = []
    """The first `MOST_LISTED` of the rejected, so that memory stays bounded."""
    notes: list[str] = []
    """What was inferred about the input, and what of it was left out."""
    sample: list[dict[str, Any]] = []
    """In a dry run, the first messages as they were read."""
    lag: dict[str, int] = {}
    """For each projection, the records that it had yet to take in at the end."""

    def count(self, outcome: Outcome) -> None:
        super().count(outcome)
        self.bad_lines += outcome.bad_lines[: MOST_LISTED - len(self.bad_lines)]
        self.staff_notes += sum(entry.message.get("role") == "note" for entry in outcome.accepted)
        if self.dry_run:
            first = outcome.accepted[: _SAMPLE_SIZE - len(self.sample)]
            self.sample += mask_messages([entry.message for entry in first])

    @property
    def is_empty(self) -> bool:
        return not (self.added + self.duplicates + self.rejected + self.opted_out + self.skipped)

    def __str__(self) -> str:
        rehearsed = f"{self.added:,} to import, {self.rejected:,} rejected"
        text = rehearsed if self.dry_run else super().__str__()
        if self.skipped:
            text += f", {self.skipped:,} skipped as deleted, spam, unsent, paused or expired"
        return text
