"""Starts helper processes when there is enough for them to do, and talks to them."""

import logging
import os
import socket
import struct
import subprocess
import sys
from collections import deque
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path

from afterlog.projections.extraction.reader import RULES_VERSION
from afterlog.projections.read_ahead.parcels import Parcel, Readings

logger = logging.getLogger("afterlog")

_MOST_BY_DEFAULT = 2
"""The rest of the fold cannot keep more than these busy."""
_WORTH_STARTING = 3000
"""Turns. A helper takes as long to load the rules as the fold does to read this many."""
_PARCELS_IN_HAND = 3
_STUCK = struct.pack("ll", 5, 0)
"""Five seconds, as a `timeval`."""


class Helper:
    """It says that it is ready, and then answers parcels in the order in which they were sent."""

    def __init__(self) -> None:
        self.was_ready = False
        self._takers: deque[Callable[[Readings], object] | None] = deque([None])
        ours, theirs = socket.socketpair()
        with ours, theirs:
            self._process = _start(theirs.fileno())
            ours.setblocking(True)
            for timeout in (socket.SO_SNDTIMEO, socket.SO_RCVTIMEO):
                ours.setsockopt(socket.SOL_SOCKET, timeout, _STUCK)
            self._connection = Connection(ours.detach())

    @property
    def is_gone(self) -> bool:
        return self._connection.closed

    @property
    def has_room(self) -> bool:
        return self.was_ready and not self.is_gone and len(self._takers) < _PARCELS_IN_HAND

    def send(self, parcel: Parcel, take: Callable[[Readings], object]) -> None:
        try:
            self._connection.send(parcel)
            self._takers.append(take)
        except OSError:
            self.close()

    def collect(self) -> None:
        """Hands over the answers that have come, without waiting for others."""
        try:
            while not self.is_gone and self._connection.poll():
                readings = self._connection.recv()
                self.was_ready = True
                if take := self._takers.popleft():
                    take(readings)
        except (OSError, EOFError):
            self.close()

    def disown(self) -> None:
        """The answers still to come are not wanted, and their takers hold customers' words."""
        self._takers = deque([None] * len(self._takers))

    def close(self) -> None:
        self._takers.clear()
        self._connection.close()
        self._process.kill()
        self._process.wait()


class Helpers:
    """Those of one store in this process. For one thread."""

    def __init__(self, count: int | None) -> None:
        self._count = _spare_cores() if count is None else count
        self._running: list[Helper] = []
        self._turns_without = 0

    def tidy(self) -> None:
        """Between batches, throws late answers away and clears up after helpers that ended."""
        for helper in self._running:
            helper.disown()
            helper.collect()
        if any(helper.is_gone and not helper.was_ready for helper in self._running):
            self._give_up("it ended at once")
        self._running = [helper for helper in self._running if not helper.is_gone]

    def for_batch(self, turns: int) -> list[Helper]:
        self.tidy()
        if len(self._running) < self._count:
            self._turns_without += turns
            if self._turns_without >= _WORTH_STARTING:
                self._start()
        return self._running

    def close(self) -> None:
        self._count = 0
        while self._running:
            self._running.pop().close()

    def _start(self) -> None:
        self._turns_without = 0
        try:
            while len(self._running) < self._count:
                self._running.append(Helper())
        except OSError as error:
            self._give_up(str(error))

    def _give_up(self, cause: str) -> None:
        logger.warning(
            "Cannot run a helper process for the rules (%s), so large imports will be slower. "
            "Set rule_processes to 0 to do without.",
            cause,
        )
        self.close()


def _spare_cores() -> int:
    """None in a frozen or embedding program, whose `sys.executable` is the program itself."""
    if not Path(sys.executable or "").name.lower().startswith("python"):
        return 0
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(cores - 1, _MOST_BY_DEFAULT)


def _start(descriptor: int) -> "subprocess.Popen[bytes]":
    """Not through `multiprocessing`, which would run the application's main module again."""
    variables = {k: v for k, v in os.environ.items() if not k.startswith("AFTERLOG_")}
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __package__, str(descriptor), str(RULES_VERSION)],
        env=variables | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,  # A traceback may quote a customer.
        pass_fds=[descriptor],
        start_new_session=True,  # Ctrl-C is for the application to handle.
    )
