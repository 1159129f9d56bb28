"""Reads JSON Lines: a message, a conversation or a memory on each line."""

import json
import re
from collections.abc import Iterator

import orjson

from afterlog.services.importing.decoding import Text
from afterlog.services.importing.entries import BadLine, Draft, Drafts, Place
from afterlog.services.importing.lines import BLANKS, Line, read_lines
from afterlog.services.importing.shapes import Shapes

_LONG_NUMBER = re.compile(r"[0-9]{19}")


def read_json_lines(text: Text, shapes: Shapes) -> Iterator[Drafts]:
    for lines in read_lines(text):
        yield [draft for line in lines for draft in _drafts(line, shapes)]


def drafts_in(text: str, place: Place, shapes: Shapes) -> Iterator[Draft | BadLine]:
    try:
        value = orjson.loads(text)
        if _LONG_NUMBER.search(text):  # orjson would round a tracking number to the nearest float.
            value = json.loads(text)
    except json.JSONDecodeError as error:
        yield place.bad(f"not JSON: {error.msg} at character {error.pos + 1}")
    except (ValueError, RecursionError):
        yield place.bad("holds a number that is too long, or is nested too deep")
    else:
        yield from shapes.drafts(value, place)


def _drafts(line: Line, shapes: Shapes) -> Iterator[Draft | BadLine]:
    if line.problem:
        yield BadLine(line=line.number, reason=line.problem)
    elif text := line.text.strip(BLANKS):
        yield from drafts_in(text, Place(line.number), shapes)
