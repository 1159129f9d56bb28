"""Masks an application's working state, which has to go on working when it is read back.

What people and models said is masked as anywhere else. But a value in a field that is named as a
secret, such as `access_token`, was put there on purpose, and is kept. So is what a model's provider
has signed or encrypted, since the provider refuses it once it has been changed.
"""

from collections.abc import Callable
from typing import Any

from afterlog.services.masking.fields import Field, classify, is_opaque, is_signed
from afterlog.services.masking.messages import mask_messages
from afterlog.services.masking.values import changed_list, mask_json, mask_text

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
