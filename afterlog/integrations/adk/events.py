"""What was said in ADK's events, as chat messages."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

import orjson
from google.adk.events import Event
from google.genai import types
from pydantic_core import to_jsonable_python

from afterlog.api.chat_formats import Message
from afterlog.api.ids import well_formed
from afterlog.integrations.items import can_be_logged, stand_ins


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
    said = [[m] if can_be_logged(m) else stand_ins(m) for m in (*_said(event), *_the_rest(event))]
    in_order = [*(first for first, *_ in said), *(each for _, *more in said for each in more)]
    for place, message in enumerate(in_order):
        yield message | {"id": f"{event.id}/{place}" if place else event.id, "at": at}


def words_of(content: types.Content | None) -> str:
    parts = content.parts if content else None
    return "\n".join(p.text for p in parts or () if p.text and not p.thought)


def agents_words(event: Event) -> str | None:
    """What the agent wrote or spoke. None if it is the user who did."""
    if event.input_transcription or (event.author == "user" and words_of(event.content)):
        return None
    spoken = event.output_transcription
    return words_of(event.content) or (spoken and spoken.text) or ""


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


def _the_rest(event: Event) -> Iterator[Message]:
    """Speech, files, and the work of the model's own tools."""
    role = "user" if event.author == "user" else "assistant"
    # In a live session the agent may be the author of the event that transcribes the user.
    heard = [("user", event.input_transcription), ("assistant", event.output_transcription)]
    parts = [p for p in (event.content and event.content.parts) or () if not p.thought]
    for speaker, transcription in (*heard, *((role, p.audio_transcription) for p in parts)):
        if transcription and transcription.text and transcription.text != words_of(event.content):
            yield {"role": speaker, "content": transcription.text}
    if blocks := [block for part in parts if (block := _block(part))]:
        yield {"role": role, "content": blocks}


def _block(part: types.Part) -> Message | None:
    if part.executable_code:
        return {"type": "executable_code", "code": part.executable_code.code}
    if part.code_execution_result:
        return {"type": "code_execution_result", "output": part.code_execution_result.output}
    if part.tool_call:
        name = part.tool_call.tool_type and part.tool_call.tool_type.value
        return {"type": "server_tool_call", "name": name, "args": _json(part.tool_call.args)}
    if part.tool_response:
        return {"type": "server_tool_result", "output": _json(part.tool_response.response)}
    blob = part.inline_data
    if blob and blob.data and (blob.mime_type or "").startswith("text/"):
        return {"type": "text-plain", "text": blob.data.decode(errors="replace")}
    file = blob or part.file_data
    return {"type": "file", "filename": file.display_name} if file and file.display_name else None


def _call(call: types.FunctionCall) -> Message:
    function = {"name": call.name, "arguments": _json(call.args)}
    return {"id": call.id, "type": "function", "function": function}


def _json(value: object) -> str:
    plain = to_jsonable_python(
        well_formed(value or {}), bytes_mode="base64", serialize_unknown=True
    )
    return orjson.dumps(plain).decode()
