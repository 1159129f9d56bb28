"""The assistant's message in a completion, or in a stream's chunks."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from afterlog.projections.message_shapes import Message

_SAID = ("content", "refusal", "tool_calls", "function_call")


def plain(value: Any) -> Any:
    """Clients give pydantic models, dicts or plain objects."""
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", by_alias=True, exclude_unset=True, warnings=False)
    if isinstance(value, Mapping):
        return {name: plain(child) for name, child in value.items()}
    if isinstance(value, list | tuple):
        return [plain(child) for child in value]
    return (
        plain(vars(value)) if hasattr(value, "__dict__") and not isinstance(value, str) else value
    )


def reply_in(completion: object) -> list[Message]:
    """Of several choices, the first."""
    choices = _field(completion, "choices") or []
    return [_reply(plain(_field(choice, "message"))) for choice in choices[:1]]


class StreamedReply:
    def __init__(self) -> None:
        self._texts: dict[str, list[str]] = defaultdict(list)
        self._calls: dict[object, Message] = {}

    def add(self, chunk: object) -> None:
        for choice in _field(chunk, "choices") or ():
            delta = None if _field(choice, "index") else _field(choice, "delta")
            for name in ("content", "refusal"):
                if text := _field(delta, name):
                    self._texts[name].append(text)
            for piece in _field(delta, "tool_calls") or ():
                self._add_to_call(plain(piece))

    def messages(self) -> list[Message]:
        """All that has come so far, or nothing."""
        said = {name: "".join(pieces) for name, pieces in self._texts.items()}
        calls = list(self._calls.values())
        return [_reply({**said, "tool_calls": calls})] if said or calls else []

    def _add_to_call(self, piece: Message) -> None:
        blank = {"id": None, "type": "function", "function": {"name": "", "arguments": ""}}
        index = piece.get("index")  # Some providers leave it out, and send each call whole.
        call = self._calls.setdefault(piece.get("id") if index is None else index, blank)
        call["id"] = piece.get("id") or call["id"]
        given, function = piece.get("function") or {}, call["function"]
        function["name"] = given.get("name") or function["name"]
        function["arguments"] += given.get("arguments") or ""


def _reply(message: Message) -> Message:
    said = {name: message[name] for name in _SAID if message.get(name)}
    return {"role": "assistant", "content": None} | said


def _field(holder: object, name: str) -> Any:
    return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)
