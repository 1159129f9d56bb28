"""Masks a graph's values before they are serialised, after which nothing could see into them."""

import copy
import dataclasses
import threading
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from langchain_core.messages import BaseMessage
from langgraph.checkpoint.base import CheckpointTuple
from langgraph.checkpoint.serde.types import INTERRUPT, RESUME, SendProtocol
from langgraph.constants import START
from pydantic import BaseModel

from afterlog.services.masking import mask_messages
from afterlog.services.masking.messages import (
    is_credential,
    mask_state,
    may_repeat_secret,
    needs_question,
    prompt_of,
    secrets_in,
    without_repeats,
)
from afterlog.services.masking.questions import open_question
from afterlog.services.masking.reasoning import changed_list, is_signed

_SAID = ("content", "tool_calls", "invalid_tool_calls", "additional_kwargs", "artifact")
_IDLE = 900
"""Seconds without a write, after which a run counts as over."""


class Earlier(NamedTuple):
    """What a thread holds that bears on how its new messages are masked."""

    question: str = ""
    secret: bool = False


class RunSecrets:
    """What was masked in running graphs, for the writes that repeat it without its label."""

    def __init__(self) -> None:
        self._threads: dict[Hashable, tuple[float, set[str]]] = {}
        """With the time of its last write, oldest first."""
        self._lock = threading.Lock()

    def masked(self, thread: Hashable, name: str, given: Any, safe: Any) -> Any:
        """`safe` is what masking by itself has made of `given`."""
        found = set() if safe is given else set(secrets_in(_plain(given), _plain(safe)))
        with self._lock:
            now = time.monotonic()
            for idle in list(takewhile(lambda t: self._threads[t][0] < now - _IDLE, self._threads)):
                del self._threads[idle]
            if known := found | self._threads.pop(thread, (now, set()))[1]:
                self._threads[thread] = now, known
        return _without_repeats(name, safe, known) if known else safe


def _without_repeats(name: object, value: Any, secrets: set[str]) -> Any:
    if is_credential(name) or name in ("id", "role", "type", "node"):
        return value
    if isinstance(value, str):
        return without_repeats(value, secrets)
    if _said(value):
        return _with_messages(value, lambda said: without_repeats(said, secrets))
    if isinstance(value, dict) and is_signed(value):
        return value
    return _with_parts(value, lambda name, part: _without_repeats(name, part, secrets))


def _plain(value: Any) -> Any:
    return _said(value) or {name: _plain(part) for name, part in _parts(value).items()} or value


def masked_channel(name: str, value: Any) -> Any:
    """The graph's own objects are never changed."""
    if is_credential(name):
        return value
    return mask_state({name: value})[name] if isinstance(value, str) else _masked(value)


def may_answer(name: str, value: Any) -> bool:
    """Whether an input or a write holds a bare value, such as a password that was asked for."""
    found: list[Any] = []

    def note(message: Any) -> Any:
        found.append(message)
        return message

    _with_answers(name, value, note)
    return needs_question(found)


def masked_answers(name: str, value: Any, question: str) -> Any:
    return _with_answers(name, value, lambda m: mask_messages([m], question=question)[0])


def may_repeat(value: Any) -> bool:
    """Whether a write holds what a model may have made of an earlier secret."""
    return any(may_repeat_secret(_said(each)) for each in _messages_in(value))


def masked_repeats(value: Any) -> Any:
    return _with_messages(value, lambda said: mask_messages([said], after_secret=True)[0])


def _with_messages(value: Any, change: Callable[[dict[str, Any]], Any]) -> Any:
    """Wherever they lie: a `Send`, a snapshot of a channel or a subgraph's state may hold them."""
    if said := _said(value):
        safe = change(said)
        return value if safe is said else safe if said is value else value.model_copy(update=safe)
    return _with_parts(value, lambda _, part: _with_messages(part, change))


def _messages_in(value: Any) -> Iterator[Any]:
    if _said(value):
        yield value
    else:
        yield from (each for part in _parts(value).values() for each in _messages_in(part))


def _parts(value: Any) -> dict[Any, Any]:
    if isinstance(value, list | tuple):
        return dict(enumerate(value))
    return value if isinstance(value, dict) else {n: getattr(value, n) for n in _field_names(value)}


def _with_parts(value: Any, change: Callable[[Any, Any], Any]) -> Any:
    """`change` is given each part with its name. The value is copied only if one changes."""
    parts = _parts(value)
    names = getattr(value, "_fields", parts) if isinstance(value, tuple) else parts
    changed = zip(parts, map(change, names, parts.values()), strict=True)
    if not (changes := {key: new for key, new in changed if new is not parts[key]}):
        return value
    if isinstance(value, dict):
        return value | changes
    if isinstance(value, list | tuple):
        return getattr(value, "_make", type(value))((parts | changes).values())
    if isinstance(value, BaseModel):
        return value.model_copy(update=changes)
    changed = copy.copy(value)
    for name, new in changes.items():
        object.__setattr__(changed, name, new)  # It may be frozen.
    return changed


def _said(message: Any) -> dict[str, Any]:
    """Empty if it is no message."""
    if isinstance(message, BaseMessage):
        return {"type": message.type} | {
            name: v for name in _SAID if (v := vars(message).get(name))
        }
    return message if isinstance(message, dict) and message.keys() >= {"role", "content"} else {}


def question_in(newest_first: Sequence[CheckpointTuple]) -> str:
    """What the graph last asked, by an interrupt or in a message."""
    for saved in newest_first:
        written = [(name, value) for _, name, value in reversed(saved.pending_writes or [])]
        for name, value in [*written, *saved.checkpoint["channel_values"].items()]:
            if question := open_question(reversed(list(_asked(name, value)))):
                return question
    return ""


def _asked(name: str, value: Any) -> Iterator[str]:
    for each in value if isinstance(value, list | tuple) else [value]:
        if name == INTERRUPT:
            asked = getattr(each, "value", each)
            texts = asked.values() if isinstance(asked, dict) else [asked]
            yield "\n".join(text for text in texts if isinstance(text, str))
        elif isinstance(each, BaseMessage):
            yield prompt_of({"type": each.type, "content": each.content})
        elif isinstance(each, dict) and "role" in each:
            yield prompt_of(each)


def _with_answers(name: str, value: Any, change: Callable[[Any], Any]) -> Any:
    """Changes each of the user's messages, in any of the ways that LangGraph lets them be given."""
    match value:
        case BaseMessage(type="human"):
            said = change({"role": "user", "content": value.content})
            return value.model_copy(update={"content": said["content"]})
        case {"role": "user", "content": _} | {"type": "human", "content": _}:
            return change(value)
        case ("user" | "human" as role, str(text)) if type(value) is tuple:
            return role, change({"role": "user", "content": text})["content"]
        case str() if name in (START, RESUME, "messages"):
            return change({"role": "user", "content": value})["content"]
        case dict() if name in (START, RESUME):
            return {key: _with_answers(key, each, change) for key, each in value.items()}
        case list([*earlier, last]) if name == RESUME:  # Those answered earlier interrupts.
            return [*earlier, _with_answers(name, last, change)]
        # A list with the agent's turns in it has its own questions.
        case list() if not any(_asked(name, value)):
            return [_with_answers(name, each, change) for each in value]
    return value


def _masked(value: Any) -> Any:
    if isinstance(value, list) and all(isinstance(item, BaseMessage) for item in value):
        return _messages(value)
    return mask_state(value, _object)


def _messages(messages: Sequence[BaseMessage]) -> Any:
    """Together, since a bare word is a password only after a question for one."""
    said = list(map(_said, messages))
    masked = [
        message if after is before else message.model_copy(update=after)
        for message, before, after in zip(messages, said, mask_messages(said), strict=True)
    ]
    return changed_list(messages, masked)


def _object(value: Any) -> Any:
    if isinstance(value, BaseMessage):
        return _messages([value])[0]
    return _with_parts(value, masked_channel)


def _field_names(value: Any) -> list[str]:
    if isinstance(value, BaseModel):
        return list(type(value).model_fields)
    if dataclasses.is_dataclass(value):
        return [field.name for field in dataclasses.fields(value)]
    return ["arg"] if isinstance(value, SendProtocol) else []
