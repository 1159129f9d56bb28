"""Waiting for a change, sharing a request between tasks, and running blocking calls in threads."""

import asyncio
import contextlib
import os
import queue
import sys
import threading
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, TypeVar, cast

from afterlog.errors import UnavailableError

T = TypeVar("T")
U = TypeVar("U")

_CLOSE_SECONDS = 30
_BULK_TURN_SECONDS, _LONGEST_GIVING_WAY = 0.001, 0.02
_BACKGROUND_NICENESS = 10
_HEAD_START_SECONDS = 0.0005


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


class RightOfWay:
    """Lets live calls go ahead of bulk work that shares their event loop."""

    def __init__(self) -> None:
        self._live = 0
        self._ended = Signal()
        self._resumed_at = 0.0

    @contextlib.contextmanager
    def live(self) -> Iterator[None]:
        self._live += 1
        try:
            yield
        finally:
            self._live -= 1
            self._ended.notify()

    async def give_way(self) -> None:
        """For bulk work to call often. However busy the process is, it gets a share."""
        if time.monotonic() >= self._resumed_at + _BULK_TURN_SECONDS:
            await asyncio.sleep(0)
            await self._ended.until(lambda: not self._live, _LONGEST_GIVING_WAY)
            self._resumed_at = time.monotonic()


class Batcher(Generic[T, U]):
    """Serves the calls that gather during one run of a job with a single further run.

    A run starts after each of its calls was made, so its answer is as fresh as one's own would be.
    It is cancelled once nobody waits for it.
    """

    def __init__(self, job: Callable[[list[T]], Awaitable[U]], linger: float = 0) -> None:
        """`linger` is how long a first call waits for others, beyond one turn of the event loop."""
        self._job = job
        self._linger = linger
        self._gathering: _Batch[T, U] | None = None
        self._turn = asyncio.Lock()

    async def submit(self, item: T) -> U:
        batch = self._gathering
        if batch is None or not batch.waiting:
            items: list[T] = []
            batch = self._gathering = _Batch(items, asyncio.create_task(self._run(items)))
        batch.items.append(item)
        batch.waiting += 1
        try:
            return await asyncio.shield(batch.run)
        finally:
            batch.waiting -= 1
            if not batch.waiting:
                batch.run.cancel()

    async def _run(self, items: list[T]) -> U:
        if self._linger:
            await asyncio.sleep(self._linger)
        async with self._turn:
            self._gathering = None
            return await self._job(items)


@dataclass(slots=True)
class _Batch(Generic[T, U]):
    items: list[T]
    run: asyncio.Task[U]
    waiting: int = 0


class Threads:
    """A fixed pool of threads.

    The standard executors refuse work once the interpreter starts to exit, which is just when a
    store that was left open has to flush and close.
    """

    def __init__(self, name: str, count: int = 1, background: bool = False) -> None:
        """Background threads give way to the others, where the system lets one thread do so."""
        self._background = background
        self._jobs: queue.SimpleQueue[tuple[Callable[[], Any], asyncio.Future[Any]] | None]
        self._jobs = queue.SimpleQueue()
        self._threads = [
            threading.Thread(target=self._work, name=f"afterlog-{name}", daemon=True)
            for _ in range(count)
        ]
        for thread in self._threads:
            thread.start()

    def run(self, job: Callable[[], T]) -> asyncio.Future[T]:
        """Cancelling the result skips a job that has not started."""
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._jobs.put((job, future))
        return future

    def close(self) -> None:
        """Waits for the jobs in hand."""
        for _ in self._threads:
            self._jobs.put(None)
        for thread in self._threads:
            thread.join(_CLOSE_SECONDS)

    def _work(self) -> None:
        if self._background and sys.platform == "linux":
            with contextlib.suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), _BACKGROUND_NICENESS)
        while entry := self._jobs.get():
            _run(*entry)
            del entry  # An idle thread must not keep its last job's text alive.


async def in_background(job: Callable[[], T]) -> T:
    """For bulk work in Python, which would otherwise stop every other task until it is done."""
    return await _background_thread().run(job)


async def in_another_process(job: Callable[[], T]) -> T:
    """For a pattern over a long text, which even in a thread keeps the interpreter to itself.

    The job must pickle. The helper process imports the main module, so this is not for a library.
    """
    from anyio import BrokenWorkerProcess, to_process

    try:
        return await to_process.run_sync(_giving_way, job, cancellable=True)
    except BrokenWorkerProcess:
        raise UnavailableError("The server's helper process has died. Try again.") from None


def _giving_way(job: Callable[[], T]) -> T:
    with contextlib.suppress(OSError):
        os.setpriority(os.PRIO_PROCESS, 0, _BACKGROUND_NICENESS)
    return job()


@cache
def _background_thread() -> Threads:
    # At its usual priority, since it holds the interpreter while the others wait.
    return Threads("bulk")


async def all_of(steps: Iterable[Awaitable[T]]) -> list[T]:
    """Unlike `gather`, it lets every step end before it raises the first error."""
    outcomes = await asyncio.gather(*steps, return_exceptions=True)
    for outcome in outcomes:
        if isinstance(outcome, BaseException):
            raise outcome
    return cast(list[T], outcomes)


async def meanwhile(job: Awaitable[T], work: Callable[[], U]) -> tuple[T, U]:
    """Does some work on this thread while another is busy with a job, outside the interpreter."""
    running = asyncio.ensure_future(job)
    try:
        # Until this thread waits, the other cannot get the interpreter to start the job.
        await asyncio.wait([running], timeout=_HEAD_START_SECONDS)
        done = work()
        return await running, done
    finally:
        running.cancel()


def _run(job: Callable[[], T], future: asyncio.Future[T]) -> None:
    if future.cancelled():
        return
    result, failure = None, None
    try:
        result = job()
    except Exception as error:  # noqa: BLE001 (the waiting task gets it)
        failure = error
    with contextlib.suppress(RuntimeError):  # The loop has closed, so nobody is waiting.
        future.get_loop().call_soon_threadsafe(settle, future, result, failure)


def settle(future: asyncio.Future[Any], result: object, failure: Exception | None) -> None:
    """Completes a future, unless its waiter has given up."""
    if future.done():
        return
    if failure is None:
        future.set_result(result)
    else:
        future.set_exception(failure)
