"""Rows in groups."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from afterlog.projections.rows.episodes import Episode
from afterlog.projections.rows.notes import NoteRow
from afterlog.projections.rows.receipts import ReceiptRow
from afterlog.projections.rows.records import RecordRow
from afterlog.projections.rows.statements import Statement

Source = Episode | Statement | NoteRow
"""A row whose text can be embedded or served."""


@dataclass(slots=True)
class Entry:
    """All that one record gave."""

    record: RecordRow
    episodes: list[Episode] = field(default_factory=list)
    statements: list[Statement] = field(default_factory=list)
    notes: list[NoteRow] = field(default_factory=list)
    receipts: list[ReceiptRow] = field(default_factory=list)

    @property
    def size(self) -> int:
        """Roughly, in bytes."""
        episodes = sum(500 + len(episode.text) + len(episode.body) for episode in self.episodes)
        statements = sum(600 + len(statement.value) for statement in self.statements)
        notes = sum(400 + len(note.body) for note in self.notes)
        receipts = sum(400 + 30 * len(receipt.served) for receipt in self.receipts)
        return 400 + len(self.record.dialogue) + episodes + statements + notes + receipts


class Rows(NamedTuple):
    """What a run of records gave, each list in log order."""

    episodes: list[Episode]
    statements: list[Statement]
    notes: list[NoteRow]

    @classmethod
    def of(cls, entries: Iterable[Entry]) -> "Rows":
        rows = cls([], [], [])
        for entry in entries:
            rows.episodes.extend(entry.episodes)
            rows.statements.extend(entry.statements)
            rows.notes.extend(entry.notes)
        return rows
