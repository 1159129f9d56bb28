"""What the fold makes of a record. Each row is of a ClickHouse table, and each field a column."""

from afterlog.projections.rows.entries import Entry, Rows, Source
from afterlog.projections.rows.episodes import CONTENT_IS_TEXT, Episode
from afterlog.projections.rows.notes import NoteRow
from afterlog.projections.rows.receipts import ReceiptRow
from afterlog.projections.rows.records import Head, Origin, Quarantined, RecordRow
from afterlog.projections.rows.statements import Statement
from afterlog.projections.rows.vectors import VectorRow

__all__ = [
    "CONTENT_IS_TEXT",
    "Entry",
    "Episode",
    "Head",
    "NoteRow",
    "Origin",
    "Quarantined",
    "ReceiptRow",
    "RecordRow",
    "Rows",
    "Source",
    "Statement",
    "VectorRow",
]
