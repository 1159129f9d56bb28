"""Turns rows into messages, whether they come from CSV or from a workbook."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from afterlog.services.importing import mem0
from afterlog.services.importing.entries import BadLine, Draft, Drafts, Place, Remarks, in_pieces
from afterlog.services.importing.header import HEADER_ROWS, TEXT_FIELDS, Header, find_header
from afterlog.services.importing.options import ImportOptions, NeedsOptionError
from afterlog.services.importing.turns import (
    NO_VALUE,
    is_private,
    is_subject,
    ticket_by_author,
    turns_of,
)
from afterlog.services.spreadsheets import unguarded

_IDS = ("user", "subject", "session", "id")
_REQUIRED = {"text": TEXT_FIELDS, "time": ("at", "date")}
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d\d", re.IGNORECASE)
_FORMATTED = re.compile(r"'\d+|\d+\.0|\d{1,3}([,\xa0\u202f]\d{3})+")
_ERRORS = ("#NAME?", "#REF!", "#VALUE!", "#ERROR!", "#DIV/0!")


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_table(
    rows: Iterator[Row | BadLine], name: str, options: ImportOptions, remarks: Remarks
) -> Iterator[Drafts]:
    filled = (row for row in rows if isinstance(row, BadLine) or any(row.cells))
    opening = list(islice(filled, HEADER_ROWS))
    if not opening:
        return iter(())
    cells = [row.cells if isinstance(row, Row) else [] for row in opening]
    unread = next((row for row in opening[:1] if isinstance(row, BadLine)), None)
    index, header = find_header(cells, name, options, unread)
    if index:
        remarks.note(f"The header is on line {opening[index].line}. What is above it is left out.")
    header.remark(remarks)
    body = chain(opening[index + 1 :], filled)
    return in_pieces(draft for row in body for draft in _drafts(row, header, options, remarks))


def _drafts(
    row: Row | BadLine, header: Header, options: ImportOptions, remarks: Remarks
) -> Iterator[Draft | BadLine]:
    if isinstance(row, BadLine):
        yield row
    elif row.cells != header.names:  # Joined files repeat it.
        place = Place(row.line)
        try:
            fields = _fields(row.cells, header)
            marks = {header.names[n]: row.cells[n] for n in header.marks}
            private = is_private(marks, options.columns.get("private"), strict=True)
        except ValueError as error:
            yield place.bad(str(error), isinstance(error, NeedsOptionError))
            return
        if "memory" in fields:
            memory: dict[str, Any] = dict(zip(header.names, row.cells, strict=False))
            memory |= {"memory": fields["memory"], "created_at": fields.get("at")}
            yield from mem0.drafts(memory, place, fields, remarks)
        else:
            user, session = (header.name_of(field) for field in ("user", "session"))
            ticket = ticket_by_author(user, session, fields.get("session"))
            for turn in turns_of(fields):
                yield Draft(place, turn, ticket=ticket, private=private)


def _fields(cells: Sequence[str], header: Header) -> dict[str, Any]:
    if any(cells[header.width :]) or len(cells) <= max([*header.fields.values(), *header.marks]):
        raise ValueError(
            f"has {len(cells)} cells where the header has {header.width}; a cell that holds the "
            "separator or a line break must be in quotes"
        )
    fields: dict[str, Any] = {}
    for field, column in header.fields.items():
        if value := _value(field, unguarded(cells[column]), header.names[column]):
            fields[field] = value
    if "user" in fields or not is_subject(fields.get("subject")):
        fields.pop("subject", None)
    for what, sources in _REQUIRED.items():
        if header.fields.keys() & sources and not fields.keys() & sources:
            raise ValueError(f"has no {what}")
    if kept := {header.names[n]: cells[n] for n in header.kept if n < len(cells) and cells[n]}:
        fields["metadata"] = kept
    return fields


def _value(field: str, cell: str, column: str) -> str | None:
    if cell in _ERRORS:
        raise ValueError(f"{column} holds the spreadsheet error {cell} in place of its value")
    if field not in (*_IDS, "at", "date"):
        return cell
    if cell.lower() in NO_VALUE:
        return None
    if _ROUNDED.fullmatch(cell):
        raise ValueError(
            f"{column} is {cell}, a long number that a spreadsheet has rounded; export it as text"
        )
    return re.sub(r"\.0$|\D", "", cell) if _FORMATTED.fullmatch(cell) else cell
