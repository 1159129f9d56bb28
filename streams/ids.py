"""Ids that Afterlog makes, and the rules for ids that callers give."""

import hashlib
import os
from datetime import UTC, datetime
from typing import Annotated

from pydantic import AfterValidator, StrictStr

from afterlog.streams.errors import LimitExceededError
from afterlog.streams.surrogates import well_formed_text

RESERVED_PREFIX = "al_"
MESSAGE_PREFIX = "al_m"
FACT_PREFIX = "al_f"
MAX_ID_BYTES = 256

_IMPLICIT_SESSION_PREFIX = "al_day_"


def new_id(prefix: str = "") -> str:
    return prefix + os.urandom(12).hex()


def derived_id(prefix: str, *parts: str) -> str:
    """The same id for the same parts, on every machine and in every release."""
    digest = hashlib.blake2b(digest_size=12)
    for part in parts:
        data = part.encode()
        digest.update(len(data).to_bytes(4) + data)
    return prefix + digest.hexdigest()


def implicit_session(at: datetime) -> str:
    """The session of a message that names none: one for each UTC day."""
    return _IMPLICIT_SESSION_PREFIX + at.astimezone(UTC).date().isoformat()


def is_implicit_session(session: str) -> bool:
    return session.startswith(_IMPLICIT_SESSION_PREFIX)


def check_text(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise ValueError(
            f"holds a lone surrogate at character {error.start}, which is not valid Unicode"
        ) from None
    return text


def check_id(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError(f"must be a string, not {type(value).__name__}")
    if not value:
        raise ValueError("must not be empty")
    if len(value) > MAX_ID_BYTES or len(check_text(value).encode()) > MAX_ID_BYTES:
        raise LimitExceededError(f"is longer than the limit of {MAX_ID_BYTES} bytes for an id")
    return value


Id = Annotated[StrictStr, AfterValidator(check_id)]
Text = Annotated[StrictStr, AfterValidator(well_formed_text)]
ExactText = Annotated[StrictStr, AfterValidator(check_text)]
"""For what names something, and so must not be mended."""
