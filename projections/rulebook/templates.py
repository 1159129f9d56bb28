"""Fills `order:{order.id}` from JSON. A template only looks values up, and runs nothing."""

import re
from collections.abc import Sequence
from typing import Annotated

from pydantic import AfterValidator, JsonValue

from afterlog.projections.facts.values import value_text

_FIELD = re.compile(r"\{([^{}]+)\}")


def look_up(path: str, scopes: Sequence[JsonValue]) -> JsonValue:
    """The value at a dotted path in the first scope that has one. `.` is the first scope itself."""
    steps = [step for step in path.split(".") if step]
    return next((v for scope in scopes if (v := _walk(scope, steps)) not in (None, "")), None)


def fill(template: str, scopes: Sequence[JsonValue]) -> str | None:
    """None if a value is missing."""
    parts = _FIELD.split(template)
    values = [look_up(path, scopes) for path in parts[1::2]]
    if any(value is None for value in values):
        return None
    parts[1::2] = map(value_text, values)
    return "".join(parts)


def _walk(value: JsonValue, steps: list[str]) -> JsonValue:
    for step in steps:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            return None
    return value


def _check(template: str) -> str:
    if not template:
        raise ValueError("must not be empty")
    if set("{}") & set(_FIELD.sub("", template)):
        raise ValueError("has a stray brace; write a field as {order.id}")
    return template


Template = Annotated[str, AfterValidator(_check)]
