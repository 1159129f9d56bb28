"""Backpressure: shares a server between tenants, and sheds what it cannot take.

Bulk calls have a narrow lane of their own. However many a tenant sends, one runs at a time, so
reads always find a free slot. A call takes its slot only once its body is whole, so a client that
stalls holds up nobody. Until then it is the bytes that are counted.
"""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass, field

from starlette.requests import ClientDisconnect, Request

from afterlog.api.validation import (
    MAX_REQUEST_BYTES,
)
from afterlog.errors import InvalidInputError, LimitExceededError, OverloadedError, UnavailableError
from afterlog.services.core.settings import Settings

BODY_SECONDS = 30


def declared_size(request: Request) -> int | None:
    """Refuses a body that is too large before any of it is read. None if it comes in chunks."""
    if request.headers.get("content-encoding", "identity") != "identity":
        raise InvalidInputError("The body must not be compressed.")
    if "transfer-encoding" in request.headers:
        return None
    return within_limit(int(request.headers.get("content-length", 0)))


def within_limit(size: int) -> int:
    if size > MAX_REQUEST_BYTES:
        raise LimitExceededError(
            f"The request is over the limit of {MAX_REQUEST_BYTES // 2**20} MiB. Send its "
            "messages in several."
        )
    return size


WAIT_SECONDS = 5.0

_BULK_BYTES = 64 * 1024
_BULK_CALLS = 2
_WAITING_PER_TENANT = 64
_QUIET_SECONDS = 2
_TENANT_BYTES = 8 * MAX_REQUEST_BYTES
_SERVER_BYTES = 4 * _TENANT_BYTES
_SLOW_SECONDS = 2


@dataclass(slots=True)
class _Share:
    slots: asyncio.Semaphore
    present: int = 0
    """Calls that are running or waiting."""


class Lane:
    """A call waits for one of its tenant's slots first, so no tenant can fill the common queue."""

    def __init__(self, per_tenant: int, in_all: int) -> None:
        self._per_tenant = per_tenant
        self._slots = asyncio.Semaphore(in_all)
        self._shares: dict[str, _Share] = {}

    @asynccontextmanager
    async def admit(self, tenant: str) -> AsyncIterator[None]:
        share = self._shares.setdefault(tenant, _Share(asyncio.Semaphore(self._per_tenant)))
        if share.present >= self._per_tenant + _WAITING_PER_TENANT:
            raise _over_share()
        share.present += 1
        try:
            async with _slot(share.slots, _over_share), _slot(self._slots, _full):
                yield
        finally:
            share.present -= 1
            if not share.present:
                del self._shares[tenant]


@dataclass(eq=False, slots=True)
class _Body:
    tenant: str
    expected: int
    arriving: asyncio.Timeout | None = None
    """Its deadline, until it is whole."""
    size: int = 0
    began: float = field(default_factory=time.monotonic)
    was_dropped: bool = False


class Buffers:
    """Bounds the memory that bulk bodies take, from their first bytes until they are answered."""

    def __init__(self) -> None:
        self._held: set[_Body] = set()

    @asynccontextmanager
    async def read(self, tenant: str, request: Request) -> AsyncIterator[bytes]:
        body = _Body(tenant, declared_size(request) or MAX_REQUEST_BYTES)
        try:
            yield await self._receive(body, request)
        finally:
            self._held.discard(body)

    async def _receive(self, body: _Body, request: Request) -> bytes:
        data = bytearray()
        try:
            async with asyncio.timeout(BODY_SECONDS) as body.arriving:
                async for chunk in request.stream():
                    body.size = within_limit(body.size + len(chunk))
                    if body.size > _BULK_BYTES and not body.was_dropped:
                        self._held.add(body)
                        self._make_room(body)
                    data += chunk
        except (TimeoutError, ClientDisconnect):
            if body.was_dropped:
                raise _over_share() from None
            raise UnavailableError(f"The body did not arrive within {BODY_SECONDS} s.") from None
        body.arriving = None
        return bytes(data)

    def _make_room(self, body: _Body) -> None:
        own = [other for other in self._held if other.tenant == body.tenant]
        if not self._fit(body, own, _TENANT_BYTES):
            raise _over_share()
        if not self._fit(body, list(self._held), _SERVER_BYTES):
            raise _full()

    def _fit(self, body: _Body, among: list[_Body], limit: int) -> bool:
        """Drops unfinished bodies that are slow, or larger than this one will be, as it must."""
        excess, slow = sum(other.size for other in among) - limit, time.monotonic() - _SLOW_SECONDS
        for other in sorted(among, key=lambda other: -other.size) if excess > 0 else ():
            gives_way = other is not body and (other.began < slow or other.size > body.expected)
            if excess > 0 and gives_way and other.arriving and not other.arriving.expired():
                other.was_dropped = True
                other.arriving.reschedule(0)
                self._held.remove(other)
                excess -= other.size
        return excess <= 0


class Admission:
    def __init__(self, settings: Settings) -> None:
        self._ordinary = Lane(settings.tenant_calls, settings.server_calls)
        self._bulk = Lane(1, _BULK_CALLS)
        self._buffers = Buffers()
        self._last_ordinary = -math.inf

    @property
    def is_quiet(self) -> bool:
        """Whether bulk calls have had the server to themselves of late."""
        return time.monotonic() - self._last_ordinary > _QUIET_SECONDS

    @asynccontextmanager
    async def admit(self, tenant: str, request: Request) -> AsyncIterator[bytes]:
        """Gives the request's body, once the call may run."""
        async with self._buffers.read(tenant, request) as body:
            lane = self._bulk if len(body) > _BULK_BYTES else self._ordinary
            if lane is self._ordinary:
                self._last_ordinary = time.monotonic()
            async with lane.admit(tenant):
                yield body


@asynccontextmanager
async def _slot(
    slots: asyncio.Semaphore, refusal: Callable[[], UnavailableError]
) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(WAIT_SECONDS) if slots.locked() else nullcontext():
            await slots.acquire()
    except TimeoutError:
        raise refusal() from None
    try:
        yield
    finally:
        slots.release()


def _over_share() -> UnavailableError:
    return OverloadedError("This tenant has too many calls under way. Send fewer at once.")


def _full() -> UnavailableError:
    return UnavailableError("The server is overloaded. Try again shortly.")
