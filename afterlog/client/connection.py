"""A backend on an event loop of its own, so that any thread or loop can call it.

Folding and ranking then never hold up the application's loop.
"""

import asyncio
import atexit
import os
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, TypeVar

from afterlog.api.base import Backend, Call, R
from afterlog.errors import ConfigurationError

T = TypeVar("T")

_CLOSING_SECONDS = 5


class BackendThread:
    def __init__(self, open_backend: Callable[[], Awaitable[Backend]]) -> None:
        self._pid = os.getpid()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._serve, name="afterlog", daemon=True)
        self._thread.start()
        self._guard = threading.Lock()
        self._closing: Future[None] | None = None
        self._running: set[asyncio.Task[Any]] = set()
        self._opening = asyncio.run_coroutine_threadsafe(self._open(open_backend), self._loop)
        atexit.register(self.close)

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        """Blocks until the work is done on the backend's loop."""
        future = self._submit(work)
        try:
            return future.result()
        finally:
            future.cancel()  # For Ctrl-C.

    async def call(self, call: Call[R], tenant: str | None) -> R:
        if threading.current_thread() is not self._thread:
            return await asyncio.wrap_future(self._submit(self.call(call, tenant)))
        return await (await self.opened()).call(call, tenant)

    async def opened(self) -> Backend:
        if not self._opening.done():
            await asyncio.shield(asyncio.wrap_future(self._opening))
        return self._opening.result()

    def close(self) -> None:
        """Blocks until the store is closed. It may be called twice."""
        if os.getpid() != self._pid:
            return
        with self._guard:
            if self._closing is None:
                self._closing = asyncio.run_coroutine_threadsafe(self._close(), self._loop)
                self._closing.add_done_callback(self._stop)
        self._thread.join()
        atexit.unregister(self.close)
        self._closing.result()

    def _submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        if os.getpid() != self._pid:
            work.close()
            raise ConfigurationError(
                "This Memory was opened before the process forked. Open it in the child instead."
            )
        with self._guard:
            if self._closing is None:
                return asyncio.run_coroutine_threadsafe(self._tracked(work), self._loop)
        work.close()
        raise ConfigurationError("This Memory has been closed. Open another.")

    async def _open(self, open_backend: Callable[[], Awaitable[Backend]]) -> Backend:
        backend = await open_backend()
        # Exit hooks run last first, and ours needs what those of chdb and weakref tear down.
        atexit.unregister(self.close)
        atexit.register(self.close)
        return backend

    async def _tracked(self, work: Coroutine[Any, Any, T]) -> T:
        task = asyncio.current_task()
        assert task is not None
        self._running.add(task)
        try:
            return await work
        finally:
            self._running.discard(task)

    async def _close(self) -> None:
        if self._running:
            _, late = await asyncio.wait(self._running, timeout=_CLOSING_SECONDS)
            for task in late:
                task.cancel()
        (backend,) = await asyncio.gather(self.opened(), return_exceptions=True)
        if not isinstance(backend, BaseException):
            await backend.close()

    def _stop(self, _: object) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)

    def _serve(self) -> None:
        try:
            self._loop.run_forever()
        finally:
            self._loop.close()


@dataclass(frozen=True, slots=True)
class Connection:
    """One tenant's way to a backend."""

    thread: BackendThread
    tenant: str | None = None
    """By default the one in the settings, or that of the API key."""

    async def call(self, call: Call[R]) -> R:
        return await self.thread.call(call, self.tenant)

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        return self.thread.run(work)
