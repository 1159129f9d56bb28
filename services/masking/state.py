"""Masks an application's working state, which has to go on working when it is read back.

What people and models said is masked as anywhere else. But a value in a field that is named as a
secret, such as `access_token`, was put there on purpose, and is kept. So is what a model's provider
has signed or encrypted, since the provider refuses it once it has been changed.
"""

import re
from collections.abc import Callable
from typing import Any

from afterlog.services.masking.fields import Field, classify
from afterlog.services.masking.messages import mask_messages
from afterlog.services.masking.values import changed_list, mask_json, mask_text

_THOUGHT = re.compile("thinking|reasoning|compaction")
_SEAL = re.compile("signature|encrypted", re.IGNORECASE)
_OPAQUE = re.compile(r"(?![0-9-]+$)\S+")


def mask_state(value: Any, objects: Callable[[Any], Any] = lambda value: value) -> Any:
    """A masked copy, or the value itself if it holds no secret. `objects` masks all but JSON."""
    if isinstance(value, str):
        return mask_text(value)
    if isinstance(value, dict):
        if _is_signed(value):
            return value
        if _is_message(value):
            return mask_state_messages([value])[0]
        masked = {name: _mask_field(name, item, objects) for name, item in value.items()}
        return value if all(masked[name] is item for name, item in value.items()) else masked
    if type(value) in (list, tuple):
        return _mask_items(value, objects)
    return value if value is None or isinstance(value, int | float) else objects(value)


def mask_state_messages(messages: list[Any]) -> list[Any]:
    """As `mask_messages`, for messages that will be sent to a model again."""
    return list(map(_with_signed, messages, mask_messages(messages)))


def holds_signed(value: Any) -> bool:
    if isinstance(value, dict):
        fields = value.items()
        return _is_signed(value) or any(_is_seal(*f) or holds_signed(f[1]) for f in fields)
    return isinstance(value, list | tuple) and any(map(holds_signed, value))


def is_credential(name: object) -> bool:
    """Of a scoped name, such as `user:api_key`, either part may say so."""
    return isinstance(name, str) and Field.SECRET in map(classify, name.split(":"))


def _mask_field(name: object, value: Any, objects: Callable[[Any], Any]) -> Any:
    if not value or is_credential(name) or _is_seal(name, value):
        return value
    if isinstance(value, str):
        return mask_json({name: value})[name]  # The name may say that a number is no card.
    return mask_state(value, objects)


def _mask_items(items: Any, objects: Callable[[Any], Any]) -> Any:
    if all(map(_is_message, items)):
        masked = changed_list(items, mask_state_messages(list(items)))
    else:
        masked = changed_list(items, [mask_state(item, objects) for item in items])
    return items if masked is items else type(items)(masked)


def _with_signed(given: Any, masked: Any) -> Any:
    """Puts back what was signed. Masking keeps a value's shape, and shares what it leaves alone."""
    if masked is given:
        return given
    if isinstance(given, dict) and isinstance(masked, dict):
        if _is_signed(given):
            return given
        fields = {k: v if _is_seal(k, v) else _with_signed(v, masked[k]) for k, v in given.items()}
        return given if all(fields[k] is v for k, v in given.items()) else fields
    if isinstance(given, list | tuple) and isinstance(masked, list):
        return changed_list(given, list(map(_with_signed, given, masked)))
    return masked


def _is_signed(part: dict[Any, Any]) -> bool:
    """A model's thought with its signature, as any provider or LangChain spells it."""
    if part.get("type") == "redacted_thinking":
        return True
    kinds = part.get("type", ""), *(key for key in part if key == "reasoningText")
    if not (part.get("thought") is True or any(_THOUGHT.search(str(kind)) for kind in kinds)):
        return False
    holders = [part, *(value for value in part.values() if isinstance(value, dict))]
    return any(_SEAL.search(str(key)) and value for each in holders for key, value in each.items())


def _is_seal(name: object, value: Any) -> bool:
    """A signature or a ciphertext, or several by id. The end of an e-mail is neither."""
    if not (isinstance(name, str) and _SEAL.search(name)):
        return False
    values = value.values() if isinstance(value, dict) else [value]
    return all(isinstance(each, str) and _OPAQUE.fullmatch(each) for each in values)


def _is_message(value: object) -> bool:
    return (
        isinstance(value, dict) and isinstance(value.get("role"), str) and "content" in value
    ) and all(isinstance(name, str) for name in value)
