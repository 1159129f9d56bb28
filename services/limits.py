"""How large things may be, in serialised bytes."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import orjson

from afterlog.streams.errors import InvalidInputError, LimitExceededError

MAX_MESSAGE_BYTES = 512 * 1024
MAX_REQUEST_MESSAGES = 5000
MAX_REQUEST_BYTES = 8 * 1024 * 1024
MAX_VALUE_BYTES = 64 * 1024
MAX_DEPTH = 64

T = TypeVar("T")


def check_query(query: str) -> str:
    if len(query) > MAX_MESSAGE_BYTES or len(orjson.dumps(query)) > MAX_MESSAGE_BYTES:
        raise LimitExceededError(f"is over the limit of {MAX_MESSAGE_BYTES // 1024} KiB")
    return query


def check_json(value: object, name: str, limit: int) -> int:
    """Refuses whatever JSON would not give back unchanged. Returns the size."""
    _check_tree(value, name, MAX_DEPTH)
    try:
        size = len(orjson.dumps(value))
    except orjson.JSONEncodeError as error:
        cause = "holds a lone surrogate" if "surrogate" in str(error) else f"is not JSON: {error}"
        raise InvalidInputError(f"{name} {cause}") from None
    if size > limit:
        raise LimitExceededError(f"{name} is {size:,} bytes, over the limit of {limit // 1024} KiB")
    return size


def split(
    items: Iterable[T], size_of: Callable[[T], int], max_bytes: int, max_items: int
) -> Iterator[list[T]]:
    """Consecutive runs within both limits."""
    run: list[T] = []
    total = 0
    for item in items:
        size = size_of(item)
        if run and (total + size > max_bytes or len(run) == max_items):
            yield run
            run, total = [], 0
        run.append(item)
        total += size
    if run:
        yield run


def _check_tree(value: object, name: str, levels_left: int) -> None:
    if isinstance(value, dict | list | tuple):
        if not levels_left:
            raise LimitExceededError(f"{name} is nested deeper than {MAX_DEPTH} levels")
        for child in value.values() if isinstance(value, dict) else value:
            if type(child) is not str:
                _check_tree(child, name, levels_left - 1)
    elif isinstance(value, float) and not math.isfinite(value):
        raise InvalidInputError(f"{name} holds {value}, which JSON cannot")
