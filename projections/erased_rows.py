"""Which rows an erasure takes. ClickHouse applies the same rule, in its schema.py."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import TypeVar

from afterlog.api.ids import RESERVED_PREFIX
from afterlog.projections.rows import (
    Entry,
    Episode,
    NoteRow,
    ReceiptRow,
    Rows,
    Statement,
    ids_behind,
)
from afterlog.streams.control.state import Erasures

Row = Episode | Statement | NoteRow | ReceiptRow
R = TypeVar("R", bound=Row)

_LONGEST_SPAN = 1000
"""In characters. A longer one is all of a tool's result, and tells no fact from another."""


def is_erased(row: Row, erasures: Erasures) -> bool:
    return row.subject_hash in erasures.requests and (
        row.key_id in erasures.key_ids
        or any(erasures.is_forgotten(row.subject_hash, item) for item in ids_behind(row))
    )


def rows_without(rows: Rows, gone: Callable[[Row], bool]) -> Rows:
    return Rows(*(_without(table, gone) for table in rows))  # type: ignore[arg-type]


def visible(rows: Rows, erasures: Erasures) -> Rows:
    return rows_without(rows, lambda row: is_erased(row, erasures)) if erasures.requests else rows


def places_of(statement: Statement) -> list[str]:
    """An id for each character that it was read from.

    New rules may give a forgotten fact another spelling, and so another id, but not other words.
    """
    span = range(statement.span_start, statement.span_end)
    if not statement.message_id or len(span) > _LONGEST_SPAN:
        return []
    return [f"{RESERVED_PREFIX}place {place} {statement.message_id}" for place in span]


def redact(entry: Entry, erasures: Erasures) -> Entry:
    """Keeps a refill from ever writing a forgotten message, whose record can still be opened."""
    subject_hash = entry.record.subject_hash
    if subject_hash not in erasures.requests:
        return entry
    if subject_hash in erasures.marks:
        is_forgotten = partial(erasures.is_forgotten, subject_hash)
        statements = [s for s in entry.statements if not any(map(is_forgotten, places_of(s)))]
        entry = replace(entry, statements=statements)
    receipts = _without(entry.receipts, lambda row: is_erased(row, erasures))
    return Entry(entry.record, *visible(Rows.of([entry]), erasures), receipts)


def resets_of(
    subject_hash: str, session_hash: str, places: Mapping[str, int], erasures: Erasures
) -> list[int]:
    """Where erasures made a session's dialogue begin afresh. `places` are theirs in the chain."""
    logged = (request.erased for request in erasures.requests.get(subject_hash, ()))
    touching = (e for e in logged if e.extent == "subject" or session_hash in e.session_hashes)
    return [places[erased.id] for erased in touching if erased.id in places]


def _without(rows: Iterable[R], gone: Callable[[Row], bool]) -> list[R]:
    return [row for row in rows if not gone(row)]
