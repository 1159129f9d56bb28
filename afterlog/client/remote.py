"""A server as a backend. Calls behave as they do on a store in this process."""

import asyncio
import random
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from typing import Any, cast
from urllib.parse import quote

import httpx
import orjson
from pydantic import ValidationError
from pydantic_core import PydanticSerializationError
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, wait_exponential

from afterlog.api.base import Call, R
from afterlog.api.ids import MESSAGE_PREFIX, new_id
from afterlog.api.messages import Add, Import
from afterlog.api.protocol import (
    BACKUP_ROUTE,
    LARGEST_PAGE,
    TENANT_HEADER,
    from_problem,
    is_job,
    is_loopback,
    is_paged,
    is_quick,
    route_of,
)
from afterlog.client.settings import ClientSettings
from afterlog.client.tracing import Mask, traced
from afterlog.errors import AfterlogError, ConfigurationError, InvalidInputError, UnavailableError

_CONNECT_SECONDS = 5
_IDLE_SECONDS = 30  # Less than the server's, which thus never closes a connection in use.
_CONNECTIONS = 32
_BACK_OFF = wait_exponential(0.1, max=2)
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout)
_GATEWAY_TROUBLE = (429, 502, 503, 504)


class Transport:
    def __init__(self, settings: ClientSettings) -> None:
        url = _checked_url(settings.url or "")
        self._name = str(url.copy_with(userinfo=b""))
        self._retry_seconds = settings.retry_seconds
        self._tenant = settings.tenant if "tenant" in settings.model_fields_set else None
        # Calls wait here, as httpx's pool takes quadratic time over a long queue of its own.
        self._turns = asyncio.Semaphore(_CONNECTIONS)
        self._http = httpx.AsyncClient(
            base_url=url,
            headers={"Content-Type": "application/json", **_authorization(settings)},
            limits=httpx.Limits(max_connections=None, keepalive_expiry=_IDLE_SECONDS),
            trust_env=not is_loopback(url.host),  # A proxy would be shown keys and messages.
        )

    async def post(
        self, route: str, body: bytes, tenant: str | None, timeout: float | None, repeatable: bool
    ) -> bytes:
        """What is not `repeatable` is sent again only if it cannot have arrived."""
        tenant = tenant or self._tenant
        request = self._http.build_request(
            "POST",
            route,
            content=body,
            headers={TENANT_HEADER: quote(tenant, safe="")} if tenant else None,
            timeout=httpx.Timeout(timeout, connect=_CONNECT_SECONDS),
        )
        deadline = None

        def gives_up(state: RetryCallState) -> bool:
            nonlocal deadline  # From the first failure, which may itself have taken long.
            deadline = deadline or time.monotonic() + self._retry_seconds
            is_unsafe = _setback_of(state).arrived and not repeatable
            return is_unsafe or time.monotonic() + state.upcoming_sleep > deadline

        retrying = AsyncRetrying(
            retry=retry_if_exception_type(_Setback), wait=_pause, stop=gives_up, reraise=True
        )
        try:
            return await retrying(self._send, request)
        except _Setback as setback:
            raise setback.error from None

    async def download(self, route: str) -> AsyncIterator[bytes]:
        timeout = httpx.Timeout(None, connect=_CONNECT_SECONDS)
        try:
            with self._setbacks():
                async with self._http.stream("POST", route, timeout=timeout) as response:
                    if response.is_success:
                        async for chunk in response.aiter_bytes():
                            yield chunk
                    else:
                        await response.aread()
                        raise self._error(response)
        except _Setback as setback:
            raise setback.error from None

    async def close(self) -> None:
        await self._http.aclose()

    async def _send(self, request: httpx.Request) -> bytes:
        async with self._turns:
            with self._setbacks():
                response = await self._http.send(request)
        if response.is_success:
            return response.content
        error = self._error(response)
        if isinstance(error, UnavailableError):
            seconds = response.headers.get("Retry-After", "")
            retry_after = int(seconds) if seconds.isdecimal() else 0
            raise _Setback(error, response.status_code != 429, retry_after)
        raise error

    def _error(self, response: httpx.Response) -> AfterlogError:
        with suppress(ValueError, KeyError, TypeError):
            return from_problem(orjson.loads(response.content), response.status_code)
        answer = f"{self._name} answered {response.status_code} {response.reason_phrase}"
        if response.status_code in _GATEWAY_TROUBLE:
            return UnavailableError(f"{answer}.")
        return ConfigurationError(f"{answer}, not as Afterlog would. Check the URL and any proxy.")

    @contextmanager
    def _setbacks(self) -> Iterator[None]:
        try:
            yield
        except _NEVER_SENT as error:
            message = f"Cannot reach {self._name} ({error}). Is `afterlog serve` running there?"
            raise _Setback(UnavailableError(message), arrived=False) from None
        except httpx.RequestError as error:
            message = (
                f"No whole answer came from {self._name} ({type(error).__name__}). "
                "The call may have taken effect."
            )
            raise _Setback(UnavailableError(message), arrived=True) from None


class _Setback(Exception):
    """A failure that may pass."""

    def __init__(self, error: UnavailableError, arrived: bool, retry_after: float = 0) -> None:
        self.error = error
        self.arrived = arrived
        self.retry_after = retry_after


def _setback_of(state: RetryCallState) -> _Setback:
    return cast(_Setback, state.outcome and state.outcome.exception())


def _pause(state: RetryCallState) -> float:
    return max(_setback_of(state).retry_after, _BACK_OFF(state)) * random.uniform(1, 1.5)


def _checked_url(text: str) -> httpx.URL:
    with suppress(httpx.InvalidURL):
        url = httpx.URL(text.strip())
        if url.scheme in ("http", "https") and url.host and (url.port or 0) < 2**16:
            return url
    raise ConfigurationError("url must look like http://localhost:7700 or https://host/path.")


def _authorization(settings: ClientSettings) -> dict[str, str]:
    key = settings.api_key.get_secret_value().strip() if settings.api_key else ""
    if not (key.isascii() and key.isprintable()):
        raise ConfigurationError("api_key holds characters that no key has. Copy it again.")
    return {"Authorization": f"Bearer {key}"} if key else {}


class RemoteBackend:
    def __init__(self, settings: ClientSettings, mask: Mask | None = None) -> None:
        self._transport = Transport(settings)
        self._mask = mask
        self._timeout = settings.timeout_seconds

    async def call(self, call: Call[R], tenant: str | None = None) -> R:
        return await traced(call, lambda call: self._call(call, tenant), self._mask, remote=True)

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
    try:
        return call.model_dump_json(include=call.model_fields_set | made).encode()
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
