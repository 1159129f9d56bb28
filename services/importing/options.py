"""What a user can say about an input, where the input does not say it itself."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, timedelta, timezone, tzinfo
from typing import Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from afterlog.services.importing.names import FIELDS, folded
from afterlog.services.message_checks import ROLES
from afterlog.streams.errors import InvalidInputError

Format = Literal["jsonl", "json", "csv"]
DateOrder = Literal["dmy", "mdy", "ymd"]

_OFFSET = re.compile(r"(?:UTC|GMT)? ?([+-])(\d\d?)(?::?([0-5]\d))?", re.IGNORECASE)


class NeedsOptionError(ValueError):
    """A value could be read in several ways, or is missing. The text names the option to give."""


@dataclass(frozen=True)
class ImportOptions:
    format: Format | None = None
    encoding: str | None = None
    sheet: str | None = None
    columns: dict[str, str] = field(default_factory=dict)
    """For each of our fields, the input's name for it. An empty name leaves the field out."""
    keep: Sequence[str] = ()
    """Columns of a table that go into `metadata`."""
    roles: dict[str, str] = field(default_factory=dict)
    """By the input's word, folded. Under the empty word is the role of all other messages."""
    user: str | None = None
    subject: str | None = None
    timezone: tzinfo | None = None
    date_order: DateOrder | None = None

    def __post_init__(self) -> None:
        if self.user is not None and self.subject is not None:
            raise InvalidInputError("Give either --user or --subject.")


def parse_columns(given: Sequence[str]) -> dict[str, str]:
    columns = {}
    for pair in given:
        name, equals, column = pair.partition("=")
        if not equals or name not in FIELDS:
            raise InvalidInputError(
                f"--column {pair} must be FIELD=NAME, where FIELD is one of {', '.join(FIELDS)}."
            )
        columns[name] = column
    return columns


def parse_roles(given: Sequence[str]) -> dict[str, str]:
    roles = {}
    for pair in given:
        word, _, role = pair.rpartition("=")
        if role not in ROLES:
            raise InvalidInputError(
                f"--role {pair} must be WORD=ROLE or ROLE, where ROLE is one of {', '.join(ROLES)}."
            )
        roles[folded(word)] = role
    return roles


def parse_zone(name: str) -> tzinfo:
    if name.upper() in ("Z", "UTC", "GMT"):
        return UTC
    try:
        if offset := _OFFSET.fullmatch(name):
            size = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
            return timezone(-size if offset[1] == "-" else size)
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InvalidInputError(
            f"{name} is not a time zone such as Asia/Shanghai, UTC or +08:00."
        ) from None


def quoted(value: object) -> str:
    """Enough of a value to find it by."""
    text = str(value)
    return f'"{text[:40]}…"' if len(text) > 40 else f'"{text}"'
