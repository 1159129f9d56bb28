"""Time as it is stored: whole microseconds since the epoch, with the UTC offset beside it."""

import time
from datetime import UTC, datetime, timedelta, timezone
from typing import Annotated

from pydantic import BeforeValidator

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_YEARS = range(1900, 2300)  # what ClickHouse's DateTime64 can hold


def to_micros(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


def from_micros(micros: int, utc_offset: int = 0) -> datetime:
    moment = _EPOCH + timedelta(microseconds=micros)
    return moment.astimezone(timezone(timedelta(seconds=utc_offset))) if utc_offset else moment


def utc_offset_of(moment: datetime) -> int:
    """In seconds."""
    return int((moment.utcoffset() or timedelta()).total_seconds())


def parse_time(value: object) -> datetime:
    """Takes an aware datetime or an ISO 8601 string. A time without a zone is never guessed at."""
    if isinstance(value, str):
        try:
            value = datetime.fromisoformat(value)
        except ValueError:
            raise ValueError("is not an ISO 8601 time such as 2026-04-02T00:30:00+08:00") from None
    if not isinstance(value, datetime):
        raise ValueError(f"must be a datetime or an ISO 8601 string, not {type(value).__name__}")
    if value.utcoffset() is None:
        raise ValueError("has no UTC offset; add one, as in 2026-04-02T00:30:00+08:00 or …Z")
    if value.year not in _YEARS:
        raise ValueError(f"must lie in the years {_YEARS[0]} to {_YEARS[-1]}")
    return value


Time = Annotated[datetime, BeforeValidator(parse_time)]


class Clock:
    """The wall clock, except that it never repeats a reading or steps back."""

    def __init__(self) -> None:
        self._last = 0

    def micros(self) -> int:
        self._last = max(self._last + 1, time.time_ns() // 1000)
        return self._last

    def now(self) -> datetime:
        return from_micros(self.micros())
