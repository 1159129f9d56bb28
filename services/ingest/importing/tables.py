"""Reads messages from CSV and Excel workbooks."""

import csv
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date, datetime, time
from itertools import chain, islice
from typing import Any, BinaryIO, NamedTuple
from zipfile import BadZipFile

from defusedxml.ElementTree import iterparse
from openpyxl import load_workbook
from openpyxl.utils import range_boundaries
from openpyxl.utils.escape import unescape

from afterlog.errors import InvalidInputError
from afterlog.files import unguarded
from afterlog.services.ingest.importing import mem0
from afterlog.services.ingest.importing.decoding import (
    BLANKS,
    MAX_LINE_CHARACTERS,
    Text,
    read_lines,
)
from afterlog.services.ingest.importing.entries import (
    BadLine,
    Draft,
    Drafts,
    ImportOptions,
    NeedsOptionError,
    Place,
    Remarks,
    called,
    candidates,
    in_pieces,
    quoted,
)
from afterlog.services.ingest.importing.normalizing import (
    NO_VALUE,
    is_customer_by,
    is_private,
    is_question,
    is_subject,
    one_of,
    privacy_marks,
    require_both_sides,
    ticket_by_author,
    time_was_not_read,
    turns_of,
    unread_time,
)

HEADER_ROWS = 30
"""How far down a header may be."""
TEXT_FIELDS = ("content", "question", "answer", "memory")

_IDS = ("user", "subject", "session", "id")
_REQUIRED = {"text": TEXT_FIELDS, "time": ("at", "date")}
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d\d", re.IGNORECASE)
_FORMATTED = re.compile(r"'\d+|\d+\.0|\d{1,3}([,\xa0\u202f]\d{3})+")
_ERRORS = ("#NAME?", "#REF!", "#VALUE!", "#ERROR!", "#DIV/0!")
_SEPARATORS = ",;\t|"
_AROUND_A_CELL = BLANKS + "\n\0"
_DAMAGE = BadZipFile, OSError, SyntaxError, LookupError, ValueError, TypeError, AttributeError
_EXACT_DIGITS = 15  # Excel has replaced any more with zeros.
_ZERO_PADDED = re.compile("0{2,}")


@dataclass(frozen=True)
class Header:
    names: list[str]
    fields: dict[str, int]
    kept: list[int]
    width: int
    """Without the empty columns at its end."""
    marks: list[int]
    """The columns that may say that a row is a staff note."""

    @property
    def unused(self) -> list[int]:
        used = {*self.fields.values(), *self.kept, *self.marks}
        return [column for column, name in enumerate(self.names) if name and column not in used]

    def name_of(self, field: str) -> str:
        return self.names[self.fields[field]] if field in self.fields else ""

    def remark(self, remarks: Remarks) -> None:
        pairs = (f"{field}={self.names[column]}" for field, column in self.fields.items())
        remarks.note(f"Columns: {', '.join(pairs)}.")
        if unused := [self.names[column] for column in self.unused]:
            remarks.note(f"Columns left out: {', '.join(unused)}. See --column and --keep.")
        if not self.fields.keys() & {"at", "date"}:
            remarks.note("No column gives the time, so the messages are dated now.")


def header_score(cells: Sequence[str], options: ImportOptions) -> int:
    """How many fields a row names. Without one for the text, it is no header."""
    fields = candidates(cells, options.columns)
    return len(fields) if fields.keys() & TEXT_FIELDS else 0


def find_header(
    rows: list[list[str]], source: str, options: ImportOptions, unread: BadLine | None
) -> tuple[int, Header]:
    """`unread` is what was wrong with the first row, if it could not be read."""
    index = max(range(len(rows)), key=lambda n: header_score(rows[n], options))
    if not header_score(rows[index], options):
        if unread:
            raise InvalidInputError(f"{source}, line {unread.line}: {unread.reason}.")
        widest = max(rows, key=lambda cells: sum(map(bool, cells)))
        raise InvalidInputError(
            f"{source} is read as a table, and has no header that names a column of text. "
            f"Its columns seem to be {_listed(widest)}. Name one with --column content=NAME, or "
            "add a header such as user,role,content,at."
        )
    try:
        header = _header(rows[index], options)
        _check_what_is_left_out(header, rows[index + 1 :], options)
    except NeedsOptionError as error:
        raise InvalidInputError(f"In {source}, {error}.") from None
    return index, header


def _check_what_is_left_out(header: Header, rows: list[list[str]], options: ImportOptions) -> None:
    longest = {
        header.names[n]: max((row[n] for row in rows if n < len(row)), key=len, default="")
        for n in header.unused
    }
    require_both_sides(header.fields, longest, options.columns)
    is_timed = not {"at", "date"}.isdisjoint([*header.fields, *options.columns])
    if not is_timed and (name := unread_time(longest)):
        raise time_was_not_read(name)


def _header(names: list[str], options: ImportOptions) -> Header:
    for wanted in (*options.columns.values(), *options.keep):
        if wanted and not called(wanted, names):
            raise NeedsOptionError(f"no column is called {quoted(wanted)}: see {_listed(names)}")
    fitting = candidates(names, options.columns)
    if "user" in fitting and "subject" not in options.columns:
        fitting.pop("subject", None)
    fitting.pop("private", None)
    if is_question(fitting, options.columns):
        fitting["question"] = fitting.pop("content")
    if "content" in fitting:
        for other in TEXT_FIELDS[1:]:
            fitting.pop(other, None)
    fields = {field: names.index(one_of(field, found)) for field, found in fitting.items()}
    kept = [names.index(called(wanted, names)[0]) for wanted in options.keep]
    marks = privacy_marks(tuple(names), options.columns.get("private"))
    width = max(n for n, name in enumerate(names, 1) if name)
    return Header(names, fields, kept, width, [names.index(name) for name in marks])


def _listed(names: Sequence[str]) -> str:
    return ", ".join(quoted(name) for name in names[:20] if name)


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
            # Beside a question and its answer, an author is the agent.
            cells = dict(zip(header.names, row.cells, strict=False)) if "content" in fields else {}
            signs = is_customer_by(cells, options.roles)
            for turn in turns_of(fields):
                yield Draft(place, turn, ticket=ticket, private=private, is_customer_by=signs)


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


def read_rows(text: Text, options: ImportOptions) -> Iterator[Row | BadLine]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    separator = _separator(text, options)
    problems: list[str] = []

    def lines() -> Iterator[str]:
        for piece in read_lines(text):
            for line in piece:
                problems.extend([line.problem] if line.problem else [])
                yield line.text.removeprefix("\ufeff") + "\n"

    # Unless strict, one stray quote would quietly make a single cell of many rows.
    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        first, cells = reader.line_num + 1, []
        try:
            cells = [cell.strip(_AROUND_A_CELL) for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error as error:
            extent = f", as far as line {reader.line_num}" if reader.line_num > first else ""
            problems.append(f"a quote is not closed, or not doubled{extent} ({error})")
        yield BadLine(line=first, reason=problems[0]) if problems else Row(first, cells)
        problems.clear()


def _separator(text: Text, options: ImportOptions) -> str:
    """The one that makes a header of some early line."""
    opening = text.opening(
        lambda text: text.count("\n") > 2 * HEADER_ROWS or len(text) > MAX_LINE_CHARACTERS
    )
    lines = opening.removeprefix("\ufeff").split("\n")[: 2 * HEADER_ROWS]

    def merit(separator: str) -> tuple[int, int]:
        best = 0
        for line in lines:
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
                best = max(best, header_score(cells, options))
        return best, sum(separator in line for line in lines)

    return max(_SEPARATORS, key=merit)


def read_sheet(
    file: BinaryIO, name: str, options: ImportOptions, remarks: Remarks
) -> Iterator[Row]:
    with _refusing_damage(name):
        with warnings.catch_warnings(action="ignore"):  # They are about styles.
            book = load_workbook(file, read_only=True, data_only=True, keep_links=False)
        sheet = _choose(book.worksheets, name, options)
        if len(book.worksheets) > 1:
            remarks.note(f"Only the sheet {quoted(sheet.title)} is read.")
        yield from _rows(sheet, _merged_down(sheet))


@contextmanager
def _refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except InvalidInputError:
        raise
    except _DAMAGE as error:
        raise InvalidInputError(
            f"The workbook {name} is damaged ({type(error).__name__}). Save it again."
        ) from None


def _choose(sheets: list[Any], name: str, options: ImportOptions) -> Any:
    if options.sheet is not None:
        fitting = [sheet for sheet in sheets if sheet.title == options.sheet]
    else:
        shown = [sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets
        fitting = [sheet for sheet in shown if _has_header(sheet, options)] or shown
    if len(fitting) != 1:
        titles = ", ".join(quoted(sheet.title) for sheet in fitting or sheets)
        raise InvalidInputError(f"{name} has the sheets {titles}. Choose one with --sheet NAME.")
    return fitting[0]


def _has_header(sheet: Any, options: ImportOptions) -> bool:
    filled = (row for row in _rows(sheet, {}) if any(row.cells))
    return any(header_score(row.cells, options) for row in islice(filled, HEADER_ROWS))


def _rows(sheet: Any, merged: dict[tuple[int, int], int]) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some programs state too few rows, and openpyxl would stop there.
    width, carried = 0, dict[int, tuple[int, str]]()
    for number, row in enumerate(sheet.iter_rows(), 1):
        width = max(width, len(row))
        cells = [_text(cell) for cell in row] + [""] * (width - len(row))
        for column, cell in enumerate(cells):
            if last := merged.get((number, column)):
                carried[column] = last, cell
            elif column in carried and number <= carried[column][0]:
                cells[column] = carried[column][1]
        yield Row(number, cells)


def _merged_down(sheet: Any) -> dict[tuple[int, int], int]:
    """The last row of each merged cell, by where it starts. Streaming openpyxl leaves them out."""
    merged = {}
    with sheet._get_source() as xml:
        parent = None
        for event, element in iterparse(xml, events=("start", "end")):
            if event == "start" and element.tag.endswith("}sheetData"):
                parent = element
            elif event == "end" and element.tag.endswith("}row") and parent is not None:
                parent.clear()
            elif event == "end" and element.tag.endswith("}mergeCell"):
                column, first, _, last = (n or 0 for n in range_boundaries(element.get("ref")))
                merged[first, column - 1] = last
    return merged


def _text(cell: Any) -> str:
    match value := cell.value:
        case None:
            return ""
        case str():
            return unescape(value).replace("\r\n", "\n").strip()
        case datetime() | date() | time():
            return value.isoformat()
        case int() | float() if abs(value) >= 10**_EXACT_DIGITS:
            return f"{value:.14E}"
        case int() | float() if not isinstance(value, bool) and value == int(value):
            padded = _ZERO_PADDED.fullmatch(cell.number_format or "")
            return str(int(value)).zfill(len(padded[0]) if padded else 0)
    return str(value)
