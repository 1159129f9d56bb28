"""Reads CSV and its kin. The separator is the one that makes a header of some early line."""

import csv
from collections.abc import Iterator
from contextlib import suppress

from afterlog.services.importing.decoding import Text
from afterlog.services.importing.entries import BadLine
from afterlog.services.importing.header import HEADER_ROWS, likeness
from afterlog.services.importing.lines import BLANKS, MAX_LINE_CHARACTERS, read_lines
from afterlog.services.importing.options import ImportOptions
from afterlog.services.importing.tables import Row

_SEPARATORS = ",;\t|"
_AROUND_A_CELL = BLANKS + "\n\0"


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
    opening = text.opening(
        lambda text: text.count("\n") > 2 * HEADER_ROWS or len(text) > MAX_LINE_CHARACTERS
    )
    lines = opening.removeprefix("\ufeff").split("\n")[: 2 * HEADER_ROWS]

    def merit(separator: str) -> tuple[int, int]:
        best = 0
        for line in lines:
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
                best = max(best, likeness(cells, options))
        return best, sum(separator in line for line in lines)

    return max(_SEPARATORS, key=merit)
