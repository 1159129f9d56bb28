"""Times, durations and the clock. A time is stored as microseconds, with its UTC offset."""

import logging
import re
import time
from datetime import UTC, datetime, timedelta, timezone
from typing import Annotated

from pydantic import BeforeValidator

from afterlog.api.arguments import Takes

logger = logging.getLogger("afterlog")

NEVER = "never"

DAY_US = 86_400_000_000
LIVE_US = 10_000_000
"""What is recorded within this long of when it happened was written as it happened."""

_NOTICEABLE_US = 5_000_000
_LONGEST_WAIT_US = DAY_US
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_YEARS = range(1900, 2300)  # what ClickHouse's DateTime64 can hold
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400, "y": 365 * 86_400}
_DURATION = re.compile(r"([0-9]{1,12}) ?([smhdwy])")
_LONGEST = 200 * _SECONDS["y"]

# `fromisoformat` would read 21.30 as three tenths of a second past 21:00.
_PART_OF_AN_HOUR_OR_MINUTE = re.compile(r"\d{4}-?\d\d-?\d\d\D\d\d(?::?\d\d)?[.,]\d")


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
        if _PART_OF_AN_HOUR_OR_MINUTE.match(value):
            raise ValueError("has a fraction before its seconds; use colons, as in T21:30:00")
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
When = Takes[datetime | str | None, Time | None]
"""An optional time: an aware datetime, or an ISO 8601 string with an offset."""


class Clock:
    """The wall clock, except that it never repeats a reading or steps back."""

    def __init__(self) -> None:
        self._last = 0
        self._is_waiting = False

    def micros(self) -> int:
        wall = time.time_ns() // 1000
        was_waiting, self._is_waiting = self._is_waiting, self._last - wall > _NOTICEABLE_US
        if self._is_waiting and not was_waiting:
            _warn_of_the_clock(self._last - wall, "Afterlog's stands still until it catches up.")
        self._last = max(self._last + 1, wall)
        return self._last

    def resume_from(self, micros: int) -> None:
        """Takes over an earlier process's last reading, so that what is written now is later."""
        ahead = micros - time.time_ns() // 1000
        if ahead > _LONGEST_WAIT_US:  # That reading may be the wrong one, and must not last.
            _warn_of_the_clock(ahead, "What is written now with no `at` will count as older.")
        else:
            self._last = max(self._last, micros)

    def now(self) -> datetime:
        return from_micros(self.micros())


def _warn_of_the_clock(micros: int, consequence: str) -> None:
    logger.warning(
        "This machine's clock is %s behind a time already recorded. Check it. %s",
        timedelta(seconds=round(micros / 1e6)),
        consequence,
    )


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
HowLong = Takes[timedelta | str | None, Duration | None]
