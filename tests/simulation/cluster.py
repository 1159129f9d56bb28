"""Afterlog's processes, started as they really are, on servers that fail."""

import asyncio
import contextvars
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from copy import deepcopy
from functools import cache, partial
from unittest.mock import patch

import orjson

from afterlog.errors import UnavailableError
from afterlog.projections.fold.fold import Fold
from afterlog.services.app import wiring, worker
from afterlog.services.core import runtime
from afterlog.services.core.dispatch import Caller
from afterlog.services.core.settings import load_settings
from afterlog.streams.control import erasure_log
from afterlog.streams.log.kafka.consumer_group import Delivery
from tests.simulation.clickhouse import UnknownStatementError
from tests.simulation.clock import PROCESS
from tests.simulation.stores import Servers

SESSION_SECONDS = 0.5
"""A worker that is silent for this long loses its partitions."""
_LATENCY = 0.002


@cache
def _settings(mode):
    servers = {
        "kafka": "simulated:1",
        "redis": "redis://simulated",
        "clickhouse": "http://simulated",
    }
    given = servers if mode == "fleet" else {}
    pauses = {"purge_delay_seconds": 0.2, "flush_seconds": 1}  # A storm lasts only seconds.
    return load_settings(embedder="none", reader="none", **pauses, **given)


@cache
def _fold_under(rules_json):
    return Fold(orjson.loads(rules_json))


def _shared_fold(rules):
    """It is pure, and slow to set up."""
    return _fold_under(orjson.dumps(rules))


class Process:
    """One life of a process. A restart makes another."""

    def __init__(self, name, cluster):
        self.name, self.cluster = name, cluster
        self.tasks = []
        self.is_dead = False
        self.paused_until = 0.0
        self.clock_error = 0.0
        self.service = None
        self.share = set()

    def spawn(self, coroutine):
        context = contextvars.copy_context()
        context.run(PROCESS.set, self)
        return asyncio.create_task(coroutine, context=context)

    def kill(self):
        """Its clean-up code still runs, and can reach no server."""
        self.is_dead = True
        for task in self.tasks:
            task.cancel()


class Cluster:
    def __init__(self, mode, database, random, note):
        self.mode, self.random, self.note = mode, random, note
        self.loop = asyncio.get_running_loop()
        self.servers = Servers(2 if mode == "fleet" else 1, database, random)
        self.processes = {}
        self.down_until = Counter()
        """By server."""
        self.odds = Counter()
        """By mishap, that it befalls one operation."""
        self.quiet_from = 0.0
        """When every paused process has woken, and every late write has arrived."""
        self.orphans = set()
        """The places of the records whose server died before it could tell anyone of them."""
        self.lost_to = Counter()
        """By partition, how far working memory had come when it last rolled back."""
        self._members = []
        self._committed = Counter()

    @contextmanager
    def running(self):
        with ExitStack() as stack:
            stack.enter_context(patch.object(wiring, "open_stores", self._open_stores))
            stack.enter_context(patch.object(worker, "consume", self._consume))
            stack.enter_context(patch.object(runtime, "Fold", _shared_fold))
            if self.random.random() < 0.75:  # As in a large store, histories are looked up.
                stack.enter_context(patch.object(erasure_log, "ARCHIVED_FROM", 1))
                stack.enter_context(patch.object(wiring, "_ARCHIVE_SECONDS", 0.4))
            fleet = ["server 1", "server 2", "worker 1", "worker 2"]
            for name in fleet if self.mode == "fleet" else ["server 1"]:
                self._start(name)
            try:
                yield
            finally:
                self._start = lambda name: None
                for process in self.processes.values():
                    process.kill()

    @property
    def serving(self):
        return [each for each in self.processes.values() if each.service and not each.is_dead]

    async def call(self, call, tenant):
        """On any server that is up. Its caller knows no more of a crash than of an outage."""
        while not self.serving:  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        process = self.random.choice(self.serving)
        task = process.spawn(process.service.call(call, Caller(tenant)))
        await asyncio.wait([task])
        if task.cancelled() or process.is_dead:
            raise UnavailableError(f"{process.name} is gone.")
        return task.result()

    def crash(self, process):
        if process.is_dead:
            return
        self.note("crash", process.name)
        process.kill()
        if self.mode == "embedded":
            self.servers.working.clear()
        self.loop.call_later(SESSION_SECONDS, self._rebalance)

    def pause(self, process, seconds):
        self.note("pause", f"{process.name}, for {seconds:.2f} s")
        process.paused_until = self.loop.time() + seconds
        self.quiet_from = max(self.quiet_from, process.paused_until + 0.3)
        self.loop.call_later(SESSION_SECONDS, self._rebalance)
        self.loop.call_later(seconds + 0.1, self._rebalance)

    def working_memory(self):
        return {key: deepcopy(each._partitions) for key, each in self.servers.working.items()}

    def fail_over(self, copy):
        """Only the live generation's, since what is left of others waits for the next purge."""
        self.note("rolled back working memory", "")
        for process in self.serving[:1]:
            control = process.service.runtime.control
            if (key := (control.created.id, control.state.live.number)) in copy:
                memory = self.servers.working[key]
                self.lost_to |= {number: p.applied for number, p in memory._partitions.items()}
                memory._partitions = copy[key]

    def _start(self, name):
        process = self.processes[name] = Process(name, self)
        main = self._work() if name.startswith("worker") else self._serve(process)
        process.spawn(main).add_done_callback(partial(self._ended, process))

    def _ended(self, process, task):
        process.kill()
        self.loop.call_later(0.1, lambda: self._start(process.name), context=contextvars.Context())
        with suppress(asyncio.CancelledError, UnavailableError):  # A server was down at its start.
            task.result()

    async def _serve(self, process):
        process.service = await wiring.open_service(_settings(self.mode))
        await self.loop.create_future()

    async def _work(self):
        async with worker.running_worker(_settings(self.mode), vectors=False):
            await self.loop.create_future()

    async def _open_stores(self, settings, stack):
        return self.servers.stores(partial(self._send, PROCESS.get()), self.mode)

    def _send(self, process, server, action, writes):
        """What has been sent arrives, even if its sender dies or gives up meanwhile."""
        answer = self.loop.create_future()
        if process.is_dead:
            answer.cancel()
            return answer
        if writes and self._befalls("late write"):
            delay = self.random.uniform(0, 1.5)
            self.note("late write", f"from {process.name} to {server}")
            answer.set_exception(UnavailableError(f"{server} timed out."))
            self.quiet_from = max(self.quiet_from, self.loop.time() + delay)
            self.loop.call_later(delay, self._arrive, None, server, action, False, answer)
        elif (delay := self._delay()) < _LATENCY * 0.8 and not writes:
            self._arrive(process, server, action, writes, answer)  # It saves a third of the time.
        else:
            self.loop.call_later(delay, self._arrive, process, server, action, writes, answer)
        return answer

    def _arrive(self, process, server, action, writes, answer):
        if process and process.paused_until > self.loop.time() + 1e-6:
            self.loop.call_at(
                process.paused_until, self._arrive, process, server, action, writes, answer
            )
            return
        try:
            if self.down_until[server] > self.loop.time():
                raise UnavailableError(f"{server} is down.")
            events = self.servers.events.records
            before = sum(map(len, events))
            may_be_lost = (server, self.mode) == ("working", "fleet") and writes
            copy = self.working_memory() if may_be_lost and self._befalls("lost publish") else {}
            result = action()
            if copy and result is True:  # The primary answers, and dies before its replica hears.
                self.fail_over(copy)
            if process and sum(map(len, events)) > before and self._befalls("orphan"):
                self.note("orphan", f"at {result}")
                self.orphans.add(result)
                self.crash(process)
            elif writes:
                self._after_a_write(process, server)
        except UnavailableError as error:
            _settle(answer, answer.set_exception, error)
        except UnknownStatementError as error:
            self.loop.call_exception_handler({"handle": action, "exception": error})
        else:
            if self._befalls("slow answer"):
                self.loop.call_later(
                    self.random.random() / 2, _settle, answer, answer.set_result, result
                )
            else:
                _settle(answer, answer.set_result, result)

    def _after_a_write(self, process, server):
        if self._befalls("crash"):
            self.crash(process)
        elif self._befalls("pause") and self.mode == "fleet" and self.quiet_from < self.loop.time():
            self.pause(process, self.random.uniform(0.5, 2.5))
        elif self._befalls("lost answer"):
            self.note("lost answer", f"from {server} to {process.name}")
            raise UnavailableError(f"{server} did not answer.")

    def _delay(self):
        return self.random.random() * (0.5 if self._befalls("slow request") else _LATENCY)

    def _befalls(self, mishap):
        return mishap in self.odds and self.random.random() < self.odds[mishap]

    def _rebalance(self):
        """A paused worker is not told, and goes on with its old share when it wakes."""
        self._members = [member for member in self._members if not member.is_dead]
        awake = [member for member in self._members if member.paused_until <= self.loop.time()]
        partitions = range(len(self.servers.events.records))
        for n, member in enumerate(awake):
            member.share = set(partitions[n :: len(awake)])
        self.servers.events.changed.notify()

    async def _consume(self, access, group, receiver):
        """Stands for Faust, which may repeat records or leave them out."""
        process, topic, positions = PROCESS.get(), self.servers.events, {}
        self._members.append(process)
        self._rebalance()

        def has_work():
            behind = (len(topic.records[p]) > offset for p, offset in positions.items())
            return process.share != positions.keys() or any(behind)

        while await topic.changed.until(has_work, None):
            await asyncio.sleep(max(self._delay(), process.paused_until - self.loop.time()))
            if process.share != positions.keys():
                positions = {p: self._committed[p] for p in sorted(process.share)}
                await receiver.assign(process.share)
            for partition, offset in positions.items():
                if self._befalls("misdelivery"):
                    self.note("misdelivery", f"to {process.name}")
                    offset = max(offset + self.random.choice([-3, -1, 1, 2]), 0)
                positions[partition] = len(topic.records[partition])
                for record in topic.records[partition][offset:]:
                    commit = partial(self._committed.__setitem__, partition, record.offset + 1)
                    await receiver.deliver(partition, Delivery(record, commit))


def _settle(answer, how, value):
    if not answer.done():
        how(value)
