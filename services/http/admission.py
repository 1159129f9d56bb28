"""Shares a server between tenants, and sheds what it cannot take.

Bulk calls have a narrow lane of their own. However many a tenant sends, one runs at a time, so
reads always find a free slot.
"""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass

from afterlog.services.settings import Settings
from afterlog.streams.errors import OverloadedError, UnavailableError

WAIT_SECONDS = 5.0

_BULK_BYTES = 64 * 1024
_BULK_CALLS = 2
_WAITING_PER_TENANT = 64
_QUIET_SECONDS = 2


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


class Admission:
    def __init__(self, settings: Settings) -> None:
        self._ordinary = Lane(settings.tenant_calls, settings.server_calls)
        self._bulk = Lane(1, _BULK_CALLS)
        self._last_ordinary = -math.inf

    @property
    def is_quiet(self) -> bool:
        """Whether bulk calls have had the server to themselves of late."""
        return time.monotonic() - self._last_ordinary > _QUIET_SECONDS

    def admit(self, tenant: str, body_bytes: int | None) -> AbstractAsyncContextManager[None]:
        """Comes before the body is read, which bounds the memory that bodies take."""
        if body_bytes is None or body_bytes > _BULK_BYTES:
            return self._bulk.admit(tenant)
        self._last_ordinary = time.monotonic()
        return self._ordinary.admit(tenant)


@asynccontextmanager
async def _slot(
    slots: asyncio.Semaphore, refusal: Callable[[], UnavailableError]
) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(WAIT_SECONDS):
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
