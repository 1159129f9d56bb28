"""Cuts inside what LangGraph's serializer has packed: MessagePack, in base64.

A receipt lists each cut with what took its place, and must hold no customer's words. So nothing is
packed again. A marker of the same length overwrites the bytes, which leaves the rest valid.
"""

import base64
from collections.abc import Callable, Iterator
from typing import Any

import ormsgpack

from afterlog.services.masking.spans import Span
from afterlog.services.views.msgpack import EXTENSION, unpacked

Path = tuple[str, ...]

_STRUCTURE = {"id", "type", "role", "name", "tool_call_id", "signature", "ts", "run_id", "parents"}
_STRUCTURE |= {"channel_versions", "versions_seen", "updated_channels"}


def packed_cuts(encoded: str, find: Callable[[str, Path], list[Span]]) -> list[Span]:
    """`find` gives the cuts of one string, by the keys that lead to it."""
    try:
        data = base64.b64decode(encoded, validate=True)
        strings = list(_strings(unpacked(data), ()))
    except ValueError:
        return []
    left = data
    for text, path in dict.fromkeys(strings):
        if cuts := find(text, path):
            whole = ormsgpack.packb(text)
            header = whole[: len(whole) - len(text.encode())]
            left = left.replace(whole, header + _overwritten(text, cuts))
    return list(_differences(encoded, base64.b64encode(left).decode())) if left != data else []


def _strings(value: Any, path: Path) -> Iterator[tuple[str, Path]]:
    if isinstance(value, str):
        yield value, path
    elif isinstance(value, list):
        yield from (found for item in value for found in _strings(item, path))
    elif isinstance(value, dict) and EXTENSION in value:
        match inner := value[EXTENSION]:
            case [str(), str(), fields, *_]:  # An object's module and class come first.
                inner = fields
        yield from _strings(inner, path)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from () if key in _STRUCTURE else _strings(item, (*path, str(key)))


def _overwritten(text: str, cuts: list[Span]) -> bytes:
    left, done = b"", 0
    for start, end, replacement in cuts:
        size, marker = len(text[start:end].encode()), replacement.encode()
        left += text[done:start].encode() + (
            marker.ljust(size) if len(marker) <= size else b"*" * size
        )
        done = end
    return left + text[done:].encode()


def _differences(before: str, after: str) -> Iterator[Span]:
    start = None
    for at in range(0, len(before) + 4, 4):
        differs = before[at : at + 4] != after[at : at + 4]
        if differs and start is None:
            start = at
        elif not differs and start is not None:
            yield Span(start, at, after[start:at])
            start = None
