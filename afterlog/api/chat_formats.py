"""The shapes of message that are accepted: their checks, their chat form and their text.

The log keeps a message as it was given: an OpenAI chat message or Responses item, an Anthropic
message, or a LangChain one. Whatever asks who spoke, or which tool was called, asks here.
"""

import re
from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import groupby
from typing import Any, NamedTuple, TypeVar

import orjson

from afterlog.api.ids import MESSAGE_PREFIX, RESERVED_PREFIX, check_id, well_formed
from afterlog.api.times import parse_time
from afterlog.api.validation import MAX_MESSAGE_BYTES, check_json
from afterlog.errors import InvalidInputError

Message = dict[str, Any]

RENDERING = 2
"""How the text of a message that is logged today is made. See `text_of`."""

_LANGCHAIN_ROLES = {
    "human": "user",
    "ai": "assistant",
    "system": "system",
    "tool": "tool",
    "function": "function",
}
_CALLS = ("function_call", "custom_tool_call")
_CALL_BLOCKS = ("tool_use", "tool_call")
_RESULT_ENDINGS = ("_output", "_response")
_ACTION_ENDINGS = ("_call", "_request", "_tools", "program")
"""Of what a provider's own tools do: `web_search_call`, `mcp_approval_request` and the like."""
_WORDLESS = ("reasoning", "compaction", "item_reference")
_OF_ANY_MESSAGE = {"type", "content", "id", "at", "name", "session", "metadata"}
_OF_A_PLAIN_MESSAGE = {"role", "content", "id", "at", "name", "session"}


def plain_words(message: Message) -> str:
    """Those of a message that has a speaker, words and nothing more, as most have. Else empty."""
    content = message.get("content")
    is_plain = "role" in message and message.keys() <= _OF_A_PLAIN_MESSAGE
    return content if is_plain and isinstance(content, str) else ""


def chat_form(message: Message, rendering: int = RENDERING) -> Message:
    """The message itself if it is in that form already. One of no known shape has no role."""
    if plain_words(message):
        return message
    message = _with_role(message)
    if "role" not in message:
        kind = message.get("type")
        return _from_item(kind, message, rendering) if isinstance(kind, str) else message
    if isinstance(message.get("content"), list):
        message = _from_blocks(message)
    return _with_the_rest(message) if rendering > 1 else message


def speaker_of(message: Message) -> str:
    """Whose own words it holds. A user may add some to Anthropic's turn of tool results."""
    return str(_with_role(message).get("role") or chat_form(message).get("role"))


def is_unknown_item(message: Message) -> bool:
    """Such as `compaction_trigger`. It reads as an assistant's turn, but may be anyone's."""
    message = _with_role(message)
    kind = message.get("type")
    if "role" in message or not isinstance(kind, str):
        return False
    return kind not in _WORDLESS and not kind.endswith(_RESULT_ENDINGS + _ACTION_ENDINGS)


def _with_role(message: Message) -> Message:
    """LangChain calls a role a type, and its `message_to_dict` puts all else under `data`."""
    kind = message.get("type")
    if "role" in message or not isinstance(kind, str):
        return message
    if isinstance(data := message.get("data"), dict):
        return _with_role({"type": kind} | data)
    role = _LANGCHAIN_ROLES.get(kind.removesuffix("MessageChunk").lower())
    return message | {"role": role} if role else message


def _from_blocks(message: Message) -> Message:
    """Anthropic puts calls among an assistant's content, and results among a user's."""
    blocks = message["content"]
    if message["role"] == "user" and (results := _of_type(blocks, "tool_result")):
        answers = {"tool_call_id": results[0].get("tool_use_id")} if len(results) == 1 else {}
        return message | {"role": "tool"} | answers
    if message["role"] == "assistant" and (calls := _of_type(blocks, *_CALL_BLOCKS)):
        rest = [block for block in blocks if not _of_type([block], *_CALL_BLOCKS)]
        return message | {"content": rest or None, "tool_calls": message.get("tool_calls") or calls}
    return message


def _with_the_rest(message: Message) -> Message:
    """Brings in what is said or called outside `content` and `function`."""
    if message.keys() <= _OF_A_PLAIN_MESSAGE:
        return message
    extras = message.get("additional_kwargs")  # Where LangChain puts a provider's own fields.
    given = (extras if isinstance(extras, dict) else {}) | {k: v for k, v in message.items() if v}
    found = {name: given[name] for name in ("refusal", "function_call") if given.get(name)}
    if message.get("tool_calls"):
        found.pop("function_call", None)
    if isinstance(calls := message.get("tool_calls"), list):
        found["tool_calls"] = list(map(_as_function, calls))
    content, audio, invalid = map(given.get, ("content", "audio", "invalid_tool_calls"))
    transcript = audio.get("transcript") if isinstance(audio, dict) else None
    more: list[Any] = [transcript] if isinstance(transcript, str) and transcript != content else []
    if isinstance(invalid, list):
        more += [c | {"type": "invalid_tool_call"} for c in invalid if isinstance(c, dict)]
    if more and isinstance(content, str | list | None):
        found["content"] = [*([content] if isinstance(content, str) else content or ()), *more]
    elif "content" not in message and str(message.get("type")).endswith("_tools"):
        found["content"] = ""  # Responses' `additional_tools` has a role, and says nothing.
    return message | found


def _as_function(call: Any) -> Any:
    custom = call.get("custom") if isinstance(call, dict) else None
    return call | {"function": custom} if isinstance(custom, dict) else call


def _from_item(kind: str, item: Message, rendering: int) -> Message:
    """A Responses item that is not a message."""
    if kind in _CALLS:
        arguments = item.get("arguments", item.get("input", ""))
        call = {"id": item.get("call_id"), "name": item.get("name"), "arguments": arguments}
        return {"role": "assistant", "content": None, "tool_calls": [call]}
    block = item if rendering > 1 else {"type": kind}
    if kind.endswith(_RESULT_ENDINGS):
        output = item.get("output")
        content = output if isinstance(output, str | list) else [output or block]
        return {"role": "tool", "content": content, "tool_call_id": item.get("call_id")}
    if kind in _WORDLESS:
        return {"role": "assistant", "content": ""}
    if kind.endswith(_ACTION_ENDINGS):
        return {"role": "assistant", "content": [block]}
    # Bare words are a message that lacks its role. Kept as an item, they would be nobody's.
    lacks_role = isinstance(item.get("content"), str) and item.keys() <= _OF_ANY_MESSAGE
    if lacks_role or kind in ("", "message"):
        return item
    return {"role": "assistant", "content": [item] if rendering > 1 else ""}


def _of_type(blocks: list[Any], *kinds: str) -> list[Message]:
    return [block for block in blocks if isinstance(block, dict) and block.get("type") in kinds]


# The searchable text of a message, and which parts of it are its speaker's own words.
# Receipts point into this text by character, so a logged message's text must stay the same in every
# release. The log therefore says which rendering each message has. A change here needs a new one.
# 1. Text, tool calls and their results, and the descriptions of attachments. 2. Also transcripts,
# custom calls, documents, and what a provider's own tools did and found.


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
    return plain_words(message) or "\n".join([line.text for line in _lines(message, rendering)])


def rendering_of(message: Message, text: str) -> int:
    """The first rendering that gives a stored message its text."""
    return next((n for n in range(1, RENDERING) if text_of(message, n) == text), RENDERING)


def segments_of(message: Message, rendering: int = RENDERING) -> list[Segment]:
    """What a tool's result or an attached letter says is no claim of whoever sent it."""
    speaker, segments, start = speaker_of(message), [], 0
    if words := plain_words(message):
        return [Segment(speaker, 0, len(words))]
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


STAFF_NOTE = "note"
"""The role of what staff write to each other. It is logged apart from the conversation."""
ROLES = ("user", "assistant", "system", "developer", "tool", "function", STAFF_NOTE)
IDS = ("id", "session", "user", "subject")
"""The fields that say which message it is, and whose."""

_MADE_ID = re.compile(f"{MESSAGE_PREFIX}[0-9a-f]{{24}}")
_INSTEAD_OF_CONTENT = ("tool_calls", "function_call", "refusal", "audio")
_PLACEHOLDER_ID = "__fake_id__"
"""OpenAI's Agents SDK gives it to every item that comes from a chat model."""

T = TypeVar("T")


class Checked(NamedTuple):
    message: dict[str, Any]
    """As given, but well formed, and less an id that Afterlog made for it."""
    id: str | None
    at: datetime | None
    session: str | None
    size: int


def check_message(message: object, name: str) -> Checked:
    """`name` is how errors refer to the message."""
    if not isinstance(message, dict):
        raise InvalidInputError(f"{name} must be an object, not {type(message).__name__}")
    message = well_formed(message, IDS)
    size = check_json(message, name, MAX_MESSAGE_BYTES)
    chat = chat_form(message)
    _check_body(chat, name)
    _optional(chat, "name", _check_name, name)
    _optional(message, "intent", check_id, name)
    message_id = _optional(message, "id", check_message_id, name)
    if message_id == _PLACEHOLDER_ID:
        message_id = None
    at = _optional(message, "at", parse_time, name)
    session = _optional(message, "session", check_id, name)
    if message_id and message_id.startswith(RESERVED_PREFIX):
        message = {key: value for key, value in message.items() if key != "id"}
    return Checked(message, message_id, at, session, size)


def _check_body(message: dict[str, Any], name: str) -> None:
    if message.get("role") not in ROLES:
        raise InvalidInputError(f"{name}.role must be one of {', '.join(ROLES)}")
    content = message.get("content")
    if "content" not in message and not any(message.get(key) for key in _INSTEAD_OF_CONTENT):
        raise InvalidInputError(f"{name}.content is required, unless there are tool_calls")
    if not isinstance(content, str | list | None):
        raise InvalidInputError(
            f"{name}.content must be a string or a list of parts, not {type(content).__name__}"
        )
    calls = message.get("tool_calls")
    if calls is not None and not (
        isinstance(calls, list) and all(isinstance(call, dict) for call in calls)
    ):
        raise InvalidInputError(f"{name}.tool_calls must be a list of objects")
    if not isinstance(message.get("metadata"), dict | None):
        raise InvalidInputError(f"{name}.metadata must be an object")


def _optional(message: dict[str, Any], key: str, check: Callable[[Any], T], name: str) -> T | None:
    value = message.get(key)
    try:
        return None if value is None else check(value)
    except ValueError as error:
        kind = type(error) if isinstance(error, InvalidInputError) else InvalidInputError
        raise kind(f"{name}.{key} {error}") from None


def _check_name(value: object) -> str:
    return "" if value == "" else check_id(value)


def check_message_id(value: object) -> str:
    message_id = check_id(value)
    if message_id.startswith(RESERVED_PREFIX) and not _MADE_ID.fullmatch(message_id):
        raise ValueError(f"must not start with {RESERVED_PREFIX}, which is for Afterlog's own ids")
    return message_id
