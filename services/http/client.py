"""A server as a backend. Calls behave as they do on a store in this process."""

from collections.abc import AsyncIterator
from typing import Any, cast

from pydantic import ValidationError
from pydantic_core import PydanticSerializationError

from afterlog.services.api.base import Call, R
from afterlog.services.api.messages import Add, Import
from afterlog.services.http.protocol import (
    BACKUP_ROUTE,
    LARGEST_PAGE,
    is_job,
    is_paged,
    is_quick,
    route_of,
)
from afterlog.services.http.transport import Transport
from afterlog.services.settings import Settings
from afterlog.services.tracing import traced
from afterlog.streams.errors import ConfigurationError, InvalidInputError
from afterlog.streams.ids import MESSAGE_PREFIX, new_id


class RemoteBackend:
    def __init__(self, settings: Settings) -> None:
        self._transport = Transport(settings)
        self._timeout = settings.timeout_seconds

    async def call(self, call: Call[R], tenant: str | None = None) -> R:
        return await traced(call, lambda call: self._call(call, tenant), remote=True)

    async def _call(self, call: Call[R], tenant: str | None) -> R:
        if is_paged(type(call)):
            return cast(R, await self._follow_pages(call, tenant))
        return cast(R, await self._send(_with_message_ids(call), tenant))

    def backup(self) -> AsyncIterator[bytes]:
        return self._transport.download(BACKUP_ROUTE)

    async def close(self) -> None:
        await self._transport.close()

    async def _follow_pages(self, call: Any, tenant: str | None) -> Any:
        """Reads on until it has `limit` items, or without a limit, all of them."""
        pages, cursor, wanted = [], call.cursor, call.limit or float("inf")
        while True:
            update = {"cursor": cursor, "limit": min(wanted, LARGEST_PAGE)}
            pages.append(page := await self._send(call.model_copy(update=update), tenant))
            cursor, wanted = page.cursor, wanted - len(page.items)
            # A short page with a cursor is the call's own way of paging, not the server's cut.
            if not cursor or wanted <= 0 or len(page.items) < LARGEST_PAGE:
                return _joined(pages)

    async def _send(self, call: Call[Any], tenant: str | None) -> Any:
        answer = await self._transport.post(
            route_of(type(call)),
            _encode(call),
            tenant,
            timeout=self._timeout if is_quick(type(call)) else None,
            repeatable=not is_job(type(call)),
        )
        try:
            return call.result.model_validate_json(answer)
        except ValidationError:
            raise ConfigurationError(
                f"The answer to {call.name} is not one that this release of Afterlog knows. "
                "Check the URL, and that the server is not a much later release."
            ) from None


def _encode(call: Call[Any]) -> bytes:
    """Ids that the call made for itself are sent too. Plain defaults are left to the server."""
    fields = type(call).model_fields
    made = {name for name, field in fields.items() if field.default_factory}
    # So a server of an earlier release is not sent a newer option that is merely off or absent.
    off = {n for n in call.model_fields_set if getattr(call, n) is fields[n].default is False}
    off |= {n for n in call.model_fields_set if getattr(call, n) is fields[n].default is None}
    try:
        return call.model_dump_json(include=call.model_fields_set - off | made).encode()
    except PydanticSerializationError:
        raise InvalidInputError(
            f"The arguments of {call.name} are not JSON: they hold a lone surrogate, an object "
            "of another type, or too many levels."
        ) from None


def _with_message_ids(call: Call[Any]) -> Call[Any]:
    """Ids are made before the first try, so that a retry cannot add a message twice."""
    if isinstance(call, Add):
        return call.model_copy(update={"messages": [_with_id(m) for m in call.messages]})
    if isinstance(call, Import):
        return call.model_copy(update={"lines": [_with_id(line) for line in call.lines]})
    return call


def _with_id(message: object) -> object:
    if isinstance(message, dict) and message.get("id") is None:
        return message | {"id": new_id(MESSAGE_PREFIX)}
    return message


def _joined(pages: list[Any]) -> Any:
    last = pages[-1]
    if len(pages) == 1:
        return last
    update = {"items": [item for page in pages for item in page.items]}
    if getattr(last, "receipt", None):
        receipts = ", ".join(page.receipt for page in pages)
        update["warnings"] = [*last.warnings, f"Served in pages, each with a receipt: {receipts}"]
    return last.model_copy(update=update)
