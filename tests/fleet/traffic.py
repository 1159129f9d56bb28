"""Steady writes and reads, which know at each moment what a right answer is."""

import itertools
import threading
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from afterlog.errors import UnavailableError
from tests.fleet.harness import wait_until

_CUSTOMERS = 8
_PAUSE = 0.06
_START = datetime(2025, 3, 1, tzinfo=UTC)


class Traffic:
    def __init__(self, memory):
        self._memory = memory
        run = uuid.uuid4().hex[:8]
        self.acknowledged = {f"{run}-{n}": [] for n in range(_CUSTOMERS)}
        self.reads = Counter()
        """How many were fresh, stale and unavailable."""
        self._stopping = threading.Event()
        self._pool = ThreadPoolExecutor(2)

    def __enter__(self):
        self._running = [self._pool.submit(self._write), self._pool.submit(self._read)]
        return self

    def __exit__(self, *exception):
        self._stopping.set()
        self._pool.shutdown()
        self._raise_any_failure()

    @property
    def written(self):
        return sum(map(len, self.acknowledged.values()))

    def writes_go_on(self):
        goal = self.written + 2 * _CUSTOMERS
        self.until(lambda: self.written >= goal, "more writes are acknowledged")

    def is_healthy(self):
        """Waits until writes go on, and every customer's memory has been read fresh after that."""
        self.writes_go_on()
        for user in self.acknowledged:
            self.until(lambda user=user: self._check(user) == "fresh", "reads are fresh")

    def reads_notice(self):
        before = self.reads["stale"] + self.reads["unavailable"]
        self.until(lambda: self.reads["stale"] + self.reads["unavailable"] > before, "reads say so")

    def until(self, condition, what):
        wait_until(lambda: self._raise_any_failure() or condition(), what)

    def _raise_any_failure(self):
        for running in self._running:
            if running.done():
                running.result()

    def _write(self):
        for n, user in enumerate(itertools.cycle(self.acknowledged)):
            turn = len(self.acknowledged[user])
            message = {
                "id": f"m{turn}",
                "role": "user",
                "content": f"My order ORD-{700000 + n} has not arrived",
                "at": _START + timedelta(minutes=n),
                "session": f"s{turn // 2}",  # So that new keys are minted all along.
            }
            wait_until(lambda: self._add(user, message), "a write is taken")  # noqa: B023
            self.acknowledged[user].append(message["id"])
            if self._stopping.wait(_PAUSE):
                return

    def _add(self, user, message):
        with suppress(UnavailableError):
            return self._memory.add(message, user=user, wait=False)

    def _read(self):
        for user in itertools.cycle(self.acknowledged):
            self.reads[self._check(user)] += 1
            if self._stopping.wait(_PAUSE):
                return

    def _check(self, user):
        known = len(self.acknowledged[user])
        try:
            history = self._memory.history(user=user)
        except UnavailableError:
            return "unavailable"
        assert [message.id for message in history] == [f"m{n}" for n in range(len(history))]
        if history.stale:
            assert history, "a stale read passed for an empty memory"
            return "stale"
        assert len(history) >= known, "a read missed an acknowledged write, and did not say so"
        return "fresh"
