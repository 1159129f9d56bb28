"""Entries as JSON arrays of their rows' values, in the order of the fields.

Values that a reader has no field for are left out, so during an upgrade it can read rows that have
gained fields at their end.
"""

from collections.abc import Callable
from dataclasses import fields
from operator import attrgetter
from typing import Any, NamedTuple, get_args, get_type_hints

import orjson

from afterlog.projections.rows import Entry, RecordRow


class _Shape(NamedTuple):
    row: Any
    width: int
    values: Callable[[Any], tuple[Any, ...]]

    @classmethod
    def of(cls, row: Any) -> "_Shape":
        names = [field.name for field in fields(row)]
        return cls(row, len(names), attrgetter(*names))


_RECORD = _Shape.of(RecordRow)
_LISTS = {
    name: _Shape.of(get_args(hint)[0])
    for name, hint in get_type_hints(Entry).items()
    if name != "record"
}


def encode_entry(entry: Entry) -> bytes:
    lists = (list(map(shape.values, getattr(entry, name))) for name, shape in _LISTS.items())
    return orjson.dumps([_RECORD.values(entry.record), *lists])


def decode_entries(data: bytes) -> list[Entry]:
    """Takes a JSON list of encoded entries."""
    return [_entry(*parts) for parts in orjson.loads(data)]


def _entry(record: list[Any], *lists: list[list[Any]]) -> Entry:
    rows = {
        name: [shape.row(*values[: shape.width]) for values in some]
        for (name, shape), some in zip(_LISTS.items(), lists, strict=False)
    }
    return Entry(RecordRow(*record[: _RECORD.width]), **rows)
