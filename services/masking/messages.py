"""Masks chat messages, each in the light of its question, and an application's working state."""

from collections.abc import Callable, Iterator
from typing import Any

from afterlog.api.chat_formats import chat_form, speaker_of
from afterlog.services.masking.fields import Field, classify, is_opaque, is_signed
from afterlog.services.masking.json_values import changed_list, mask_json, mask_reply, mask_text
from afterlog.services.masking.questions import SECRET_GIVEN, open_question
from afterlog.services.masking.spans import MASKS
from afterlog.services.masking.text import depends_on_question

Message = dict[str, Any]

# These tie messages to each other and to their owner. Changing one would break the tie.
_STRUCTURAL = frozenset({"id", "role", "at", "session", "user", "name", "tool_call_id", "type"})
_STRUCTURAL |= {"call_id", "tool_use_id", "receipt"}
_NESTED = frozenset({"tool_calls", "function", "function_call"})
_SPOKEN = frozenset({"content", "text", "transcript"})
_HOLDS_SPEECH = frozenset({"audio", "input_audio", "data"})
_SPEAKERS = ("user", "assistant", "None")


def mask_messages(messages: list[Message], *, question: str | None = "") -> list[Message]:
    """Masks one session's messages, given in order. One that holds no secret is not copied.

    `question` is the assistant's last message before these, or None if it cannot be found out.
    Then a bare value is masked if it looks like a secret.
    """
    masked = []
    for message in messages:
        masked.append(_mask_fields(message, question if speaker_of(message) in _SPEAKERS else ""))
        question = open_question([prompt_of(masked[-1])]) or question
    return masked


def needs_question(messages: list[Message]) -> bool:
    """Whether what was asked before these messages could change how they are masked."""
    for message in messages:
        if speaker_of(message) in _SPEAKERS and any(map(depends_on_question, _speech(message))):
            return True
        if open_question([prompt_of(message)]):
            break
    return False


def prompt_of(message: Message) -> str:
    """What a masked message says that the next may answer, or go on from."""
    role = chat_form(message).get("role")
    if role == "assistant":
        return "\n".join(filter(None, _speech(message)))
    is_given = role == "user" and any(m in text for text in _speech(message) for m in MASKS)
    return SECRET_GIVEN if is_given else ""


def _speech(part: Any) -> Iterator[str]:
    """The strings that `_mask_part` reads as replies."""
    if isinstance(part, str):
        yield part
    elif isinstance(part, list):
        for item in part:
            yield from _speech(item)
    elif isinstance(part, dict) and not _is_unspoken(part):
        for key, value in part.items():
            if _is_speech(key, value):
                yield from _speech(value)


def _is_speech(key: str, value: Any) -> bool:
    return key in (_HOLDS_SPEECH if isinstance(value, dict) else _SPOKEN)


def _is_unspoken(part: Message) -> bool:
    kind = part.get("type")
    return isinstance(kind, str) and kind.endswith(("_result", "reasoning", "document"))


def _mask_part(part: Any, question: str | None) -> Any:
    """A message, its content, or one of its tool calls."""
    if isinstance(part, str):
        return mask_reply(part, question)
    if isinstance(part, list):
        return changed_list(part, [_mask_part(item, question) for item in part])
    if isinstance(part, dict):
        return _mask_fields(part, question)
    return mask_json(part)


def _mask_fields(part: Message, question: str | None) -> Message:
    if is_signed(part):
        return part
    question = "" if _is_unspoken(part) else question
    changes, rest = {}, {}
    for key, value in part.items():
        if key in _NESTED or _is_speech(key, value):
            if key == "data" and "content" not in value:  # LangChain's holds a message.
                rest[key] = value
            elif (new := _mask_part(value, "" if key in _NESTED else question)) is not value:
                changes[key] = new
        elif key not in _STRUCTURAL:
            rest[key] = value
    if rest and (masked := mask_json(rest)) is not rest:
        changes |= masked
    return part | changes if changes else part


# Masks an application's working state, which has to go on working when it is read back.
# What people and models said is masked as anywhere else. But a value in a field that is named as a
# secret, such as `access_token`, was put there on purpose, and is kept. So is what a model's
# provider has signed or encrypted, since the provider refuses it once it has been changed.


_CREDENTIALS = frozenset({Field.SECRET, Field.MAYBE_SECRET, Field.FLAG})


def mask_state(value: Any, objects: Callable[[Any], Any] = lambda value: value) -> Any:
    """A masked copy, or the value itself if it holds no secret. `objects` masks all but JSON."""
    if isinstance(value, str):
        return mask_text(value)
    if isinstance(value, dict):
        if is_signed(value):
            return value
        if _is_message(value):
            return mask_messages([value])[0]
        masked = {name: _mask_field(name, item, objects) for name, item in value.items()}
        return value if all(masked[name] is item for name, item in value.items()) else masked
    if type(value) in (list, tuple):
        return _mask_items(value, objects)
    return value if value is None or isinstance(value, int | float) else objects(value)


def is_credential(name: object) -> bool:
    """Of a scoped name, such as `user:api_key`, either part may say so."""
    return isinstance(name, str) and not _CREDENTIALS.isdisjoint(map(classify, name.split(":")))


def _mask_field(name: object, value: Any, objects: Callable[[Any], Any]) -> Any:
    if not value or is_credential(name) or is_opaque(name, value):
        return value
    if isinstance(value, dict) and is_signed(value, name):
        return value
    if isinstance(value, str):
        return mask_json({name: value})[name]  # The name may say that a number is no card.
    return mask_state(value, objects)


def _mask_items(items: Any, objects: Callable[[Any], Any]) -> Any:
    if all(map(_is_message, items)):
        masked = changed_list(items, mask_messages(list(items)))
    else:
        masked = changed_list(items, [mask_state(item, objects) for item in items])
    return items if masked is items else type(items)(masked)


def _is_message(value: object) -> bool:
    return (
        isinstance(value, dict) and isinstance(value.get("role"), str) and "content" in value
    ) and all(isinstance(name, str) for name in value)
