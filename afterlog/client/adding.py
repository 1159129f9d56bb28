"""The client's half of `add`: any shape of message becomes JSON, in requests within the limits."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from pydantic import BaseModel
from pydantic_core import PydanticSerializationError

from afterlog.api.chat_formats import IDS, check_message
from afterlog.api.ids import well_formed
from afterlog.api.messages import Added
from afterlog.api.validation import MAX_REQUEST_BYTES, MAX_REQUEST_MESSAGES, split
from afterlog.errors import InvalidInputError

MessageLike = str | Mapping[str, Any] | BaseModel

_ROOM_FOR_THE_REST = 512 * 1024


def batches(messages: MessageLike | Iterable[MessageLike]) -> list[list[object]]:
    """At least one. Every message is checked first, so that a bad one stores nothing."""
    plain = [well_formed(_plain(message), IDS) for message in _as_list(messages)]
    sized = [(m, check_message(m, f"messages[{i}]").size) for i, m in enumerate(plain)]
    most = MAX_REQUEST_BYTES - _ROOM_FOR_THE_REST
    runs = split(sized, lambda m: m[1], most, MAX_REQUEST_MESSAGES)
    return [[message for message, _ in run] for run in runs] or [[]]


def joined(results: Sequence[Added]) -> Added:
    return Added(
        ids=[message_id for result in results for message_id in result.ids],
        duplicates=[message_id for result in results for message_id in result.duplicates],
        position=next((r.position for r in reversed(results) if r.position), None),
        opted_out=any(result.opted_out for result in results),
        readable=all(result.readable for result in results),
    )


def _as_list(messages: object) -> list[object]:
    if isinstance(messages, Iterable) and not isinstance(
        messages, str | bytes | Mapping | BaseModel
    ):
        return list(messages)
    return [messages]


def _plain(message: object) -> object:
    if isinstance(message, str):
        return {"role": "user", "content": message}
    if isinstance(message, BaseModel):
        return _dumped(message)
    if not isinstance(message, Mapping):
        return message
    at = message.get("at")
    return {**message, "at": at.isoformat()} if isinstance(at, datetime) else dict(message)


def _dumped(message: BaseModel) -> dict[str, Any]:
    """What was set or has changed since, and what says which kind of message it is."""
    try:
        whole = message.model_dump(mode="json", by_alias=True, exclude_defaults=True)
        given = message.model_dump(mode="json", by_alias=True, exclude_unset=True)
    except PydanticSerializationError as error:
        raise InvalidInputError(f"A {type(message).__name__} is not JSON: {error}") from None
    kind = {key: value for key in ("type", "role") if (value := getattr(message, key, None))}
    return kind | whole | given
