"""Reads JSON Lines: one message a line."""

import json
import re
from collections.abc import Iterator
from typing import Any

import orjson

from afterlog.services.importing.entries import BadLine, Entry, Piece
from afterlog.services.importing.formats import expect_json_lines
from afterlog.services.importing.lines import Line, read_lines
from afterlog.services.importing.source import Source
from afterlog.services.limits import MAX_DEPTH

_KINDS = {list: "an array", str: "a string", bool: "a boolean", type(None): "null"}
_LONG_NUMBER = re.compile(r"[0-9]{19}")
_WHOLE_NUMBERS = range(-(2**63), 2**64)


def read_json_lines(source: Source, encoding: str | None = None) -> Iterator[Piece]:
    """A file of another format is refused at once, before anything is done with the result."""
    pieces = expect_json_lines(read_lines(source, encoding), source.name)
    return ([_entry(line) for line in lines] for lines in pieces)


def _entry(line: Line) -> Entry | BadLine:
    if line.problem:
        return BadLine(line=line.number, reason=line.problem)
    try:
        message = _parse(line.text)
        return Entry(line.number, message, len(orjson.dumps(message)))
    except orjson.JSONDecodeError as error:
        reason = f"not JSON: {error.msg} at character {error.pos + 1}"
    except (orjson.JSONEncodeError, RecursionError):
        reason = f"nested deeper than {MAX_DEPTH} levels"
    except ValueError as error:
        reason = str(error)
    return BadLine(line=line.number, reason=reason)


def _parse(text: str) -> dict[str, Any]:
    value = orjson.loads(text)
    if not isinstance(value, dict):
        raise ValueError(f"must be a JSON object, not {_KINDS.get(type(value), 'a number')}")
    if _LONG_NUMBER.search(text):
        json.loads(text, parse_int=_refuse_rounding)
    return value


def _refuse_rounding(digits: str) -> None:
    """orjson would turn a longer number, such as a tracking number, into the nearest float."""
    if int(digits) not in _WHOLE_NUMBERS:
        raise ValueError("holds a whole number of more than 64 bits; put it in quotes")
