"""Runs an ASGI application on the current event loop, and stops it gracefully."""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from afterlog.errors import ConfigurationError
from afterlog.services.http.admission import BODY_SECONDS

GRACE_SECONDS = 20
HEADER_SECONDS = 10

_HEADER_BYTES = 64 * 1024
_IDLE_SECONDS = 75  # Longer than the 60 of common load balancers.


class _Connection(HttpToolsProtocol):
    """Uvicorn times only a silence after an answer, and closes on a client that is still sending.

    Here a connection with no request in hand always has a deadline, which no trickle puts off.
    """

    _deadline: asyncio.TimerHandle | None = None
    _is_in_body = False
    _may_stay_open = True
    _header_bytes = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._close_in(HEADER_SECONDS)

    def connection_lost(self, exc: Exception | None) -> None:
        self._close_in(None)
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        cycle, was_in_body = self.cycle, self._is_in_body
        super().data_received(data)
        if self.cycle is not cycle or was_in_body:
            return
        if not self._header_bytes and (cycle is None or cycle.response_complete):
            self._close_in(HEADER_SECONDS)
        self._header_bytes += len(data)
        if self._header_bytes > _HEADER_BYTES and not self.transport.is_closing():
            self.send_400_response("The headers are over the limit of 64 KiB.")

    def on_headers_complete(self) -> None:
        self._close_in(None)
        super().on_headers_complete()
        self._is_in_body, self._header_bytes = True, 0
        # Closing with a body unread resets the connection, and the client never sees the refusal.
        self._may_stay_open, self.cycle.keep_alive = self.cycle.keep_alive, True

    def on_message_complete(self) -> None:
        super().on_message_complete()
        self._is_in_body = False
        self.cycle.keep_alive &= self._may_stay_open
        if self.cycle.response_complete:
            self._close_in(_IDLE_SECONDS if self.cycle.keep_alive else 0)

    def on_response_complete(self) -> None:
        super().on_response_complete()
        if self.cycle.response_complete and not self.transport.is_closing():
            # Uvicorn throws away what is left of a body that was answered early.
            self._close_in(BODY_SECONDS if self._is_in_body else _IDLE_SECONDS)

    def _close_in(self, seconds: float | None) -> None:
        if self._deadline:
            self._deadline.cancel()
        if seconds is not None:
            self._deadline = self.loop.call_later(seconds, self.transport.close)


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Uvicorn would raise a signal again once it has stopped, before the store is closed."""
        yield


def bind(host: str, port: int) -> socket.socket:
    try:
        family, *_ = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        # asyncio turns Nagle's algorithm off only where the protocol is named.
        listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    except (OSError, UnicodeError):
        raise ConfigurationError(f"Cannot listen on {host!r}: no such address.") from None
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise ConfigurationError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another port or host."
        ) from None
    return listener


@asynccontextmanager
async def listening(app: ASGIApp, listener: socket.socket) -> AsyncIterator[None]:
    """On leaving, it takes no more connections, and lets the requests in hand finish."""
    config = uvicorn.Config(
        app,
        http=_Connection,
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=_IDLE_SECONDS,
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    server = _Server(config)
    listener.listen(config.backlog)
    serving = asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        server.should_exit = True
        await serving
