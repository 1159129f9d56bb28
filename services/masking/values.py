"""Masks JSON values, and strings that may themselves be JSON.

Whatever holds no secret is returned as the same object, so that callers can tell, and nothing is
copied on the usual path.
"""

import json
import re
from typing import Any

import orjson

from afterlog.services.masking.fields import Field, classify
from afterlog.services.masking.prose import mask_prose, may_hold_secret
from afterlog.services.masking.spans import MASK

_DOCUMENT = re.compile(r"\s*+[\[{]")
# Field names that prose has no label for, and escapes that could hide any label.
_DOCUMENT_HINT = re.compile(r"\\|credential|cookie|pin|cv", re.I)
_NUMBER = re.compile(r"#?[\d -]+")
# Audio and files travel as bare base64, in which any short shape turns up by chance.
_BLOB = re.compile(r"[A-Za-z0-9+/]{512,}+={0,2}")
# Under {"password": {…}} these hold it, while "type" or "updated_at" describe it.
_HOLDERS = frozenset({"value", "old", "new", "current", "confirm", "text", "key"})
_MASKS = re.compile(r'(?<!\\)(?P<escape>\\*+)"\[masked\](?P=escape)"|\[masked\]')
_SMALLEST_CARD = 10**12
_LARGEST_CARD = 10**19


def mask_text(text: str) -> str:
    """The text without its secrets. If it is a JSON object or array, it stays one."""
    return mask_reply(text, "")


def mask_json(value: Any) -> Any:
    """A masked copy of any JSON value, or the value itself if it holds no secret."""
    return _mask(value, Field.PLAIN)


def fit(original: Any, masked: Any, limit: int) -> tuple[Any, int]:
    """The masked value and its size as JSON, with as many masks cut short as the limit needs."""
    size = len(orjson.dumps(masked))
    if size <= limit:
        return masked, size
    excess = size - limit

    def short(mask: re.Match[str]) -> str:
        nonlocal excess
        if excess <= 0:
            return mask[0]
        # A whole string may stand where a single digit did.
        shorter = "*" if mask["escape"] is None else "0"
        excess -= len(mask[0]) - 1
        return shorter

    def shorten(before: Any, after: Any) -> Any:
        nonlocal excess
        if after is before or excess <= 0:
            return after
        if isinstance(after, dict):
            return {key: shorten(before[key], item) for key, item in after.items()}
        if isinstance(after, list):
            return list(map(shorten, before, after))
        if isinstance(before, str) and after != MASK:
            return _MASKS.sub(short, after)
        shorter = "*" if isinstance(before, str) else 0
        excess -= len(orjson.dumps(after)) - len(orjson.dumps(shorter))
        return shorter

    masked = shorten(original, masked)
    return masked, len(orjson.dumps(masked))


def mask_reply(text: str, question: str | None) -> str:
    if _DOCUMENT.match(text):
        try:
            return _mask_document(text)
        except (ValueError, RecursionError):
            pass  # It only began like JSON, or was cut short.
    if len(text) >= 512 and _BLOB.fullmatch(text):
        return text
    return mask_prose(text, question)


def _mask_document(text: str) -> str:
    value = json.loads(text)
    if not (may_hold_secret(text) or _DOCUMENT_HINT.search(text)):
        return text
    masked = mask_json(value)
    if masked is value:
        return text
    written = json.dumps(masked, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    # A lone surrogate that arrived escaped has to leave escaped.
    return written.encode(errors="backslashreplace").decode()


def _mask(value: Any, field: Field) -> Any:
    if isinstance(value, str):
        return _mask_string(value, field)
    if isinstance(value, dict):
        return _mask_object(value, field)
    if isinstance(value, list | tuple):
        return changed_list(value, [_mask(item, field) for item in value])
    if isinstance(value, int) and not isinstance(value, bool):
        return _mask_integer(value, field)
    return value


def _mask_string(value: str, field: Field) -> str:
    if field is Field.SECRET:
        return value if value in ("", MASK) else MASK
    if field is Field.IDENTIFIER and _NUMBER.fullmatch(value):
        return value
    return mask_text(value)


def _mask_integer(value: int, field: Field) -> int | str:
    if field is Field.SECRET:
        return MASK
    if field is Field.PLAIN and _SMALLEST_CARD <= value < _LARGEST_CARD:
        masked = mask_prose(str(value))
        return value if masked.isdigit() else masked
    return value


def _mask_object(value: dict[Any, Any], field: Field) -> dict[Any, Any]:
    masked = {key: _mask(item, _field_of(key, value, field)) for key, item in value.items()}
    return value if all(masked[key] is item for key, item in value.items()) else masked


def _field_of(key: object, owner: dict[Any, Any], outer: Field) -> Field:
    if outer is Field.SECRET and key in _HOLDERS:
        return outer
    if key == "value":
        # Forms and headers are lists of {"name": "password", "value": …}.
        key = owner.get("name") or owner.get("key") or owner.get("field")
    return classify(key) if isinstance(key, str) else Field.PLAIN


def changed_list(original: Any, masked: list[Any]) -> Any:
    """The copy if any of its items differs, else the original."""
    return original if all(a is b for a, b in zip(original, masked, strict=True)) else masked
