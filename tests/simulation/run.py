"""One seed: traffic under faults, and then, with the faults over, a look at everything stored."""

import asyncio
import logging
import random
import traceback
from collections import Counter
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from unittest.mock import patch

from afterlog.errors import AfterlogError
from afterlog.services.core.background import Job
from tests.simulation import aftermath
from tests.simulation.clickhouse import Database
from tests.simulation.clock import determined_by
from tests.simulation.cluster import Cluster
from tests.simulation.faults import Faults
from tests.simulation.model import Model, numbers_in
from tests.simulation.plan import Plan
from tests.simulation.workload import Workload

_CLIENTS = 3
_ACTIONS = 4
_LONGEST_STORM = 15
"""Tables that are dropped every second could keep a call from ever getting through."""
_PATIENCE = 120
"""In virtual seconds. A run takes about ten."""


@dataclass
class Outcome:
    seed: int
    trace: list[str] = field(default_factory=list)
    counts: Counter = field(default_factory=Counter)
    failure: str | None = None


def simulate(seed, open_database=lambda: nullcontext(Database())):
    with determined_by(seed) as loop, open_database() as database:
        return _Run(seed, loop, database).to_the_end()


class _Run(logging.Handler):
    def __init__(self, seed, loop, database):
        super().__init__()
        self._outcome = Outcome(seed)
        self._random = random.Random(seed)
        self._loop, self._database = loop, database
        self._plan = Plan.of(seed)
        self._model = Model(self._plan.subjects)

    def to_the_end(self):
        loop, logger, attempt = self._loop, logging.getLogger("afterlog"), Job._attempt

        async def watched(job):
            try:
                await attempt(job)
            except Exception as error:
                if not isinstance(error, AfterlogError):
                    self._fail(error)
                raise

        # An error that nobody waits for any more is no failure.
        loop.set_exception_handler(
            lambda _, said: "handle" in said and self._fail(said["exception"])
        )
        with patch.object(logger, "handlers", [self]), patch.object(Job, "_attempt", watched):
            self._main = loop.create_task(self._within_patience())
            loop.run_until_complete(self._main)
            while tasks := asyncio.all_tasks(loop):
                for task in tasks:
                    task.cancel()
                loop.run_until_complete(asyncio.wait(tasks, timeout=1))
        return self._outcome

    def emit(self, record):
        self._note("logged", record.getMessage())
        if numbers_in(record.getMessage()):
            self._fail(AssertionError("a customer's text was logged"))

    def _note(self, what, detail):
        if not self._main.done():
            self._outcome.counts[what] += 1
            self._outcome.trace.append(f"{self._loop.time():9.4f} {what}: {detail}")

    def _fail(self, error):
        if self._outcome.failure is None and not self._main.done():
            self._outcome.failure = "".join(traceback.format_exception(error, limit=-6))
            self._main.cancel()

    async def _within_patience(self):
        self._loop.call_later(_PATIENCE, self._fail, AssertionError("the store never recovered"))
        try:
            await self._run()
        except BaseException as error:  # noqa: BLE001 (it is the outcome)
            self._outcome.failure = self._outcome.failure or "".join(
                traceback.format_exception(error, limit=-6)
            )

    async def _run(self):
        plan = self._plan
        cluster = Cluster(plan.mode, self._database, self._random, self._note)
        partitions = len(cluster.servers.events.records)
        workload = Workload(self._model, cluster.call, self._random, self._note, partitions)
        workload.clocks_are_right = "set_clock_back" not in plan.strikes
        self._note(plan.mode, plan)
        with cluster.running():
            faults = Faults(cluster)
            if "delay_control_news" in plan.strikes:  # Alone, since any other call renews a lease.
                faults.delay_control_news()
                await workload.add_around_an_erasure(self._model.subjects[0])
            striking = asyncio.create_task(faults.strike(plan))
            self._loop.call_later(_LONGEST_STORM, striking.cancel)
            clients = [self._repeat(workload.act, _ACTIONS, 0.4) for _ in range(_CLIENTS)]
            operator = self._repeat(workload.operate, plan.switches, 1)
            await asyncio.gather(*clients, operator)
            striking.cancel()
            await self._check_in_calm(cluster, faults, workload)

    async def _repeat(self, action, times, longest_pause):
        for _ in range(times):
            await asyncio.sleep(self._random.random() ** 2 * longest_pause)
            await action()

    async def _check_in_calm(self, cluster, faults, workload):
        self._note("calm", "")
        await workload.sync()  # So that what is still on its way arrives after the purges.
        await faults.blow_over(self._plan)
        await workload.settle()
        model, servers, runtime = self._model, cluster.servers, cluster.serving[0].service.runtime
        aftermath.check_erased_text_is_gone(model, servers)
        for process in cluster.serving:
            subjects = process.service.runtime.backlog._subjects.values()
            model.check_stored(str([subject._entries for subject in subjects]), "a server")
        await workload.insist(partial(aftermath.check_keys_are_destroyed, model, runtime))
        await aftermath.check_a_rebuild(model, servers.database.contents, runtime, workload)
