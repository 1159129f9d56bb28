"""Tool calls and their results, whichever way a message spells them."""

import json
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import orjson

from afterlog.api.chat_formats import arguments_of, chat_form
from afterlog.api.ids import well_formed_json
from afterlog.projections.rows import Episode

_LONG_NUMBER = re.compile("[0-9]{19}")
_WHAT_ORJSON_KEEPS = range(-(2**63), 2**64)


def exact_json(text: str) -> Any:
    """An integer that is too long to store as a number becomes its digits.

    Raises `orjson.JSONDecodeError`.
    """
    text = well_formed_json(text)
    value = orjson.loads(text)
    try:
        return json.loads(text, parse_int=_integer) if _LONG_NUMBER.search(text) else value
    except RecursionError:
        return value


def _integer(digits: str) -> int | str:
    return int(digits) if int(digits) in _WHAT_ORJSON_KEEPS else digits


_MAY_CALL = re.compile("_call|tool_use")
_FAILURE = re.compile(r"\W*(?:error|exception|fail|traceback|错误|失败|异常)", re.IGNORECASE)
_ID_KEY = re.compile(r"(.+)_(?:id|number|no|code|ref|reference)")
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|[\s-]+")
_DEEPEST = 64
"""As for JSON that a call is given. JSON can be parsed far deeper than it can be written."""


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: Any
    """Parsed, if they are JSON."""


def calls_in(episode: Episode) -> list[ToolCall]:
    if episode.role != "assistant" or not _MAY_CALL.search(episode.body):
        return []
    message = chat_form(episode.message)
    calls = [*(message.get("tool_calls") or ()), message.get("function_call")]
    return [_call(call) for call in calls if isinstance(call, dict)]


def is_result(episode: Episode) -> bool:
    return episode.role in ("tool", "function")


def call_id_of(result: Episode) -> str | None:
    call_id = chat_form(result.message).get("tool_call_id")
    return str(call_id) if call_id else None


def parsed(text: str) -> Any:
    """The object or array that the text spells, or else the text, as for one nested too deep."""
    if text.lstrip().startswith(("{", "[")):
        try:
            value = exact_json(text)
        except orjson.JSONDecodeError:
            return text
        if text.count("{") + text.count("[") <= _DEEPEST or not _is_too_deep(value):
            return value
    return text


def has_failed(result: Any) -> bool:
    if isinstance(result, dict):
        refused = result.get("success") is False or result.get("ok") is False
        return refused or bool(result.get("error") or result.get("errors"))
    return isinstance(result, str) and _FAILURE.match(result) is not None


def snake_case(name: str) -> str:
    return _WORD_START.sub("_", name).lower()


def id_type(key: str) -> str | None:
    """`order_id` for `orderNumber`, `order_no` and the like."""
    match = _ID_KEY.fullmatch(snake_case(key))
    return f"{match[1]}_id" if match else None


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(_DEEPEST):
        contents = (each.values() if isinstance(each, dict) else each for each in level)
        level = [child for some in contents for child in some if isinstance(child, dict | list)]
    return bool(level)


def _call(call: dict[str, Any]) -> ToolCall:
    function = call["function"] if isinstance(call.get("function"), dict) else call
    given = arguments_of(function)
    arguments = parsed(given) if isinstance(given, str) else given
    return ToolCall(str(call.get("id") or ""), str(function.get("name") or "call"), arguments)


@dataclass(slots=True)
class Exchange:
    """One turn, or a turn that calls tools and then their results."""

    first: Episode
    calls: list[ToolCall]
    results: list[Episode] = field(default_factory=list)

    @property
    def turns(self) -> list[Episode]:
        return [self.first, *self.results]

    @property
    def uses_a_tool(self) -> bool:
        return bool(self.calls) or is_result(self.first)

    def call_for(self, result: Episode) -> ToolCall | None:
        call_id = call_id_of(result)
        return next((call for call in self.calls if call_id in (call.id, None)), None)


class Exchanges:
    def __init__(self) -> None:
        self.all: list[Exchange] = []
        self.place: dict[str, int] = {}
        """For each turn's id, where its exchange stands."""
        self._waiting: dict[str, int] = {}

    def add(self, turn: Episode) -> None:
        """Takes turns in the order in which they happened."""
        place = self._answered_by(turn)
        if place is None:
            place = len(self.all)
            self.all.append(Exchange(turn, calls_in(turn)))
            self._waiting |= {call.id: place for call in self.all[place].calls if call.id}
        else:
            self.all[place].results.append(turn)
        self.place[turn.id] = place

    def of(self, turn: Episode) -> Exchange:
        return self.all[self.place[turn.id]]

    def _answered_by(self, turn: Episode) -> int | None:
        if not is_result(turn) or not self.all:
            return None
        if call_id := call_id_of(turn):
            return self._waiting.pop(call_id, None)
        last = self.all[-1]
        return len(self.all) - 1 if len(last.results) < len(last.calls) else None
