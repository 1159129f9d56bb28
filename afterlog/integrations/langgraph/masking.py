"""Masks a graph's values before they are serialised, after which nothing could see into them."""

import copy
import dataclasses
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import BaseMessage
from langgraph.checkpoint.serde.types import SendProtocol
from pydantic import BaseModel

from afterlog.services.masking import mask_messages
from afterlog.services.masking.state import is_credential, mask_state

_SAID = ("content", "tool_calls", "invalid_tool_calls", "additional_kwargs", "artifact")


def masked_channel(name: str, value: Any) -> Any:
    """The graph's own objects are never changed."""
    if is_credential(name):
        return value
    return mask_state({name: value})[name] if isinstance(value, str) else _masked(value)


def _masked(value: Any) -> Any:
    if isinstance(value, list) and all(isinstance(item, BaseMessage) for item in value):
        return _messages(value)
    return mask_state(value, _object)


def _messages(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    """Together, since a bare word is a password only after a question for one."""
    said = [
        {"type": message.type} | {name: v for name in _SAID if (v := vars(message).get(name))}
        for message in messages
    ]
    return [
        message if after is before else message.model_copy(update=after)
        for message, before, after in zip(messages, said, mask_messages(said), strict=True)
    ]


def _object(value: Any) -> Any:
    if isinstance(value, BaseMessage):
        return _messages([value])[0]
    if isinstance(value, tuple) and hasattr(value, "_replace"):
        return type(value)(*map(masked_channel, value._fields, value))  # type: ignore[attr-defined]
    fields = {name: getattr(value, name) for name in _field_names(value)}
    changes = {n: new for n, old in fields.items() if (new := masked_channel(n, old)) is not old}
    if isinstance(value, BaseModel):
        return value.model_copy(update=changes) if changes else value
    changed = copy.copy(value) if changes else value
    for name, new in changes.items():
        object.__setattr__(changed, name, new)  # It may be frozen.
    return changed


def _field_names(value: Any) -> list[str]:
    if isinstance(value, BaseModel):
        return list(type(value).model_fields)
    if dataclasses.is_dataclass(value):
        return [field.name for field in dataclasses.fields(value)]
    return ["arg"] if isinstance(value, SendProtocol) else []
