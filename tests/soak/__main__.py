"""Soaks a real fleet in the simulation's traffic, with random kills. See docs/contributing.md."""

import argparse
import asyncio
import json
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path

from afterlog.client.remote import RemoteBackend
from afterlog.services.core.settings import load_settings
from deploy.local.stack import Stack
from tests.simulation.model import Model
from tests.simulation.workload import Workload
from tests.soak.fleet import PARTITIONS, Fleet

_SUBJECTS = [(tenant, f"customer-{n}") for tenant in ("north", "south") for n in range(15)]
_CLIENTS = 4
_LONGEST_PAUSES = {"client": 1.5, "operator": 150, "faults": 30}
_LONGEST_OUTAGE = 10
_RECOVERY_SECONDS = 900


class Soak:
    def __init__(self, folder, seed, trace):
        self.counts = Counter()
        self._random, self._trace = random.Random(seed), trace
        self.fleet = Fleet(Stack(folder))
        self._strike = partial(self.fleet.strike, random.Random(seed), self._note, _LONGEST_OUTAGE)
        self._model = Model(_SUBJECTS)
        self._workload = Workload(self._model, self._call, self._random, self._note, PARTITIONS)
        self._backends = []

    async def run(self, seconds):
        async with AsyncExitStack() as stack:
            for server in self.fleet.api_servers:
                url = f"http://127.0.0.1:{server.port}"
                # A call that was given up on could still be running, unknown to the model.
                given = load_settings(url=url, retry_seconds=0, timeout_seconds=_RECOVERY_SECONDS)
                self._backends.append(RemoteBackend(given))
                stack.push_async_callback(self._backends[-1].close)
            async with asyncio.timeout(seconds + _RECOVERY_SECONDS):
                await self._traffic(time.monotonic() + seconds)
                self._note("calm", "")
                await self.fleet.check_aftermath(self._model, self._workload, self._call)
        self.counts["messages"] = sum(len(subject.messages) for subject in self._model.subjects)

    async def _traffic(self, end):
        async def repeat(action, who):
            while time.monotonic() + (pause := self._random.uniform(0, _LONGEST_PAUSES[who])) < end:
                await asyncio.sleep(pause)
                await action()

        async with asyncio.TaskGroup() as group:
            for _ in range(_CLIENTS):
                group.create_task(repeat(self._workload.act, "client"))
            group.create_task(repeat(self._workload.operate, "operator"))
            group.create_task(repeat(self._strike, "faults"))

    async def _call(self, call, tenant):
        return await self._random.choice(self._backends).call(call, tenant)

    def _note(self, what, detail):
        self.counts[what] += 1
        print(f"{time.strftime('%X')} {what}: {detail}", file=self._trace, flush=True)


def main():
    parser = argparse.ArgumentParser("python -m tests.soak", description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--seed", type=int, default=0, help="chooses the victims, not the timing")
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="afterlog-soak-"))
    print(f"The trace and the logs are in {folder}, and stay if it fails.", file=sys.stderr)
    with (folder / "trace.log").open("w") as trace:
        soak = Soak(folder, options.seed, trace)
        with soak.fleet.running():
            asyncio.run(soak.run(options.minutes * 60))
    print(json.dumps(dict(sorted(soak.counts.items())), indent=2))
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
