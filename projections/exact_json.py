"""Parses JSON without rounding a long number, such as a tracking number, to a float."""

import json
import re
from typing import Any

import orjson

from afterlog.streams.surrogates import well_formed_json

_LONG_NUMBER = re.compile("[0-9]{19}")
_WHAT_ORJSON_KEEPS = range(-(2**63), 2**64)


def exact_json(text: str) -> Any:
    """An integer that is too long to store as a number becomes its digits.

    Raises `orjson.JSONDecodeError`.
    """
    text = well_formed_json(text)
    value = orjson.loads(text)
    try:
        return json.loads(text, parse_int=_integer) if _LONG_NUMBER.search(text) else value
    except RecursionError:
        return value


def _integer(digits: str) -> int | str:
    return int(digits) if int(digits) in _WHAT_ORJSON_KEEPS else digits
