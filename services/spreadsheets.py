"""CSV that is safe to open in a spreadsheet, which would run a cell such as =HYPERLINK(…)."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

# Apostrophes that are there already get one more, so that taking one off gives the text back.
_FORMULA = r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])"
_NEEDS_GUARD = re.compile(_FORMULA)
_GUARDED = re.compile(f"'(?={_FORMULA})")
_AS_TEXT = re.compile(r'="(\d+)"')


def to_csv(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """With a byte order mark, without which Excel garbles all but ASCII."""
    out = io.StringIO()
    # Every cell is quoted, so that a spreadsheet that splits at semicolons finds no formula either.
    writer = csv.writer(out, quoting=csv.QUOTE_ALL)
    for row in (headings, *rows):
        writer.writerow(_guarded("" if cell is None else str(cell)) for cell in row)
    return "\ufeff" + out.getvalue()


def unguarded(cell: str) -> str:
    """Undoes our guard, and the ="007" with which other programs protect leading zeros."""
    if _GUARDED.match(cell):
        return cell[1:]
    return as_text[1] if (as_text := _AS_TEXT.fullmatch(cell)) else cell


def _guarded(cell: str) -> str:
    return f"'{cell}" if _NEEDS_GUARD.match(cell) else cell
