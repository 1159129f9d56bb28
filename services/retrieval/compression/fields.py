"""Which fields of a tool's output matter. It goes by shape and by what is being talked about."""

import re
from collections.abc import Set
from enum import IntEnum
from typing import Any

from afterlog.projections.sessions.tools import id_type, snake_case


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
