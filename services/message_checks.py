"""What a message must look like to be logged."""

import re
from collections.abc import Callable
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

from afterlog.projections.message_shapes import chat_form
from afterlog.services.limits import MAX_MESSAGE_BYTES, check_json
from afterlog.streams.errors import InvalidInputError
from afterlog.streams.ids import MESSAGE_PREFIX, RESERVED_PREFIX, check_id
from afterlog.streams.surrogates import well_formed
from afterlog.streams.times import parse_time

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
