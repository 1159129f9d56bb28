"""Writing messages, and reading them back."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from pydantic import BaseModel
from pydantic_core import PydanticSerializationError

from afterlog.api.chat_formats import IDS, check_message
from afterlog.api.ids import well_formed
from afterlog.api.messages import Add, Added, History, Message
from afterlog.api.validation import MAX_REQUEST_BYTES, MAX_REQUEST_MESSAGES, split
from afterlog.calls.base import AsyncCalls, BlockingCalls, When, blocking
from afterlog.calls.results import Results
from afterlog.errors import InvalidInputError

MessageLike = str | Mapping[str, Any] | BaseModel

_ROOM_FOR_THE_REST = 512 * 1024


class AsyncMessages(AsyncCalls):
    async def add(
        self,
        messages: MessageLike | Iterable[MessageLike],
        *,
        user: str | None = None,
        subject: str | None = None,
        session: str | None = None,
        channel: str | None = None,
        case: str | None = None,
        wait: bool = True,
    ) -> Added:
        """Appends messages, and returns once they are durable and, by default, readable.

        A string is something the user said. Any other message is a dict or an object in the shape
        of OpenAI, Anthropic or LangChain, which may also have `id`, `at`, `name`, `session`,
        `metadata` and the `receipt` that a reply rests on. A message whose id has been written
        before changes nothing. If one message is bad, none is stored.

        `channel` and `case` are the session's from here on, so it is enough to give them once.
        """
        plain = [well_formed(_plain(message), IDS) for message in _as_list(messages)]
        sized = [(m, check_message(m, f"messages[{i}]").size) for i, m in enumerate(plain)]
        most = MAX_REQUEST_BYTES - _ROOM_FOR_THE_REST
        results = [
            await self._call(
                Add,
                messages=[message for message, _ in run],
                user=user,
                subject=subject,
                session=session,
                channel=channel,
                case=case,
                wait=wait,
            )
            for run in list(split(sized, lambda m: m[1], most, MAX_REQUEST_MESSAGES)) or [[]]
        ]
        return Added(
            ids=[message_id for result in results for message_id in result.ids],
            duplicates=[message_id for result in results for message_id in result.duplicates],
            position=next((r.position for r in reversed(results) if r.position), None),
            opted_out=any(result.opted_out for result in results),
            readable=all(result.readable for result in results),
        )

    async def history(
        self,
        *,
        user: str | None = None,
        subject: str | None = None,
        session: str | None = None,
        limit: int | None = None,
        cursor: str | None = None,
        newest_first: bool = False,
        start: str | None = None,
        ids: Sequence[str] | None = None,
        staff_notes: bool = False,
        known_at: When = None,
        record: bool = True,
    ) -> Results[Message]:
        """Messages, oldest first. With `limit`, pass the result's `cursor` to get the next page.

        `start` is the id of the message to begin with, and `ids` picks some out. With
        `staff_notes`, what was added with the role `note` is among them.
        """
        listing = await self._call(
            History,
            user=user,
            subject=subject,
            session=session,
            limit=limit,
            cursor=cursor,
            newest_first=newest_first,
            start=start,
            ids=ids,
            staff_notes=staff_notes,
            known_at=known_at,
            record=record,
        )
        return Results(listing)


class Messages(BlockingCalls):
    add = blocking(AsyncMessages.add)
    history = blocking(AsyncMessages.history)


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
