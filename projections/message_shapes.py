"""Reads a message of any accepted shape as an OpenAI chat message.

The log keeps a message as it was given: an OpenAI chat message or Responses item, an Anthropic
message, or a LangChain one. Whatever asks who spoke, or which tool was called, asks here.
"""

from typing import Any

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
_ACTION_ENDINGS = ("_call", "_request", "_tools")
"""Of what a provider's own tools do: `web_search_call`, `mcp_approval_request` and the like."""
_WORDLESS = ("reasoning", "compaction", "item_reference")


def chat_form(message: Message) -> Message:
    """The message itself if it is in that form already. One of no known shape has no role."""
    if "role" in message:
        return _from_blocks(message) if isinstance(message.get("content"), list) else message
    kind = message.get("type")
    if not isinstance(kind, str):
        return message
    if isinstance(data := message.get("data"), dict):  # LangChain's `message_to_dict`.
        return chat_form({"type": kind} | data)
    if role := _LANGCHAIN_ROLES.get(kind.removesuffix("MessageChunk").lower()):
        return chat_form(message | {"role": role})
    return _from_item(kind, message)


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


def _from_item(kind: str, item: Message) -> Message:
    """A Responses item that is not a message."""
    if kind in _CALLS:
        arguments = item.get("arguments", item.get("input", ""))
        call = {"id": item.get("call_id"), "name": item.get("name"), "arguments": arguments}
        return {"role": "assistant", "content": None, "tool_calls": [call]}
    if kind.endswith(_RESULT_ENDINGS):
        output = item.get("output")
        content = output if isinstance(output, str | list) else [output or {"type": kind}]
        return {"role": "tool", "content": content, "tool_call_id": item.get("call_id")}
    if kind.endswith(_ACTION_ENDINGS):
        return {"role": "assistant", "content": [{"type": kind}]}
    return {"role": "assistant", "content": ""} if kind in _WORDLESS else item


def _of_type(blocks: list[Any], *kinds: str) -> list[Message]:
    return [block for block in blocks if isinstance(block, dict) and block.get("type") in kinds]
