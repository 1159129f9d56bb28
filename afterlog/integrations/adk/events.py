"""What was said in ADK's events, as chat messages."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

import orjson
from google.adk.events import Event
from google.genai import types
from pydantic_core import to_jsonable_python

from afterlog.projections.message_shapes import Message

_LONGEST_TEXT = 100_000
"""Within a message's limit in any script. The session service keeps the whole event."""


def standing(events: Sequence[Event]) -> list[Event]:
    """Leaves out streamed fragments, and what a rewind took back."""
    kept: list[Event] = []
    for event in events:
        if undone := event.actions.rewind_before_invocation_id:
            places = (n for n, earlier in enumerate(kept) if earlier.invocation_id == undone)
            del kept[next(places, len(kept)) :]
        elif not event.partial:
            kept.append(event)
    return kept


def messages_of(event: Event) -> Iterator[Message]:
    """The first has the event's id, so adding an event twice changes nothing."""
    at = datetime.fromtimestamp(event.timestamp, UTC).isoformat()
    for place, message in enumerate(_said(event)):
        yield message | {"id": f"{event.id}/{place}" if place else event.id, "at": at}


def words_of(content: types.Content | None) -> str:
    parts = content.parts if content else None
    return "\n".join(p.text for p in parts or () if p.text and not p.thought)[:_LONGEST_TEXT]


def _said(event: Event) -> Iterator[Message]:
    words, calls = words_of(event.content), event.get_function_calls()
    speaker = {"role": "user"} if event.author == "user" else {"role": "assistant"}
    if calls:
        yield {"role": "assistant", "content": words or None, "tool_calls": list(map(_call, calls))}
    elif words:
        yield speaker | {"content": words}
    for result in event.get_function_responses():
        answer = {"tool_call_id": result.id, "name": result.name}
        yield {"role": "tool", "content": _json(result.response), **answer}


def _call(call: types.FunctionCall) -> Message:
    function = {"name": call.name, "arguments": _json(call.args)}
    return {"id": call.id, "type": "function", "function": function}


def _json(value: object) -> str:
    plain = to_jsonable_python(value or {}, bytes_mode="base64", serialize_unknown=True)
    return orjson.dumps(plain).decode()[:_LONGEST_TEXT]
