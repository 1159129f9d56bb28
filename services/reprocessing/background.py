"""Builds that go on in this process after the call that started them has been answered."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from afterlog.streams.errors import AfterlogError

logger = logging.getLogger("afterlog")

_CLEAN_UP_SECONDS = 15


class BackgroundBuilds:
    """A build that is cut short keeps its checkpoints, and resumes when it is started again."""

    def __init__(self) -> None:
        self._tasks: dict[int, asyncio.Task[None]] = {}
        self.problems: dict[int, str] = {}
        """Why a build stopped, by its generation's number."""

    def is_running(self, number: int) -> bool:
        return number in self._tasks and not self._tasks[number].done()

    def start(self, number: int, build: Callable[[], Awaitable[object]]) -> None:
        if not self.is_running(number):
            self.problems.pop(number, None)
            work = self._run(number, build)
            self._tasks[number] = asyncio.create_task(work, name=f"afterlog build {number}")

    async def stop(self, number: int) -> None:
        task = self._tasks.pop(number, None)
        while task and task.cancel():
            await asyncio.wait([task], timeout=_CLEAN_UP_SECONDS)

    async def close(self) -> None:
        for number in list(self._tasks):
            await self.stop(number)

    async def _run(self, number: int, build: Callable[[], Awaitable[object]]) -> None:
        try:
            await build()
        except AfterlogError as error:
            self.problems[number] = str(error)
        except Exception as error:
            logger.exception("The build of generation %d failed", number)
            # Any other error's message may quote a customer.
            self.problems[number] = f"The build failed with {type(error).__name__}. See the log."
