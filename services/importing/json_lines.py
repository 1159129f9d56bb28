"""Reads JSON Lines."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import orjson

from afterlog.services.importing.decoding import Text
from afterlog.services.importing.entries import BadLine, Entry, Piece, Place, Remarks
from afterlog.services.importing.formats import detect_format
from afterlog.services.importing.lines import BLANKS, Line, read_lines
from afterlog.services.importing.source import Source, peek
from afterlog.services.importing.unpacking import ZIP, unpacked
from afterlog.streams.errors import InvalidInputError

T = TypeVar("T")

_LONG_NUMBER = re.compile(r"[0-9]{19}")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_KINDS = {list: "an array", str: "a string", bool: "a boolean", type(None): "null"}


def read_values(
    text: Text, interpret: Callable[[Any, Place], Iterable[T]]
) -> Iterator[list[T | BadLine]]:
    def items(line: Line) -> Iterable[T | BadLine]:
        place, stripped = Place(line.number), line.text.strip(BLANKS)
        if line.problem or not stripped:
            return [place.bad(line.problem)] if line.problem else []
        try:
            value = parse_json(stripped)
        except ValueError as error:
            return [place.bad(str(error))]
        return interpret(value, place)

    return ([item for line in lines for item in items(line)] for lines in read_lines(text))


def read_json_lines(source: Source, encoding: str | None = None) -> Iterator[Piece]:
    """Each line's object as it stands, for files that hold something else than messages."""

    def entry(value: Any, place: Place) -> Piece:
        if not isinstance(value, dict):
            return [place.bad(not_an_object(value))]
        return [Entry(place, value, size=0, foreign=False)]

    chunks = unpacked(source, *peek(source.chunks(), len(ZIP)))
    text = Text(chunks, encoding, source.name, Remarks())
    if detect_format(text) == "json":
        raise InvalidInputError(
            f"{source.name} is one JSON document. Put each object on a line of its own, as "
            "jq -c '.[]' does for an array."
        )
    return read_values(text, entry)


def parse_json(text: str) -> Any:
    try:
        if _SURROGATE.search(text):  # orjson refuses a lone one.
            return json.loads(text)
        value = orjson.loads(text)
        # orjson would round a long number, such as a tracking number, to the nearest float.
        return json.loads(text) if _LONG_NUMBER.search(text) else value
    except json.JSONDecodeError as error:
        raise ValueError(f"not JSON: {error.msg} at character {error.pos + 1}") from None
    except (ValueError, RecursionError):
        raise ValueError("holds a number that is too long, or is nested too deep") from None


def not_an_object(value: object) -> str:
    return f"must be a JSON object, not {_KINDS.get(type(value), 'a number')}"
