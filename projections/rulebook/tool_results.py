"""Finds tools' results in messages, which are given in chat form."""

from collections.abc import Iterator
from typing import Any

import orjson
from pydantic import JsonValue

from afterlog.projections.exact_json import exact_json
from afterlog.projections.extraction.model import Dialogue
from afterlog.projections.message_text import text_of

_CALLS = "tool_calls"
_REMEMBERED_CALLS = 32


def remember_calls(message: dict[str, Any], dialogue: Dialogue) -> Dialogue:
    """A result often names only its call's id, so the dialogue keeps which tool that was."""
    calls = message.get("tool_calls") or ()
    named = [[str(call.get("id")), name] for call in calls if (name := _tool_of(call))]
    if not named:
        return dialogue
    return dialogue | {_CALLS: [*dialogue.get(_CALLS, ()), *named][-_REMEMBERED_CALLS:]}


def results(message: dict[str, Any], dialogue: Dialogue) -> Iterator[tuple[str, JsonValue]]:
    """Each result that is JSON, with its tool's name."""
    tools = dict(dialogue.get(_CALLS, ()))
    whole = [message] if message["role"] in ("tool", "function") else []
    for result in whole and (_parts(message, "tool_result") or whole):
        call_id = str(result.get("tool_call_id") or result.get("tool_use_id"))
        if (tool := tools.get(call_id) or result.get("name")) and not result.get("is_error"):
            try:
                yield tool, exact_json(text_of({"content": result.get("content")}))
            except orjson.JSONDecodeError:
                continue


def _parts(message: dict[str, Any], kind: str) -> list[dict[str, Any]]:
    content = message.get("content")
    if not isinstance(content, list):
        return []
    return [part for part in content if isinstance(part, dict) and part.get("type") == kind]


def _tool_of(call: dict[str, Any]) -> str | None:
    function = call.get("function")
    name = (function if isinstance(function, dict) else call).get("name")
    return name if isinstance(name, str) else None
