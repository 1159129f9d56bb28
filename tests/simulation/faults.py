"""Faults that strike at any time, and not in the course of one operation."""

import asyncio
from contextlib import suppress
from copy import deepcopy

from afterlog.errors import UnavailableError
from afterlog.services.governance.erasure.purge import CHECK_SECONDS
from tests.simulation.plan import ODDS
from tests.simulation.stores import at_once

_SECONDS_BETWEEN_STRIKES = 0.8
_LOOK_AROUND_SECONDS = 4


class Faults:
    def __init__(self, cluster):
        self._cluster, self._servers, self._random = cluster, cluster.servers, cluster.random
        self._has_lost_the_filter = False
        self._oldest_copy = None

    async def strike(self, plan):
        """Until it is cancelled."""
        self._cluster.odds = {mishap: ODDS[mishap] for mishap in plan.mishaps}
        try:
            while True:
                await asyncio.sleep(self._random.expovariate(1 / _SECONDS_BETWEEN_STRIKES))
                getattr(self, self._random.choice(plan.strikes))()
        finally:
            self._cluster.odds = {}
            self._servers.control.news_delay = 0

    async def blow_over(self, plan):
        """After the purges: strikes the full stores once more, and waits until all is quiet."""
        for strike in {"lose_tables", "lose_working_memory"}.intersection(plan.strikes):
            getattr(self, strike)()
        self._repeat_inserts()
        await asyncio.sleep(self._cluster.quiet_from - self._cluster.loop.time())
        if self._oldest_copy:  # A replica that was cut off all along takes over.
            self._cluster.fail_over(self._oldest_copy)
            await asyncio.sleep(_LOOK_AROUND_SECONDS)
        if self._has_lost_the_filter:
            await asyncio.sleep(CHECK_SECONDS + 1)

    def outage(self):
        server, seconds = (
            self._random.choice(["log", "clickhouse", "working"]),
            self._random.random(),
        )
        if (server, self._cluster.mode) == ("working", "embedded"):
            return  # It is part of the process.
        self._cluster.note("outage", f"{server}, for {seconds:.2f} s")
        self._cluster.down_until[server] = self._cluster.loop.time() + seconds

    def kill(self):
        self._cluster.crash(self._any_process())

    def set_clock_back(self):
        process, seconds = self._any_process(), self._random.choice([0.5, 60, 90_000])
        self._cluster.note("clock set back", f"{process.name}, by {seconds} s")
        process.clock_error -= seconds

    def merge(self):
        self._cluster.note("merge", "")
        self._servers.database.merge()

    def lose_tables(self):
        """An embedded store's go with its folder of projections, between two runs."""
        database, cluster = self._servers.database, self._cluster
        tables = database.contents()
        names = list(tables)
        if cluster.mode == "embedded":
            self.kill()
        elif names and self._random.random() < 0.6:
            filled = [name for name in names if tables[name]]
            names = [
                self._random.choice(self._random.choice([names, filled or names, filled or names]))
            ]
        cluster.note("lost tables", names[0] if len(names) == 1 else "all")
        self._has_lost_the_filter |= "erased" in names
        for name in names:
            database.execute(f"DROP TABLE {name} SYNC", {})

    def lose_working_memory(self):
        self._cluster.note("lost working memory", "")
        for memory in self._servers.working.values():
            at_once(memory.drop())

    def roll_working_memory_back(self):
        """A replica stops following now, and takes over a little later."""
        copy = self._cluster.working_memory()
        self._oldest_copy = self._oldest_copy or deepcopy(copy)
        delay = self._random.uniform(0.1, 1.5)
        self._cluster.quiet_from = max(self._cluster.quiet_from, self._cluster.loop.time() + delay)
        self._cluster.loop.call_later(delay, self._cluster.fail_over, copy)

    def stop_the_workers(self):
        for process in self._cluster.processes.values():
            if process.name.startswith("worker"):
                self._cluster.pause(process, self._random.uniform(1, 3))

    def expire_tails(self):
        self._cluster.note("expired tails", "")
        for memory in self._servers.working.values():
            for partition in memory._partitions.values():
                partition.settled.clear()

    def delay_control_news(self):
        """A process then knows only what it asks for, which is when its lease runs out."""
        self._cluster.note("late control news", "")
        self._servers.control.news_delay = 1

    def _repeat_inserts(self):
        """As the stalest of workers might."""
        for statement in self._servers.inserts:
            with suppress(UnavailableError):
                self._servers.database.execute(*statement)

    def _any_process(self):
        return self._random.choice(list(self._cluster.processes.values()))
