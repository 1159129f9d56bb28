"""Shrinks JSON to the fields that matter. Each value keeps its label, inside the thing it is of.

order_id=A7, status=shipped, items=[(sku name) K1 lamp; K2 "desk fan"]
"""

import re
from collections.abc import Iterator, Set
from enum import IntEnum
from typing import Any

import orjson

from afterlog.projections.sessions.tool_calls import id_type, snake_case
from afterlog.services.views.lines import on_one_line

# Which fields of a tool's output matter. It goes by shape and by what is being talked about.


class Detail(IntEnum):
    """How much of a tool's output is kept. Each level holds all of the one before."""

    IDS = 0
    """The things that have an id, each with its codes and dates."""
    KEYS = 1
    """States and amounts too, values that were spoken of, and whose they all are."""
    MAIN = 2
    """Names, quantities and the like too, and fields that were spoken of."""
    ALL = 3
    """Every field that has a value, without JSON's punctuation."""
    RAW = 4


_WORD = re.compile(r"[a-z]{2,}|\d[\d.]+\d|\d\d|(?=([\u3400-\u9fff]{2}))")
_CODE = re.compile(r"(?=\S*\d)(?=\S*[A-Za-z])[\w#/.-]{4,64}|[A-Z]{3,8}", re.ASCII)
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_TIME = re.compile(r"(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d\S*")
_NAMING = frozenset({"id", "ids", "sku", "error"})
_TELLING = frozenset(
    {"status", "state", "success", "result", "amount", "balance", "price", "total", "currency"}
)
_TELLING_CHINESE = ("状态", "结果", "金额", "价")
_MAIN = frozenset(
    """amount balance cost date deadline due email eta fee kind message name phone price
    quantity qty reason refund title total type""".split()  # noqa: SIM905
)
_MAIN_CHINESE = ("名", "数量", "原因", "时间", "日期", "电话")
_STATES = ("status", "success", "状态")
_SHORT_VALUE = 40


def words_of(text: str) -> frozenset[str]:
    """Rough words, and pairs of Chinese characters, to see what a conversation touches on."""
    return frozenset((m[1] or m[0]).removesuffix("s") for m in _WORD.finditer(text.lower()))


def least_detail(path: tuple[str, ...], value: Any, focus: Set[str]) -> Detail:
    """The leanest level that keeps this value. `focus` holds the words of the conversation."""
    text = value if isinstance(value, str) else str(value)
    by_key, label = _by_key(path[-2:])
    if len(text) > _SHORT_VALUE and not _CODE.fullmatch(text):
        return Detail.MAIN if by_key < Detail.ALL or label & focus else Detail.ALL
    if by_key == Detail.IDS or (len(path) == 1 and path[0].lower().endswith(_STATES)):
        return Detail.IDS
    if isinstance(value, str) and not _TIME.fullmatch(text):
        if _DATE.fullmatch(text) or _CODE.fullmatch(text):
            return Detail.IDS
        if (words := words_of(text)) and words <= focus:
            return Detail.KEYS
    return min(by_key, Detail.MAIN) if label & focus else by_key


def is_an_id(key: str, value: Any) -> bool:
    coded = isinstance(value, str) and _CODE.fullmatch(value) and not value.isalpha()
    return bool(coded and not _TIME.fullmatch(value)) or _by_key((key,))[0] == Detail.IDS


def is_a_name(key: str, value: Any) -> bool:
    short = isinstance(value, str) and 0 < len(value) <= _SHORT_VALUE
    return short and key.lower().endswith(("name", "title", "名", "名称"))


def _by_key(path: tuple[str, ...]) -> tuple[Detail, frozenset[str]]:
    if not path:
        return Detail.IDS, frozenset()
    parts = [snake_case(key).split("_") for key in path]
    label = words_of(" ".join(parts[-1]))
    if id_type(path[-1]) or parts[-1][-1] in _NAMING or path[-1].endswith("号"):
        return Detail.IDS, label
    if parts[-1][-1] in _TELLING or path[-1].endswith(_TELLING_CHINESE):
        return Detail.KEYS, label
    named = {word.removesuffix("s") for part in parts for word in part}
    main = not _MAIN.isdisjoint(named) or any(word in path[-1] for word in _MAIN_CHINESE)
    return Detail.MAIN if main else Detail.ALL, label


Path = tuple[str, ...]

_MOST_ROWS = {Detail.IDS: 12, Detail.KEYS: 12, Detail.MAIN: 20, Detail.ALL: 100}
_LONGEST_TEXT = {Detail.IDS: 120, Detail.KEYS: 160, Detail.MAIN: 320, Detail.ALL: 2000}
_DEEPEST = 12
_PLAIN = re.compile(r"[^\s,;=\[\]{}()\"]+")


class _More(int):
    """Stands in a list for so many rows that were left out."""


def shrink(data: Any, detail: Detail, focus: Set[str]) -> str:
    """One line. If no field is worth this level of detail, it takes the next."""
    if isinstance(data, str):
        return on_one_line(_clipped(data, detail))
    for level in map(Detail, range(detail, Detail.RAW)):
        if (kept := _pruned(data, (), level, focus)) is not None:
            return on_one_line(_fields(kept) if isinstance(kept, dict) else _written(kept))
    return "{}" if isinstance(data, dict) else "[]"


def _pruned(data: Any, path: Path, detail: Detail, focus: Set[str], depth: int = 0) -> Any:
    """None if nothing of it is kept."""
    if data is None or data == "" or depth > _DEEPEST:
        return None
    if isinstance(data, dict) and _is_keyed_by_id(data):
        data = list(data.values())
    if isinstance(data, dict):
        fields = (
            (key, _pruned(value, (*path, key), detail, focus, depth + 1))
            for key, value in data.items()
        )
        kept = {key: value for key, value in fields if value is not None}
        return _if_identified(kept) if detail == Detail.IDS else _with_its_name(data, kept)
    if isinstance(data, list):
        return _pruned_list(data, path, detail, focus, depth)
    if least_detail(path, data, focus) > detail:
        return None
    return _clipped(data, detail) if isinstance(data, str) else data


def _if_identified(kept: dict[str, Any]) -> dict[str, Any] | None:
    holds_one = (isinstance(v, dict | list) or is_an_id(key, v) for key, v in kept.items())
    return kept if any(holds_one) else None


def _with_its_name(data: dict[str, Any], kept: dict[str, Any]) -> dict[str, Any] | None:
    """A value is of little use without knowing whose it is."""
    if not kept:
        return None
    names = {key: value for key, value in data.items() if is_a_name(key, value)}
    return {key: kept.get(key, names.get(key)) for key in data if key in kept or key in names}


def _pruned_list(data: list[Any], path: Path, detail: Detail, focus: Set[str], depth: int) -> Any:
    rows = _most_spoken_of(data, _MOST_ROWS[detail], focus)
    kept = [_pruned(row, path, detail, focus, depth + 1) for row in rows]
    if all(row is None for row in kept):
        return None
    if all(isinstance(row, dict) and not (row and _is_keyed_by_id(row)) for row in rows):
        kept = _with_whole_columns(rows, kept, detail)
    elif not any(isinstance(row, list | dict) for row in rows):
        kept = [_clipped(row, detail) if isinstance(row, str) else row for row in rows]
    kept = [row for row in kept if row is not None]
    return [*kept, _More(len(data) - len(kept))] if len(kept) < len(data) else kept


def _with_whole_columns(rows: list[Any], kept: list[Any], detail: Detail) -> list[Any]:
    """What is shown of one row is shown of all, or the others would seem to lack it."""
    columns = {key for row in kept if row for key in row}
    whole = []
    for row, some in zip(rows, kept, strict=True):
        plain = {
            key: _clipped(value, detail) if isinstance(value, str) else value
            for key, value in row.items()
            if key in columns and not isinstance(value, list | dict | None)
        }
        whole.append(plain | (some or {}) or None)
    return whole


def _most_spoken_of(rows: list[Any], most: int, focus: Set[str]) -> list[Any]:
    if len(rows) <= most:
        return rows
    heard = [len(words_of(orjson.dumps(row).decode()) & focus) for row in rows]
    best = sorted(range(len(rows)), key=lambda index: -heard[index])[:most]
    return [rows[index] for index in sorted(best)]


def _is_keyed_by_id(data: dict[str, Any]) -> bool:
    """Each key only repeats a field of its value."""
    return all(isinstance(row, dict) and key in row.values() for key, row in data.items())


def _clipped(text: str, detail: Detail) -> str:
    longest = _LONGEST_TEXT[detail]
    return text if len(text) <= longest else f"{text[:longest]}…"


def _written(data: Any) -> str:
    if isinstance(data, _More):
        return f"and {int(data)} more"
    if isinstance(data, dict):
        return f"{{{_fields(data)}}}"
    if isinstance(data, list):
        return _table(data) or f"[{', '.join(map(_written, data))}]"
    plain = isinstance(data, str) and _PLAIN.fullmatch(data)
    return str(data) if plain else orjson.dumps(data).decode()


def _fields(data: dict[str, Any]) -> str:
    return ", ".join(f"{key}={_written(value)}" for key, value in data.items())


def _table(data: list[Any]) -> str | None:
    """Rows share their labels. Rows that come in groups, as the legs of a trip do, are joined."""
    groups = [row if isinstance(row, list) else [row] for row in data if type(row) is not _More]
    members = [row for group in groups for row in group]
    if len(members) < 2 or not all(isinstance(row, dict) for row in members):
        return None
    flat = [[dict(_cells(row, "")) for row in group] for group in groups]
    rows = [row for group in flat for row in group]
    columns = list(dict.fromkeys(key for row in rows for key in row))
    same = [key for key in columns if all(row.get(key) == rows[0].get(key) for row in rows)]
    columns = sorted((key for key in columns if key not in same), key=lambda k: not is_an_id(k, 0))
    if not columns or sum(map(len, rows)) * 2 < len(rows) * (len(columns) + len(same)):
        return None
    lines = [" + ".join(" ".join(r.get(key, "-") for key in columns) for r in g) for g in flat]
    lines += [_written(row) for row in data if type(row) is _More]
    shared = f"each {', '.join(f'{key}={rows[0][key]}' for key in same)}; " if same else ""
    return f"[{shared}({' '.join(columns)}) {'; '.join(lines)}]"


def _cells(row: dict[str, Any], prefix: str) -> Iterator[tuple[str, str]]:
    for key, value in row.items():
        if isinstance(value, dict):
            yield from _cells(value, f"{prefix}{key}.")
        else:
            yield prefix + key.replace(" ", "_"), _written(value)
