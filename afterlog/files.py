"""Small files that people hand in, and CSV that is safe to open in a spreadsheet."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import orjson

from afterlog.errors import InvalidInputError

# Apostrophes that are there already get one more, so that taking one off gives the text back.
_FORMULA = r"'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])"
_NEEDS_GUARD = re.compile(_FORMULA)
_GUARDED = re.compile(f"'(?={_FORMULA})")
_AS_TEXT = re.compile(r'="(\d+)"')


def read_text(path: Path) -> str:
    """UTF-8, or UTF-16 as PowerShell's redirection writes it."""
    try:
        data = path.read_bytes()
        return data.decode(json.detect_encoding(data))
    except OSError as error:
        raise InvalidInputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InvalidInputError(f"{path} is not text in UTF-8. Save it as UTF-8.") from None


def read_json(path: Path) -> dict[str, Any]:
    try:
        document = orjson.loads(read_text(path))
    except orjson.JSONDecodeError as error:
        raise InvalidInputError(f"{path} is not JSON: {error}.") from None
    if not isinstance(document, dict):
        raise InvalidInputError(f"{path} must hold one JSON object.")
    return document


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
