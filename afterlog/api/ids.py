"""Ids that Afterlog makes, and the rules for the ids and texts that callers give."""

import hashlib
import os
import re
from collections.abc import Container
from datetime import UTC, datetime
from typing import Annotated, Any

import orjson
from pydantic import AfterValidator, StrictStr

from afterlog.errors import LimitExceededError

RESERVED_PREFIX = "al_"
MESSAGE_PREFIX = "al_m"
FACT_PREFIX = "al_f"
MAX_ID_BYTES = 256
_IMPLICIT_SESSION_PREFIX = "al_day_"

# Lone surrogates: halves of an emoji, as left where a text was cut by its UTF-16 length.
# UTF-8 cannot hold one, so in text it becomes U+FFFD. In an id it is refused, since two ids that
# differ only there would become one.
_ESCAPES = re.compile(
    r"\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})", re.IGNORECASE
)
_DEEPEST = 128
"""Past any limit on nesting. A value may hold itself."""


def well_formed_text(text: str) -> str:
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def well_formed(value: Any, ids: Container[str] = (), *, unless: str | None = None) -> Any:
    """A JSON value, which is not copied if it is well formed already.

    The top level's fields in `ids` are left alone, and so is a string that holds `unless`.
    """
    try:
        orjson.dumps(value)
    except orjson.JSONEncodeError as error:
        if "surrogate" in str(error):
            mended = _mended(value, unless, _DEEPEST)
            kept = {k: v for k, v in value.items() if k in ids} if isinstance(value, dict) else {}
            return mended | kept if kept else mended
    return value


def well_formed_json(source: str) -> str:
    """JSON as it is spelled, for a parser that refuses the escape of a lone surrogate."""
    return _ESCAPES.sub(lambda escape: r"\ufffd" if escape[1] else escape[0], source)


def _mended(value: Any, unless: str | None, levels: int) -> Any:
    if isinstance(value, str):
        return value if unless and unless in value else well_formed_text(value)
    if levels and isinstance(value, dict):
        return {_mended(k, unless, 0): _mended(v, unless, levels - 1) for k, v in value.items()}
    if levels and isinstance(value, list | tuple):
        return [_mended(each, unless, levels - 1) for each in value]
    return value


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
