"""Entries with a value of its own in every field, whatever fields the rows have."""

import uuid
from dataclasses import fields
from types import UnionType
from typing import get_args, get_origin, get_type_hints

from afterlog.projections.rows import Entry, RecordRow

AWKWARD = "订单 'a' \"b\" \\ \n\t\x00 {x:String} %s 😀"


def new_subject():
    return uuid.uuid4().hex


def entry(subject, seq, offset, text=AWKWARD, **record):
    place = {"subject_hash": subject, "seq": seq, "offset": offset, "recorded_us": 2**53 + seq}
    rows = {
        name: [_filled(get_args(hint)[0], place | {"n": 0, "text": text})]
        for name, hint in get_type_hints(Entry).items()
        if name != "record"
    }
    ids = {"id": f"record-{seq}", "id_hashes": [f"{subject}-{seq}"], "erasure": ""}
    return Entry(_filled(RecordRow, place | ids | record), **rows)


def _filled(row, given):
    hints = get_type_hints(row)
    values = {each.name: _value(hints[each.name], n) for n, each in enumerate(fields(row), 1)}
    return row(**{name: given.get(name, value) for name, value in values.items()})


def _value(kind, n):
    if get_origin(kind) is list:
        return [_value(get_args(kind)[0], n)]
    if isinstance(kind, UnionType):
        return None if n % 2 else _value(get_args(kind)[0], n)
    return {str: f"{n} 值", int: n, float: n / 4, bool: n % 2 == 0}[kind]
