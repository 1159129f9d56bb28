"""Lengths of time, as people write them in a settings file."""

import re
from datetime import timedelta
from typing import Annotated

from pydantic import BeforeValidator

NEVER = "never"

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400, "y": 365 * 86_400}
_DURATION = re.compile(r"([0-9]{1,12}) ?([smhdwy])")
_LONGEST = 200 * _SECONDS["y"]


def duration_us(text: str) -> int:
    """0 for "never"."""
    if text == NEVER:
        return 0
    match = _DURATION.fullmatch(text)
    seconds = int(match[1]) * _SECONDS[match[2]] if match else 0
    if not 0 < seconds <= _LONGEST:
        raise ValueError('must be "never", or from 1s to 200y, as in 90m, 12h, 30d, 2w or 1y')
    return seconds * 1_000_000


def _check(value: object) -> str:
    text = f"{int(value.total_seconds())}s" if isinstance(value, timedelta) else str(value)
    duration_us(text)
    return text


Duration = Annotated[str, BeforeValidator(_check)]
