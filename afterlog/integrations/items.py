"""Turns the items of OpenAI's Responses API into messages to log, and back."""

from typing import Any

from afterlog.api.chat_formats import (
    ROLES,
    Message,
    call_parts,
    chat_form,
    check_message,
    segments_of,
    speaker_of,
    text_of,
)
from afterlog.api.ids import well_formed
from afterlog.errors import InvalidInputError

Item = dict[str, Any]

_OURS = ("id", "at", "session", "metadata", "receipt", "intent")
_SET_ASIDE = "item_fields"
_LONGEST_TEXT = 80_000
"""Within a message's limit, whatever the characters."""


def message_of(item: Item) -> Message:
    """Sets aside the fields that mean something to Afterlog.

    An item's id is one: the Agents SDK repeats ids, and adds again what it has popped, where
    Afterlog would drop both as duplicates.
    """
    item = well_formed(item)
    aside = {name: item[name] for name in _OURS if name in item}
    rest = {name: value for name, value in item.items() if name not in aside}
    return rest | {_SET_ASIDE: aside} if aside else rest


def can_be_logged(message: Message) -> bool:
    try:
        check_message(message, "message")
    except InvalidInputError:
        return False
    return True


def stand_ins(item: Item) -> list[Message]:
    """For an item that cannot be a message, such as one with a large image: all of its words."""
    chat, text, speaker = chat_form(item), text_of(item), speaker_of(item)
    role = chat["role"] if chat.get("role") in ROLES else "assistant"
    answers = {"tool_call_id": chat["tool_call_id"]} if "tool_call_id" in chat else {}
    messages: list[Message] = []
    for whose, start, end in segments_of(item):
        for place in range(start, end, _LONGEST_TEXT):
            piece = text[place : min(place + _LONGEST_TEXT, end)]
            if whose == "user":
                messages.append({"role": "user", "content": piece})
            elif whose == speaker or role == "tool":
                messages.append({"role": role, "content": piece} | answers)
            else:
                messages.append({"role": role, "content": [{"type": "text-plain", "text": piece}]})
    return messages or [{"role": role, "content": ""} | answers]


def items_of(message: Message) -> list[Item]:
    """One item, unless it came in another shape, by an import say, and calls several tools."""
    item = {name: value for name, value in message.items() if name not in (*_OURS, _SET_ASIDE)}
    chat = chat_form(item)
    if item.get("role") == "tool" or item.get("type") == "tool":
        result = {"call_id": chat.get("tool_call_id"), "output": text_of(chat)}
        return [{"type": "function_call_output", **result}]
    if item.get("tool_calls") or item.get("audio") or item.get("type") in ("human", "ai", "system"):
        words = text_of({"content": chat.get("content")})
        said = [{"role": chat["role"], "content": words}] if words else []
        return [*said, *map(_function_call, item.get("tool_calls") or ())]
    return [item | message.get(_SET_ASIDE, {})]


def _function_call(call: dict[str, Any]) -> Item:
    if isinstance(custom := call.get("custom"), dict):
        return {"type": "custom_tool_call", "call_id": call.get("id"), **custom}
    name, arguments = call_parts(call.get("function", call))
    return {
        "type": "function_call",
        "call_id": call.get("id"),
        "name": name,
        "arguments": arguments,
    }
