"""Conditions on a message's metadata, as in `{"channel": "email", "priority": {"gte": 2}}`."""

import operator
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import AfterValidator, JsonValue

from afterlog.services.limits import MAX_VALUE_BYTES, check_json

Condition = Callable[[Any], bool]

_ABSENT = object()


def compile_filter(spec: Any) -> Condition:
    """Raises ValueError for what it does not understand, so a slip never widens a search."""
    if not isinstance(spec, dict):
        raise ValueError("must be an object of conditions")
    conditions = [_condition(key, value) for key, value in spec.items()]
    return lambda metadata: all(condition(metadata) for condition in conditions)


def _condition(key: str, spec: Any) -> Condition:
    if key == "$not":
        negated = compile_filter(spec)
        return lambda metadata: not negated(metadata)
    if key in ("$and", "$or"):
        if not isinstance(spec, list) or not spec:
            raise ValueError(f"{key} takes a list of conditions")
        parts, combine = [compile_filter(part) for part in spec], all if key == "$and" else any
        return lambda metadata: combine(part(metadata) for part in parts)
    if key.startswith("$"):
        raise ValueError(f"has the unknown operator {key!r}; conditions join with $and, $or, $not")
    given = spec if isinstance(spec, dict) else {"eq": spec}
    if not given:
        raise ValueError(f"has no operator for {key!r}")
    tests = [(_operator(name, operand), operand) for name, operand in given.items()]
    return lambda metadata: all(test(_look_up(metadata, key), operand) for test, operand in tests)


def _operator(name: str, operand: Any) -> Callable[[Any, Any], bool]:
    if name.removeprefix("$") not in _OPERATORS:
        raise ValueError(f"has the unknown operator {name!r}; use one of {', '.join(_OPERATORS)}")
    test, types, expected = _OPERATORS[name.removeprefix("$")]
    if types and type(operand) not in types:
        raise ValueError(f"needs {expected} for {name}")
    return test


def _look_up(metadata: Any, path: str) -> Any:
    if not isinstance(metadata, dict):
        return _ABSENT
    if path in metadata or "." not in path:
        return metadata.get(path, _ABSENT)
    key, _, rest = path.partition(".")
    return _look_up(metadata.get(key), rest)


def _equal(value: Any, operand: Any) -> bool:
    return bool(value == operand) and isinstance(value, bool) == isinstance(operand, bool)


def _among(value: Any, operands: Any) -> bool:
    return any(_equal(value, operand) for operand in operands)


def _contains(value: Any, operand: Any) -> bool:
    if isinstance(value, str):
        return isinstance(operand, str) and operand in value
    return isinstance(value, list) and _among(operand, value)


def _ordered(compare: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    def test(value: Any, operand: Any) -> bool:
        alike = (str,) if isinstance(operand, str) else (int, float)
        return type(value) in alike and compare(value, operand)

    return test


_ORDERED = (int, float, str), "a number or a string"
_OPERATORS: dict[str, tuple[Callable[[Any, Any], bool], tuple[type, ...], str]] = {
    "eq": (_equal, (), ""),
    "ne": (lambda value, operand: not _equal(value, operand), (), ""),
    "gt": (_ordered(operator.gt), *_ORDERED),
    "gte": (_ordered(operator.ge), *_ORDERED),
    "lt": (_ordered(operator.lt), *_ORDERED),
    "lte": (_ordered(operator.le), *_ORDERED),
    "in": (_among, (list,), "a list"),
    "nin": (lambda value, operands: not _among(value, operands), (list,), "a list"),
    "contains": (_contains, (), ""),
    "exists": (lambda value, wanted: (value is not _ABSENT) == wanted, (bool,), "true or false"),
}


def _check(spec: dict[str, JsonValue]) -> dict[str, JsonValue]:
    check_json(spec, "the filter", MAX_VALUE_BYTES)
    compile_filter(spec)
    return spec


MetadataFilter = Annotated[dict[str, JsonValue], AfterValidator(_check)]
