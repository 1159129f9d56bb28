"""Waiting for something in the same process to change."""

import asyncio
import contextlib
from collections.abc import Callable


class Signal:
    """Wakes every waiter to look at its own condition again."""

    def __init__(self) -> None:
        self._changed = asyncio.Event()

    def notify(self) -> None:
        self._changed.set()
        self._changed.clear()

    async def until(self, condition: Callable[[], bool], timeout: float | None) -> bool:
        """Whether the condition came to hold in time."""
        if condition():
            return True
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while not condition():
                    await self._changed.wait()
        return condition()

    async def next(self, timeout: float) -> None:
        """Waits for the next change, or the timeout."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                await self._changed.wait()
