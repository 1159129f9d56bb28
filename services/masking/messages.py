"""Masks chat messages, each in the light of the question that it answers."""

from typing import Any

from afterlog.projections.message_shapes import chat_form, speaker_of
from afterlog.services.masking.prose import depends_on_question
from afterlog.services.masking.questions import open_question
from afterlog.services.masking.values import changed_list, mask_json, mask_reply

Message = dict[str, Any]

# These tie messages to each other and to their owner. Changing one would break the tie.
_STRUCTURAL = frozenset({"id", "role", "at", "session", "user", "name", "tool_call_id", "type"})
_STRUCTURAL |= {"call_id", "tool_use_id", "receipt", "signature", "encrypted_content"}
_NESTED = frozenset({"tool_calls", "function", "function_call"})


def mask_messages(messages: list[Message], *, question: str | None = "") -> list[Message]:
    """Masks one session's messages, given in order. One that holds no secret is not copied.

    `question` is the assistant's last message before these, or None if it cannot be found
    out. Then a bare value is masked if it looks like a secret.
    """
    masked = []
    for message in messages:
        role = chat_form(message).get("role")
        speaks = role in ("user", "assistant", None) or speaker_of(message) == "user"
        masked.append(_mask_fields(message, question if speaks else ""))
        if role == "assistant":
            question = open_question([agent_text(masked[-1])]) or question
    return masked


def needs_question(messages: list[Message]) -> bool:
    """Whether what was asked before these messages could change how they are masked."""
    for message in messages:
        if speaker_of(message) == "user" and depends_on_question(
            _text_of(chat_form(message).get("content"))
        ):
            return True
        if open_question([agent_text(message)]):
            break
    return False


def agent_text(message: Message) -> str:
    """What it says to the customer, if it is the assistant's."""
    chat = chat_form(message)
    return _text_of(chat.get("content")) if chat.get("role") == "assistant" else ""


def _mask_part(part: Any, question: str | None) -> Any:
    """A message, its content, or one of its tool calls."""
    if isinstance(part, str):
        return mask_reply(part, question)
    if isinstance(part, list):
        return changed_list(part, [_mask_part(item, question) for item in part])
    if isinstance(part, dict):
        return _mask_fields(part, "" if part.get("type") == "tool_result" else question)
    return mask_json(part)


def _mask_fields(part: Message, question: str | None) -> Message:
    changes = {}
    for key, value in part.items():
        if key not in _STRUCTURAL and (new := _mask_field(key, value, question)) is not value:
            changes[key] = new
    return part | changes if changes else part


def _mask_field(key: str, value: Any, question: str | None) -> Any:
    if key in ("content", "text", "transcript") and not isinstance(value, dict):
        return _mask_part(value, question)
    if key in ("audio", "input_audio") and isinstance(value, dict):
        return _mask_fields(value, question)
    if key in _NESTED:
        return _mask_part(value, "")
    return mask_json({key: value})[key]


def _text_of(content: Any) -> str:
    if isinstance(content, list):
        texts = (p.get("text", p.get("transcript")) if isinstance(p, dict) else p for p in content)
        return "\n".join(text for text in texts if isinstance(text, str))
    return content if isinstance(content, str) else ""
