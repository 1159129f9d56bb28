"""Cursors. Each holds the sort key of the last item given, and never a customer's id or words."""

import re
from typing import Any

from afterlog.services.problems import bad_cursor

_PARTS = {int: re.compile("-?[0-9]{1,18}"), str: re.compile("[0-9a-z_]{0,64}")}


def cursor_at(*key: int | str) -> str:
    return ".".join(["c1", *map(str, key)])


def read_cursor(cursor: str | None, *start: int | str) -> tuple[Any, ...]:
    """Gives `start` if there is no cursor, and otherwise values of the same types."""
    if cursor is None:
        return start
    version, *parts = cursor.split(".")
    typed = list(zip(map(type, start), parts, strict=False))
    fits = len(parts) == len(start) and all(_PARTS[kind].fullmatch(part) for kind, part in typed)
    if version != "c1" or not fits:
        raise bad_cursor()
    return tuple(kind(part) for kind, part in typed)
