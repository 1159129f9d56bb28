"""How a command that serves is told to stop."""

import asyncio
import signal
from collections.abc import Callable

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


async def until_stopped(announce: Callable[[], None] = lambda: None) -> None:
    """Waits for Ctrl-C or SIGTERM. Whoever hears `announce` may send one at once."""
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    for number in _SIGNALS:
        loop.add_signal_handler(number, stop.set)
    announce()
    await stop.wait()
    for number in _SIGNALS:
        loop.remove_signal_handler(number)  # A second signal does not wait.
