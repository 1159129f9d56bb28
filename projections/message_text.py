"""The searchable text of a message.

Receipts point into this text by character, so for any message that can be logged today it must
stay the same in every release.
"""

from collections.abc import Iterator
from typing import Any

import orjson

from afterlog.projections.message_shapes import chat_form

_THOUGHTS = ("thinking", "redacted_thinking", "reasoning")
"""A model's reasoning was never said to anyone, so it promises and states nothing."""
_DESCRIPTIONS = ("description", "alt", "caption", "transcript", "filename")


def text_of(message: dict[str, Any]) -> str:
    message = chat_form(message)
    content = message.get("content")
    if isinstance(content, str) and len(message.keys() & {"tool_calls", "function_call"}) == 0:
        return content
    calls = [call.get("function", call) for call in message.get("tool_calls") or ()]
    if message.get("function_call"):
        calls.append(message["function_call"])
    lines = [*_content(content), *_content(message.get("refusal")), *map(_call, calls)]
    return "\n".join(line for line in lines if line)


def _content(content: object) -> Iterator[str]:
    if isinstance(content, str):
        yield content
    elif isinstance(content, list):
        for part in content:
            yield from _content(part)
    elif isinstance(content, dict):
        yield from _part(content)


def _part(part: dict[str, Any]) -> Iterator[str]:
    kind = str(part.get("type", "attachment"))
    if kind in _THOUGHTS:
        return
    if isinstance(text := part.get("text", part.get("refusal")), str):
        yield text
    elif kind == "tool_use":
        yield _call(part)
    elif kind == "tool_result":
        yield from _content(part.get("content"))
    else:
        yield _attachment(kind, part)


def _attachment(kind: str, part: dict[str, Any]) -> str:
    """What was said about an image or a file. Its address or data is kept, but is not text."""
    holders = [part, *(value for value in part.values() if isinstance(value, dict))]
    words = [h[key] for h in holders for key in _DESCRIPTIONS if isinstance(h.get(key), str)]
    label = kind.removeprefix("input_").removesuffix("_url")
    return f"[{label}: {'; '.join(words)}]" if words else f"[{label}]"


def _call(call: object) -> str:
    if not isinstance(call, dict):
        return "[call]"
    return "{}({})".format(*call_parts(call))


def call_parts(call: dict[str, Any]) -> tuple[str, str]:
    """A tool's name, and its arguments as text."""
    return str(call.get("name", "call")), arguments_text(call)


def arguments_text(call: dict[str, Any], default: str = "") -> str:
    arguments = arguments_of(call, default)
    return arguments if isinstance(arguments, str) else orjson.dumps(arguments).decode()


def arguments_of(call: dict[str, Any], default: str = "") -> Any:
    """As given, under whichever name the call has for them."""
    return next((call[key] for key in ("arguments", "args", "input") if key in call), default)
