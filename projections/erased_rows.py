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
from afterlog.streams.control.erasure_log import ErasureLog
from afterlog.streams.control.history import Histories, History

Row = Episode | Statement | NoteRow | ReceiptRow
R = TypeVar("R", bound=Row)

_LONGEST_SPAN = 1000
"""In characters. A longer one is all of a tool's result, and tells no fact from another."""


def is_erased(row: Row, history: History) -> bool:
    """`history` is that of the row's subject."""
    return row.key_id in history.key_ids or (
        bool(history.marks) and any(map(history.is_forgotten, ids_behind(row)))
    )


async def unerased(rows: Iterable[R], erasures: ErasureLog) -> list[R]:
    """Of any subjects."""
    rows = list(rows)
    histories = await erasures.of(row.subject_hash for row in rows)
    return [row for row in rows if not is_erased(row, histories[row.subject_hash])]


def rows_without(rows: Rows, gone: Callable[[Row], bool]) -> Rows:
    return Rows(*(_without(table, gone) for table in rows))  # type: ignore[arg-type]


def visible(rows: Rows, histories: Histories) -> Rows:
    if not any(history.requests for history in histories.values()):
        return rows
    return rows_without(rows, lambda row: is_erased(row, histories[row.subject_hash]))


def places_of(statement: Statement) -> list[str]:
    """An id for each character that it was read from.

    New rules may give a forgotten fact another spelling, and so another id, but not other words.
    """
    span = range(statement.span_start, statement.span_end)
    if not statement.message_id or len(span) > _LONGEST_SPAN:
        return []
    return [f"{RESERVED_PREFIX}place {place} {statement.message_id}" for place in span]


def redact(entry: Entry, history: History) -> Entry:
    """Keeps a refill from ever writing what is forgotten, and can still be read from the log."""
    if not history.requests:
        return entry
    if history.marks:
        statements = [
            s for s in entry.statements if not any(map(history.is_forgotten, places_of(s)))
        ]
        entry = replace(entry, statements=statements)
    gone = partial(is_erased, history=history)
    return Entry(
        entry.record, *rows_without(Rows.of([entry]), gone), _without(entry.receipts, gone)
    )


def resets_of(history: History, session_hash: str, places: Mapping[str, int]) -> list[int]:
    """Where erasures made a session's dialogue begin afresh. `places` are theirs in the chain."""
    logged = (request.erased for request in history.requests)
    touching = (e for e in logged if e.extent == "subject" or session_hash in e.session_hashes)
    return [places[erased.id] for erased in touching if erased.id in places]


def _without(rows: Iterable[R], gone: Callable[[Row], bool]) -> list[R]:
    return [row for row in rows if not gone(row)]
