"""Whether a document's value has the fields that a listing asks for."""

import operator
from typing import Any

from afterlog.streams.errors import InvalidInputError

_ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


def matches(value: Any, wanted: Any) -> bool:
    if isinstance(wanted, dict):
        if any(str(name).startswith("$") for name in wanted):
            return all(_holds(name, value, operand) for name, operand in wanted.items())
        return isinstance(value, dict) and all(matches(value.get(k), v) for k, v in wanted.items())
    if isinstance(wanted, list | tuple):
        alike = isinstance(value, list) and len(value) == len(wanted)
        return alike and all(map(matches, value, wanted))
    return bool(value == wanted)


def _holds(name: str, value: Any, operand: Any) -> bool:
    if name in ("$eq", "$ne"):
        return bool(value == operand) is (name == "$eq")
    if name not in _ORDERINGS:
        raise InvalidInputError(f"where: {name} is not one of $eq, $ne, {', '.join(_ORDERINGS)}")
    try:
        return bool(_ORDERINGS[name](float(value), float(operand)))
    except (TypeError, ValueError):
        # Such as two ISO dates. A field that is missing, or of another type, does not match.
        return (
            isinstance(value, str) and isinstance(operand, str) and _ORDERINGS[name](value, operand)
        )
