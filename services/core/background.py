"""Jobs that run for as long as the process does."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from tenacity import AsyncRetrying, wait_exponential

from afterlog.errors import AfterlogError, UnavailableError
from afterlog.services.core.runtime import Runtime

logger = logging.getLogger("afterlog")

_FIRST_PAUSE = 0.1
_BACK_OFF = wait_exponential(2 * _FIRST_PAUSE, max=2)
_TRIES_BEFORE_FAULT = 3
_CLEAN_UP_SECONDS = 15
_RECOVERED_SECONDS = 30
"""A step that has lasted this long is working again. Some, such as consumers, never return."""


class Job:
    """Runs a step over and over. An outage is retried for ever, and reported to those who wait."""

    def __init__(self, runtime: Runtime, name: str, step: Callable[[], Awaitable[object]]) -> None:
        self._runtime = runtime
        self._name = name
        self._step = step
        self._failures = 0
        self._stopping = False
        self._task = asyncio.create_task(self._run(), name=f"afterlog {name}")

    async def stop(self) -> None:
        # Cancelling once is not enough: before Python 3.12 `asyncio.wait_for`, which redis-py
        # uses, swallows a cancellation that meets its result.
        self._stopping = True
        while self._task.cancel():
            await asyncio.wait([self._task], timeout=_CLEAN_UP_SECONDS)
        self._runtime.faults.pop(self._name, None)

    async def _run(self) -> None:
        # Setting up to retry costs as much as many a step, so it waits for a failure.
        while not self._stopping:
            try:
                await self._attempt()
            except Exception:  # noqa: BLE001 (a job that died would hang every reader)
                await asyncio.sleep(_FIRST_PAUSE)
                await AsyncRetrying(wait=_BACK_OFF)(self._attempt)

    async def _attempt(self) -> None:
        lasting = asyncio.get_running_loop().call_later(_RECOVERED_SECONDS, self._recovered)
        try:
            if not self._stopping:
                await self._step()
                self._recovered()
        except Exception as error:
            self._failures += 1
            if self._failures >= _TRIES_BEFORE_FAULT:
                self._report(error)
            raise
        finally:
            lasting.cancel()

    def _recovered(self) -> None:
        self._failures = 0
        if self._runtime.faults.pop(self._name, None):
            logger.info("The %s job is running again.", self._name)

    def _report(self, error: Exception) -> None:
        if isinstance(error, AfterlogError):
            fault = error
        else:
            # Any other error's message may quote a customer.
            fault = UnavailableError(f"The {self._name} job failed with {type(error).__name__}.")
            fault.__cause__ = error
        if self._name not in self._runtime.faults:
            logger.error("The %s job is held up, and keeps trying: %s", self._name, fault)
        self._runtime.faults[self._name] = fault
