"""Reads the small files that people hand in: rules, heads, exports."""

import codecs
from pathlib import Path
from typing import Any

import orjson

from afterlog.streams.errors import InvalidInputError


def read_text(path: Path) -> str:
    """UTF-8, or UTF-16 as PowerShell's redirection writes it."""
    try:
        data = path.read_bytes()
        wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return data.decode("utf-16" if wide else "utf-8-sig")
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
