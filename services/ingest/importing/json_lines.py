"""Tells the formats of text apart by their first lines, never by name, and reads JSON Lines."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import orjson

from afterlog.errors import InvalidInputError
from afterlog.services.ingest.importing.decoding import (
    ASIDES,
    BLANKS,
    MAX_LINE_CHARACTERS,
    UNDECODABLE,
    Line,
    Text,
    read_lines,
)
from afterlog.services.ingest.importing.entries import BadLine, Entry, Format, Piece, Place, Remarks
from afterlog.services.ingest.importing.unpacking import ZIP, Source, peek, unpacked

T = TypeVar("T")

_LINES_TO_JUDGE_BY = 20
_OPENS_AN_ARRAY = re.compile(r"\[\s*([{\[]|$|\]$)")
_LIST_OF_OBJECTS = re.compile(r'"([^"]{1,200})"\s*:\s*\[\s*\{')
_LONG_NUMBER = re.compile(r"[0-9]{19}")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_KINDS = {list: "an array", str: "a string", bool: "a boolean", type(None): "null"}


def detect_format(text: Text, holds_records: Callable[[str], bool] = lambda key: False) -> Format:
    """`holds_records` knows the keys of lists that are worth reading a part of."""
    opening = text.opening(_is_enough)
    lines = _lines(opening)
    if not lines:
        return "jsonl"
    first, objects = lines[0], sum(map(_is_whole_object, lines))
    if _OPENS_AN_ARRAY.match(first):
        is_one_of_many = first.endswith("]") and len(lines) > 1 and lines[1][0] in "[{"
        return "jsonl" if is_one_of_many else "json"
    if first.startswith("{"):
        if len(first) > MAX_LINE_CHARACTERS or first.endswith("["):
            return "json"
        is_alone = len(lines) == 1 and any(map(holds_records, _LIST_OF_OBJECTS.findall(first)))
        if is_alone and not _is_sound(first):  # As a line, it would be lost whole.
            return "json"
        is_spread = len(lines) > 1 and lines[1].startswith('"')
        return "json" if is_spread and not _is_whole_object(first) else "jsonl"
    return "jsonl" if objects * 2 >= len(lines) else "csv"


def _is_enough(opening: str) -> bool:
    if len(opening) > MAX_LINE_CHARACTERS + _LINES_TO_JUDGE_BY:
        return True
    finished = _lines(opening.rpartition("\n")[0])
    if finished and _is_whole_object(finished[0]):
        return len(finished) > 1 or _is_sound(finished[0])
    return len(finished) >= _LINES_TO_JUDGE_BY


def _lines(opening: str) -> list[str]:
    stripped = (line.strip(BLANKS) for line in opening.split("\n"))
    return [line for line in stripped if line and not line.startswith(ASIDES)][:_LINES_TO_JUDGE_BY]


def _is_whole_object(line: str) -> bool:
    return line.startswith("{") and line.endswith("}")


def _is_sound(line: str) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return UNDECODABLE not in line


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
