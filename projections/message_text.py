"""The searchable text of a message, and which parts of it are its speaker's own words.

Receipts point into this text by character, so a logged message's text must stay the same in every
release. The log therefore says which rendering each message has. A change here needs a new one.

1. Text, tool calls and their results, and the descriptions of attachments.
2. Also transcripts, custom calls, documents, and what a provider's own tools did and found.
"""

from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

import orjson

from afterlog.projections.message_shapes import Message, chat_form, is_unknown_item, speaker_of
from afterlog.streams.events.messages import RENDERING

_THOUGHTS = ("thinking", "redacted_thinking", "reasoning")
"""A model's reasoning was never said to anyone, so it promises and states nothing."""
_DESCRIPTIONS = ("description", "alt", "caption", "transcript", "filename")
_SPEECH = ("attachment", "text", "input_text", "output_text", "refusal")
_CALL_ENDINGS = ("tool_use", "tool_call", "tool_call_chunk", "mcp_call", "_approval_request")
_CONTENTS = (
    *("context", "text", "content", "source", "value", "action", "operation", "query", "queries"),
    *("arguments", "command", "commands", "code", "path", "diff", "revised_prompt", "output"),
    *("outputs", "result", "results", "snippet", "stdout", "stderr", "logs", "reason", "error"),
    *("error_code", "message"),
)
"""The fields of a block that hold words. The others hold ids, settings, and encoded data."""


class Segment(NamedTuple):
    """A run of a message's text. Its role is `tool` where the speaker only passes it on."""

    role: str
    start: int
    end: int


class _Line(NamedTuple):
    text: str
    is_own: bool = True


def text_of(message: Message, rendering: int = RENDERING) -> str:
    return "\n".join([line.text for line in _lines(message, rendering)])


def rendering_of(message: Message, text: str) -> int:
    """The first rendering that gives a stored message its text."""
    return next((n for n in range(1, RENDERING) if text_of(message, n) == text), RENDERING)


def segments_of(message: Message, rendering: int = RENDERING) -> list[Segment]:
    """What a tool's result or an attached letter says is no claim of whoever sent it."""
    speaker, segments, start = speaker_of(message), [], 0
    for role, lines in groupby(_lines(message, rendering), lambda x: x.is_own and speaker):
        end = start + sum(len(line.text) + 1 for line in lines) - 1
        segments.append(Segment(role or "tool", start, end))
        start = end + 1
    return segments


def _lines(message: Message, rendering: int) -> list[_Line]:
    given, message = message, chat_form(message, rendering)
    content = message.get("content")
    is_plain = isinstance(content, str) and not message.keys() & {"tool_calls", "function_call"}
    if is_plain and (content or rendering == 1):
        return [_Line(str(content))] if content else []
    calls = [call.get("function", call) for call in message.get("tool_calls") or ()]
    if message.get("function_call"):
        calls.append(message["function_call"])
    lines = [*_content([content, message.get("refusal")], rendering), *map(_call, calls)]
    if is_unknown_item(given):  # Its label alone would read as something that the agent said.
        lines = [line for line in lines if not line.is_own]
    return [line for line in lines if line.text]


def _content(content: object, rendering: int) -> Iterator[_Line]:
    if isinstance(content, str):
        yield _Line(content)
    elif isinstance(content, list):
        for part in content:
            yield from _content(part, rendering)
    elif isinstance(content, dict):
        yield from _part(content, rendering)


def _part(part: Message, rendering: int) -> Iterator[_Line]:
    kind = str(part.get("type", "attachment"))
    if kind in _THOUGHTS:
        return
    if isinstance(text := part.get("text", part.get("refusal")), str):
        yield _Line(text, kind in _SPEECH)
    elif kind == "tool_use":
        yield _call(part)
    elif kind == "tool_result":
        yield from (_Line(line.text, False) for line in _content(part.get("content"), rendering))
    elif rendering == 1 or kind == "compaction":  # A summary only repeats what has been logged.
        yield _Line(_attachment(kind, part))
    elif "audio" in kind and (transcripts := _described(part, ("transcript",))):
        yield from map(_Line, transcripts)
    else:
        yield from _block(kind, part)


def _block(kind: str, part: Message) -> Iterator[_Line]:
    """Anything else: an attachment, a provider's tool at work, or a kind that is yet to come."""
    label = _attachment(kind, part, ("title", *_DESCRIPTIONS))
    if kind.endswith(_CALL_ENDINGS):
        label = _call(part).text
        part = {key: value for key, value in part.items() if key != "arguments"}
    elif kind == "image_generation_call":  # Its result is the image.
        part = {key: value for key, value in part.items() if key != "result"}
    elif "type" not in part and label == "[attachment]" and not _holds_data(part):
        label, part = orjson.dumps(part).decode(), {}  # A tool's result that was given as JSON.
    words = [text for key in _CONTENTS for text in _words(key, part.get(key)) if text]
    if not (words and kind.endswith("tool_result")):
        yield _Line(label, is_own=not words and label == _attachment(kind, part))
    yield from (_Line(text, False) for text in words)


def _words(key: str, value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield "" if value.startswith("data:") else value
    elif isinstance(value, list):
        for each in value:
            yield from _words(key, each)
    elif isinstance(value, dict):
        if key not in ("source", "action", "operation", "error"):
            yield from (line.text for line in _part(value, 2))
        elif value.get("type") == "text":  # An Anthropic document's plain text.
            yield from _words(key, value.get("data", value.get("text")))
        else:
            yield from (text for name in _CONTENTS for text in _words(name, value.get(name)))


def _holds_data(part: Message) -> bool:
    """Google's and Bedrock's parts have no type, and are known by their one field."""
    media = {"inline_data", "inlineData", "image", "image_url", "video", "document", "base64"}
    return bool(part.keys() & (media | {"reasoningContent", "cachePoint"}))


def _attachment(kind: str, part: Message, keys: tuple[str, ...] = _DESCRIPTIONS) -> str:
    """What was said about an image or a file. Its address or data is kept, but is not text."""
    words = _described(part, keys)
    label = kind.removeprefix("input_").removesuffix("_url")
    return f"[{label}: {'; '.join(words)}]" if words else f"[{label}]"


def _described(part: Message, keys: tuple[str, ...]) -> list[str]:
    holders = [part, *(value for value in part.values() if isinstance(value, dict))]
    return [h[key] for h in holders for key in keys if isinstance(h.get(key), str)]


def _call(call: object) -> _Line:
    return _Line("{}({})".format(*call_parts(call)) if isinstance(call, dict) else "[call]")


def call_parts(call: dict[str, Any]) -> tuple[str, str]:
    """A tool's name, and its arguments as text."""
    return str(call.get("name", "call")), arguments_text(call)


def arguments_text(call: dict[str, Any], default: str = "") -> str:
    arguments = arguments_of(call, default)
    return arguments if isinstance(arguments, str) else orjson.dumps(arguments).decode()


def arguments_of(call: dict[str, Any], default: str = "") -> Any:
    """As given, under whichever name the call has for them."""
    return next((call[key] for key in ("arguments", "args", "input") if key in call), default)
