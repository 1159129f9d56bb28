"""Lone surrogates: halves of an emoji, as left where a text was cut by its UTF-16 length.

UTF-8 cannot hold one, so in text it becomes U+FFFD. In an id it is refused, since two ids that
differ only there would become one.
"""

import re
from collections.abc import Container
from typing import Any

import orjson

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
