"""Opens and closes what LangGraph's serializer has packed in a document: MessagePack, in base64."""

import base64
from contextlib import suppress
from typing import Any

import ormsgpack

FORMAT = "msgpack"
"""It stands in a list, before the bytes."""
PACKED, EXTENSION = "\0msgpack", "\0extension"
"""The keys under which an opened value has what was packed, and an extension type's content."""


def is_packed(text: str) -> bool:
    """Whether a document's JSON holds bytes, in which no search of its text can find a value."""
    return f'["{FORMAT}","' in text


def opened(value: Any) -> Any:
    """With what LangGraph's serializer has packed as plain data."""
    match value:
        case [form, str(data)] if form == FORMAT:
            with suppress(ValueError):
                return {PACKED: unpacked(base64.b64decode(data, validate=True))}
        case list():
            return list(map(opened, value))
        case dict():
            return {key: opened(item) for key, item in value.items()}
    return value


def unpacked(data: bytes) -> Any:
    def extension(code: int, inner: bytes) -> dict[str, Any]:
        return {"type": code, EXTENSION: unpacked(inner)}

    return ormsgpack.unpackb(data, ext_hook=extension, option=ormsgpack.OPT_NON_STR_KEYS)


def closed(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(closed, value))
    if not isinstance(value, dict):
        return value
    if PACKED in value:
        return [FORMAT, base64.b64encode(_packed(value[PACKED])).decode()]
    if EXTENSION in value:
        return ormsgpack.Ext(value["type"], _packed(value[EXTENSION]))
    return {key: closed(item) for key, item in value.items()}


def _packed(value: Any) -> bytes:
    return ormsgpack.packb(closed(value), option=ormsgpack.OPT_NON_STR_KEYS)
