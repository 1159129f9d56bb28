"""Reads a message of any accepted shape as an OpenAI chat message.

The log keeps a message as it was given: an OpenAI chat message or Responses item, an Anthropic
message, or a LangChain one. Whatever asks who spoke, or which tool was called, asks here.
"""

from typing import Any

from afterlog.streams.events.messages import RENDERING

Message = dict[str, Any]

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


def chat_form(message: Message, rendering: int = RENDERING) -> Message:
    """The message itself if it is in that form already. One of no known shape has no role."""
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
    if message.keys() <= {"role", "content", "id", "at", "name", "session"}:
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
