"""Masks JSON values, and strings that may themselves be JSON.

Whatever holds no secret is returned as the same object, so that callers can tell, and nothing is
copied on the usual path.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

import orjson

from afterlog.services.masking.cards import MASKED_CARD, Called
from afterlog.services.masking.fields import Field, field_of, holds_secret, is_opaque
from afterlog.services.masking.reasoning import changed_list, emptied, is_signed, words_in
from afterlog.services.masking.spans import MASK
from afterlog.services.masking.text import mask_prose, may_hold_secret
from afterlog.services.masking.words import without_strong

_DOCUMENT = re.compile(r"\s*+[\[{]")
# Field names that prose has no label for, and escapes that could hide any label.
_DOCUMENT_HINT = re.compile(r"\\|creden|cookie|pin|cv|authoriz|verific|passe|answer", re.I)
_SCALAR = re.compile(r'"(?:[^"\\]++|\\.)*+"|[^\s"\[\]{},:]++')
_NUMBER = re.compile(r"[#+]?[\d -]+")
# Audio and files travel as bare base64, in which any short shape turns up by chance.
_BLOB = re.compile(r"[A-Za-z0-9+/]{512,}+={0,2}")
_CALLED = {Field.CARD: Called.CARD, Field.IDENTIFIER: Called.IDENTIFIER}
_MASKS = re.compile(r'(?<!\\)(?P<escape>\\*+)"\[masked\](?P=escape)"|\[masked\]')
_CVV_NAMES = ("code", "card_code", "cardCode", "csc")
"""Beside a card's number and its expiry date. Beside the number alone, it may be an error's."""
_CVV = re.compile(r"\d{3,4}")
_SMALLEST_CARD = 10**11
_LARGEST_CARD = 10**19


def mask_text(text: str) -> str:
    """The text without its secrets. If it is a JSON object or array, it stays one."""
    return mask_reply(text, "")


def mask_json(value: Any) -> Any:
    """A masked copy of any JSON value, or the value itself if it holds no secret."""
    return _mask(value, Field.PLAIN, "")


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
        # Where reasoning was left out, the two do not line up.
        if isinstance(after, dict):
            given = before if isinstance(before, dict) else {}
            return {key: shorten(given.get(key, ""), item) for key, item in after.items()}
        if isinstance(after, list):
            is_alike = isinstance(before, list) and len(before) == len(after)
            return list(map(shorten, before if is_alike else [""] * len(after), after))
        if not isinstance(after, str):
            return after
        if isinstance(before, str) and after != MASK:
            return _MASKS.sub(short, after)
        shorter = "*" if isinstance(before, str) else 0
        excess -= len(orjson.dumps(after)) - len(orjson.dumps(shorter))
        return shorter

    masked = shorten(original, masked)
    return masked, len(orjson.dumps(masked))


def mask_reply(text: str, question: str | None, *, number: Called | None = None) -> str:
    if _DOCUMENT.match(text):
        try:
            return _mask_document(text)
        except (ValueError, RecursionError):
            pass  # It only began like JSON, or was cut short.
    if len(text) >= 512 and _BLOB.fullmatch(text):
        return text
    return mask_prose(text, question, number=number)


def _mask_document(text: str) -> str:
    """Only what is masked is written anew, so that spacing and the spelling of numbers stay."""
    value = json.loads(text, object_pairs_hook=_without_repeats)
    if not (may_hold_secret(text) or _DOCUMENT_HINT.search(text)):
        return text
    masked = mask_json(value)
    if masked is value:
        return text
    given, left = list(_scalars(value)), list(_scalars(masked))
    if len(given) != len(left):  # Reasoning was left out.
        return json.dumps(masked)
    pairs = zip(given, left, strict=True)

    def written(scalar: re.Match[str]) -> str:
        before, after = next(pairs)
        if after is before:
            return scalar[0]
        # A lone surrogate that arrived escaped has to leave escaped.
        return json.dumps(after, ensure_ascii=False).encode(errors="backslashreplace").decode()

    return _SCALAR.sub(written, text)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise ValueError("A name is repeated, and its first value would go unseen.")
    return fields


def _scalars(value: Any) -> Iterator[Any]:
    """Names and values, in the order in which they are written."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield name
            yield from _scalars(item)
    elif isinstance(value, list):
        for item in value:
            yield from _scalars(item)
    else:
        yield value


def _mask(value: Any, field: Field, name: str) -> Any:
    if isinstance(value, str):
        return _mask_string(value, field)
    if isinstance(value, dict):
        is_sealed = is_signed(value, name)
        return mask_signed(value, name) if is_sealed else _mask_object(value, field, name)
    if isinstance(value, list | tuple):
        return changed_list(value, [_mask(item, field, name) for item in value])
    if isinstance(value, int) and not isinstance(value, bool):
        return _mask_integer(value, field)
    return value


def mask_signed(block: dict[str, Any], name: object = "") -> dict[str, Any]:
    """Reasoning that holds a secret loses all its words. A signed summary becomes plain text."""
    words = list(words_in(block))
    masked = [mask_prose(text) for text in words]
    if masked == words and all(without_strong(text) == text for text in words):
        return block
    is_summary = block.get("type") == "compaction"
    return {"type": "text", "text": "\n".join(masked)} if is_summary else emptied(block, name)


def _mask_string(value: str, field: Field) -> str:
    if value in ("", MASK) or (field is Field.IDENTIFIER and _NUMBER.fullmatch(value)):
        return value
    if holds_secret(value, field) and not (field is not Field.SECRET and _DOCUMENT.match(value)):
        return MASK
    return mask_reply(value, "", number=_CALLED.get(field))


def _mask_integer(value: int, field: Field) -> int | str:
    if holds_secret(value, field):
        return MASK
    if _SMALLEST_CARD <= value < _LARGEST_CARD:
        masked = _mask_string(str(value), field)
        return value if masked.isdigit() else masked
    return value


def _mask_object(value: dict[Any, Any], outer: Field, name: str) -> dict[Any, Any]:
    fields = {key: field_of(key, value, outer, name) for key in value}
    masked = {
        key: item if is_opaque(key, item) else _mask(item, fields[key], str(key))
        for key, item in value.items()
    }
    changed = [item for key, item in masked.items() if item is not value[key]]
    if any(isinstance(item, str) and MASKED_CARD.fullmatch(item) for item in changed):
        expiry = [key for key, field in fields.items() if field is Field.EXPIRY]
        masked |= {key: _without_values(masked[key]) for key in expiry}
        if expiry:
            masked |= {key: MASK for key in _CVV_NAMES if _CVV.fullmatch(str(masked.get(key)))}
    return masked if changed else value


def _without_values(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_values(item) for key, item in value.items()}
    return MASK if value and type(value) in (str, int) else value
