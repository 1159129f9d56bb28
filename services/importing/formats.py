"""Tells a file of another format from JSON Lines with a few bad lines."""

import re
from collections.abc import Iterator
from itertools import chain

from afterlog.services.importing.lines import Line
from afterlog.streams.errors import InvalidInputError

_LINES_TO_JUDGE_BY = 20
_EXAMPLE = '{"user": "mei", "role": "user", "content": "Hello"}'
_OPENS_AN_ARRAY = re.compile(r"\[\s*(\{|$|\]$)")
_TABLE_ROW = re.compile("[^,;\t\0]*[,;\t][^\0]*")


def expect_json_lines(pieces: Iterator[list[Line]], name: str) -> Iterator[list[Line]]:
    """Reads just far enough to judge, and returns the pieces as they were before."""
    opening: list[Line] = []
    for lines in pieces:
        opening += lines
        if len(opening) >= _LINES_TO_JUDGE_BY or any(map(_opens_an_object, opening)):
            break
    if opening and (finding := _other_format(opening)):
        what, filter_ = finding
        cure = f"\nConvert it with: jq -c '{filter_}' FILE | afterlog import -" if filter_ else ""
        raise InvalidInputError(
            f"{name} {what}. Import reads JSON Lines: one message a line, such as\n{_EXAMPLE}{cure}"
        )
    return chain([opening], pieces)


def _other_format(opening: list[Line]) -> tuple[str, str | None] | None:
    """What it is, and the jq filter that makes JSON Lines of it."""
    first = opening[0].text
    has_objects = any(map(_opens_an_object, opening))
    if _OPENS_AN_ARRAY.match(first) and not (first.endswith("]") and has_objects):
        return "is a JSON array", ".[]"
    if first == "{" and not any(_is_whole_object(line) for line in opening):
        return "is JSON spread over several lines", "."
    if not has_objects and _is_table(opening):
        return "looks like CSV or another table", None
    return None


def _is_whole_object(line: Line) -> bool:
    return line.text.startswith('{"') and line.text.endswith("}")


def _opens_an_object(line: Line) -> bool:
    return line.text.startswith("{")


def _is_table(lines: list[Line]) -> bool:
    rows = [line for line in lines if _TABLE_ROW.fullmatch(line.text) and line.text[0] != "["]
    return len(rows) * 2 > len(lines)
