"""Tells the formats of text apart by their first lines. A file's name plays no part."""

import json
import re
from collections.abc import Callable

from afterlog.services.importing.decoding import UNDECODABLE, Text
from afterlog.services.importing.lines import ASIDES, BLANKS, MAX_LINE_CHARACTERS
from afterlog.services.importing.options import Format

_LINES_TO_JUDGE_BY = 20
_OPENS_AN_ARRAY = re.compile(r"\[\s*([{\[]|$|\]$)")
_LIST_OF_OBJECTS = re.compile(r'"([^"]{1,200})"\s*:\s*\[\s*\{')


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
