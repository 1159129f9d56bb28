"""Sends one request to a server, and sends it again where that is safe."""

import asyncio
import random
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from urllib.parse import quote

import httpx
import orjson

from afterlog.services.http.protocol import TENANT_HEADER, from_problem, is_loopback
from afterlog.services.settings import Settings
from afterlog.streams.errors import AfterlogError, ConfigurationError, UnavailableError

_CONNECT_SECONDS = 5
_IDLE_SECONDS = 30  # Less than the server's, which thus never closes a connection in use.
_CONNECTIONS = 32
_FIRST_PAUSE = 0.1
_LONGEST_PAUSE = 2.0
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout)
_GATEWAY_TROUBLE = (429, 502, 503, 504)


class Transport:
    def __init__(self, settings: Settings) -> None:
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
        pause, deadline = _FIRST_PAUSE, None
        while True:
            try:
                return await self._send(request)
            except _Setback as setback:
                deadline = deadline or time.monotonic() + self._retry_seconds
                wait = max(setback.retry_after, pause) * random.uniform(1, 1.5)
                if (setback.arrived and not repeatable) or time.monotonic() + wait > deadline:
                    raise setback.error from None
            await asyncio.sleep(wait)
            pause = min(pause * 2, _LONGEST_PAUSE)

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


def _checked_url(text: str) -> httpx.URL:
    with suppress(httpx.InvalidURL):
        url = httpx.URL(text.strip())
        if url.scheme in ("http", "https") and url.host and (url.port or 0) < 2**16:
            return url
    raise ConfigurationError("url must look like http://localhost:7700 or https://host/path.")


def _authorization(settings: Settings) -> dict[str, str]:
    key = settings.api_key.get_secret_value().strip() if settings.api_key else ""
    if not (key.isascii() and key.isprintable()):
        raise ConfigurationError("api_key holds characters that no key has. Copy it again.")
    return {"Authorization": f"Bearer {key}"} if key else {}
