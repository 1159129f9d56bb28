"""Makes a run a function of its seed: time is virtual, randomness seeded, and threads are gone."""

import asyncio
import os
import random
import time
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from unittest.mock import patch

from afterlog.streams.concurrency import Threads

_EPOCH = 1_750_000_000

PROCESS = ContextVar("process", default=None)
"""The simulated process that the running task belongs to."""


class VirtualLoop(asyncio.BaseEventLoop):
    """Where a real loop would sleep, this one moves its clock on."""

    def __init__(self):
        super().__init__()
        self.now = 0.0
        self._selector = self
        self.set_task_factory(_owned_task)

    def time(self):
        return self.now

    def time_ns(self):
        process = PROCESS.get()
        return int((_EPOCH + self.now + (process.clock_error if process else 0)) * 1e6) * 1000

    def select(self, timeout):
        assert timeout is not None, "every task waits for another"
        self.now += timeout

    def _process_events(self, events):
        pass

    def _write_to_self(self):
        pass


def _owned_task(loop, coroutine, **options):
    task = asyncio.Task(coroutine, loop=loop, **options)
    if process := (options.get("context") or {}).get(PROCESS) or PROCESS.get():
        process.tasks.append(task)
    return task


def _run_inline(threads, job):
    future = asyncio.get_running_loop().create_future()
    try:
        future.set_result(job())
    except Exception as error:  # noqa: BLE001 (the waiting task gets it)
        future.set_exception(error)
    return future


@contextmanager
def determined_by(seed):
    """Gives the loop. It changes the whole process, which must be doing nothing else."""
    loop = VirtualLoop()
    replacements = [
        (time, "monotonic", loop.time),
        (time, "time_ns", loop.time_ns),
        (os, "urandom", random.Random(f"bytes {seed}").randbytes),
        (Threads, "__init__", lambda *arguments, **options: None),
        (Threads, "run", _run_inline),
        (Threads, "close", lambda threads: None),
    ]
    with ExitStack() as stack:
        stack.callback(loop.close)
        for replacement in replacements:
            stack.enter_context(patch.object(*replacement))
        yield loop
