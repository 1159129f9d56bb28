"""Fails each part of a replicated fleet in turn, under load. See docs/high-availability.md."""

import argparse
import asyncio
import json
import logging
import os
import random
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from afterlog.api.erasure import Erasing
from afterlog.client.remote import RemoteBackend
from afterlog.errors import UnavailableError
from afterlog.services.core.fleet_stores import kafka_access
from afterlog.services.core.settings import load_settings
from afterlog.streams.log.kafka.brokers import members_of
from afterlog.streams.log.kafka.connection import Cluster
from deploy.local import downloads
from deploy.local.stack import ReplicatedStack
from tests.fleet.harness import eventually
from tests.simulation.model import Model
from tests.simulation.workload import Workload
from tests.soak import network
from tests.soak.fleet import PARTITIONS, Fleet

VICTIMS = ("broker", "controller", "redis", "clickhouse", "worker", "server")
FAULTS = ("kill", "pause", "cut")
_SUBJECTS = [(tenant, f"customer-{n}") for tenant in ("north", "south") for n in range(15)]
_HEADINGS = "  longest stall  of an erasure  calls  failed  stale"
_CLIENTS = 6
_LONGEST_PAUSES = {"client": 1, "eraser": 4}
_CALM_SECONDS = 2
_AFTERMATH_SECONDS = 600


@dataclass
class Round:
    """The calls that began during one fault, or before the fleet had recovered from it."""

    name: str
    seconds: list[float] = field(default_factory=list)
    erasing: list[float] = field(default_factory=list)
    """Erasures are timed apart, since they take turns and wait for ClickHouse."""
    under_way: int = 0
    failed: int = 0
    stale: int = 0

    def __str__(self):
        stalls = "".join(
            f"{max(each, default=0):>13.1f} s" for each in (self.seconds, self.erasing)
        )
        calls = len(self.seconds) + len(self.erasing)
        return f"{self.name:<18}{stalls}{calls:>7}{self.failed:>8}{self.stale:>7}"


class Failover:
    def __init__(self, folder, trace, outage, cuts):
        self.stack = ReplicatedStack(folder)
        for broker in self.stack.brokers:  # So that one that is back soon leads again.
            broker.extra = "leader.imbalance.check.interval.seconds=3\n"
        self.fleet = Fleet(self.stack, reader="none")
        self.rounds = [Round("warming up")]
        self._network = network.Network(self.fleet.processes) if cuts else None
        self._trace, self._outage, self._random = trace, outage, random.Random(0)
        self._model = Model(_SUBJECTS)
        self._workload = Workload(self._model, self._call, self._random, self._note, PARTITIONS)
        weights = self._workload.weights
        self._erasures = [a for a in weights if "eras" in a.__name__ or a.__name__ == "forget"]
        self._workload.weights = {a: w for a, w in weights.items() if a not in self._erasures}
        self._kafka = load_settings(**self.fleet.settings).kafka
        self._is_over = False

    async def run(self, plan):
        ports = [server.port for server in self.fleet.api_servers]
        async with AsyncExitStack() as stack:
            url = await stack.enter_async_context(network.load_balancer(ports))
            self._client = RemoteBackend(load_settings(url=url))  # With the default retries.
            stack.push_async_callback(self._client.close)
            self._cluster = await stack.enter_async_context(Cluster(kafka_access(self._kafka)))
            await self._recovered()
            await self._warm_up()
            async with asyncio.TaskGroup() as group:
                for _ in range(_CLIENTS):
                    group.create_task(self._repeat(self._workload.act, "client"))
                group.create_task(self._repeat(self._erase, "eraser"))
                await asyncio.sleep(_CALM_SECONDS)
                print(f"{'':<18}{_HEADINGS}")
                async with self._round("no fault"):
                    await asyncio.sleep(self._outage)
                for victim, fault in plan:
                    await self._strike(victim, fault)
                self._is_over = True
            self.rounds.append(Round("afterwards"))
            async with asyncio.timeout(_AFTERMATH_SECONDS):
                await self.fleet.check_aftermath(self._model, self._workload, self._call)

    async def _warm_up(self):
        """A server's first call of each kind loads modules, which is no stall of a failover's."""
        for action in self._workload.weights:
            await asyncio.gather(*map(action, self._model.subjects[: 2 * _CLIENTS]))

    async def _repeat(self, action, who):
        while not self._is_over:
            await asyncio.sleep(self._random.uniform(0, _LONGEST_PAUSES[who]))
            await action()

    async def _erase(self):
        with suppress(UnavailableError):
            await self._random.choice(self._erasures)(self._random.choice(self._model.subjects))

    async def _strike(self, victim, fault):
        process = await self._choose(victim)
        async with self._round(f"{victim}, {fault}"):
            self._note(fault, process.name)
            if fault == "kill":
                await asyncio.to_thread(process.kill)
                await asyncio.sleep(self._outage)
                await asyncio.to_thread(process.start)
            elif fault == "pause":
                os.kill(process.pid, signal.SIGSTOP)
                await asyncio.sleep(self._outage)
                os.kill(process.pid, signal.SIGCONT)
            else:
                with self._network.without(process):
                    await asyncio.sleep(self._outage)
            self._note("back", process.name)
            await asyncio.sleep(_CALM_SECONDS)
            await self._recovered()

    @asynccontextmanager
    async def _round(self, name):
        self.rounds.append(this := Round(name))
        yield
        self.rounds.append(Round("between faults"))

        async def is_answered():
            return not this.under_way

        await eventually(is_answered, "the round's calls are answered")
        print(this, flush=True)

    async def _choose(self, victim):
        """The one whose loss costs most."""
        if victim in ("broker", "controller"):
            brokers = self.stack.brokers
            states = (b.folder / "data/__cluster_metadata-0/quorum-state" for b in brokers)
            said = (json.loads(state.read_text()) for state in states)
            controller = max((each["leaderEpoch"], each["leaderId"]) for each in said)[1]
            led = Counter(each["leader"] for each in await self._partitions())
            others = [broker for broker in brokers if broker.number != controller]
            busiest = max(others, key=lambda broker: led[broker.number])
            return busiest if victim == "broker" else brokers[controller - 1]
        return {
            "redis": self.stack.redis.primary(),
            "clickhouse": self.stack.clickhouse.servers[0],
            "worker": self._random.choice(self.fleet.workers),
            "server": self._random.choice(self.fleet.api_servers),
        }[victim]

    async def _recovered(self):
        async def is_whole():
            group = f"{self._kafka.prefix}.fold"
            workers = await self._cluster.administer(lambda a: members_of(self._cluster, group, a))
            in_sync = {len(each["isr"]) for each in await self._partitions()}
            await asyncio.sleep(0.5)
            return workers == len(self.fleet.workers) and in_sync == {len(self.stack.brokers)}

        self.fleet.check_alive()
        await asyncio.to_thread(self.stack.redis.start)
        await eventually(is_whole, "every replica is in sync, and every worker in its group")

    async def _partitions(self):
        topics = await self._cluster.administer(lambda admin: admin.describe_topics())
        return [partition for topic in topics for partition in topic["partitions"]]

    async def _call(self, call, tenant):
        this, began = self.rounds[-1], time.monotonic()
        this.under_way += 1
        try:
            answer = await self._client.call(call, tenant)
        except UnavailableError:
            this.failed += 1
            raise
        finally:
            this.under_way -= 1
            (this.erasing if isinstance(call, Erasing) else this.seconds).append(
                time.monotonic() - began
            )
        this.stale += bool(getattr(answer, "stale", False))
        return answer

    def _note(self, what, detail):
        now = time.time()
        moment = f"{time.strftime('%X', time.gmtime(now))}.{int(now % 1 * 1000):03}"
        print(f"{moment} {what}: {detail}", file=self._trace, flush=True)


def main():
    parser = argparse.ArgumentParser("python -m tests.soak.failover", description=__doc__)
    parser.add_argument("--victims", nargs="+", choices=VICTIMS, default=VICTIMS)
    parser.add_argument("--faults", nargs="+", choices=FAULTS, default=FAULTS)
    parser.add_argument("--outage", type=float, default=8, help="seconds that each fault lasts")
    parser.add_argument("--keep", action="store_true", help="leave the trace and the logs")
    options = parser.parse_args()
    victims, faults = list(options.victims), list(options.faults)
    if "cut" in faults and not network.can_cut_off():
        sys.exit("Cutting off takes Linux, root and nftables. Without them: --faults kill pause")
    if "cut" in faults:
        downloads.kafka_jars(), downloads.redis_server()  # While they can still be fetched.
        network.enter_own_network()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the servers are stopped.
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)  # Of course brokers are away.
    folder = Path(tempfile.mkdtemp(prefix="afterlog-failover-"))
    print(f"The trace and the logs are in {folder}, and stay if it fails.", file=sys.stderr)
    with (folder / "trace.log").open("w") as trace:
        failover = Failover(folder, trace, options.outage, "cut" in faults)
        if "clickhouse" in victims and len(failover.stack.clickhouse.servers) == 1:
            print("Leaving out ClickHouse: its replicas need the clickhouse program on the PATH.")
            victims.remove("clickhouse")
        with failover.fleet.running():
            asyncio.run(failover.run([(victim, fault) for victim in victims for fault in faults]))
    print("Nothing was lost or doubled, and no read was wrong.")
    if failed := sum(each.failed for each in failover.rounds[:-1]):
        sys.exit(f"{failed} calls failed, despite the client's retries.")
    if not options.keep:
        shutil.rmtree(folder)


if __name__ == "__main__":
    main()
