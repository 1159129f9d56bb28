"""Progress on stderr: a bar on a terminal, and a line now and then in a log.

It is slow to load, so a command imports it only when it runs.
"""

import asyncio
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from afterlog.api.base import Backend, Call, R
from afterlog.api.operations import Status, StoreStatus, Sync, Synced
from afterlog.errors import AfterlogError, ForbiddenError
from afterlog.services.cli.output import console, note

Update = Callable[[str, float | None], None]
"""Takes what has been done in words, and as a share of the whole if that is known."""

_POLL_SECONDS = 0.5
_LOG_SECONDS = 5


@contextmanager
def progress(title: str) -> Iterator[Update]:
    errors = console(sys.stderr)
    if not errors.is_interactive:
        yield _log_lines(title)
        return
    columns = (
        TextColumn(title),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}", markup=False),
    )
    with Progress(
        *columns, console=errors, transient=True, redirect_stdout=False, redirect_stderr=False
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, share: bar.update(
            task, description=done, completed=share, total=None if share is None else 1
        )


async def call_with_progress(
    backend: Backend, call: Call[R], title: str, records_done: Callable[[StoreStatus], int]
) -> R:
    work = asyncio.ensure_future(backend.call(call))
    try:
        with progress(title) as update:
            while not (await asyncio.wait([work], timeout=_POLL_SECONDS))[0]:
                try:
                    status = await backend.call(Status.of())
                except ForbiddenError:  # An agent's key may wait, but not watch.
                    await asyncio.wait([work])
                    break
                except (AfterlogError, OSError):  # The work reports its own failures.
                    continue
                done, total = records_done(status), status.records
                update(f"{done:,} of {total:,} records", done / total if total else None)
        return work.result()
    finally:
        work.cancel()
        await asyncio.wait([work])  # It must have let go of the backend before that is closed.


async def sync_with_progress(backend: Backend, call: Sync) -> Synced:
    return await call_with_progress(backend, call, "Catching up", _records_synced)


def _records_synced(store: StoreStatus) -> int:
    return store.records - max(store.lag.values(), default=0)


def records_rebuilt(store: StoreStatus) -> int:
    newer = [each.records for each in store.generations if each.number > store.generation]
    return newer[-1] if newer else 0


def _log_lines(title: str) -> Update:
    last_time, last_done = time.monotonic(), ""

    def update(done: str, share: float | None) -> None:
        nonlocal last_time, last_done
        if done != last_done and time.monotonic() - last_time >= _LOG_SECONDS:
            last_time, last_done = time.monotonic(), done
            note(f"{title}: {done}" + ("" if share is None else f" ({share:.0%})"))

    return update
