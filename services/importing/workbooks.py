"""Reads the rows of an Excel workbook, each cell as text."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime, time
from itertools import islice
from typing import Any, BinaryIO
from zipfile import BadZipFile

from defusedxml.ElementTree import iterparse
from openpyxl import load_workbook
from openpyxl.utils import range_boundaries
from openpyxl.utils.escape import unescape

from afterlog.services.importing.entries import Remarks
from afterlog.services.importing.header import HEADER_ROWS, likeness
from afterlog.services.importing.options import ImportOptions, quoted
from afterlog.services.importing.tables import Row
from afterlog.streams.errors import InvalidInputError

_DAMAGE = BadZipFile, OSError, SyntaxError, LookupError, ValueError, TypeError, AttributeError
_EXACT_DIGITS = 15  # Excel has replaced any more with zeros.
_ZERO_PADDED = re.compile("0{2,}")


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
    return any(likeness(row.cells, options) for row in islice(filled, HEADER_ROWS))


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
