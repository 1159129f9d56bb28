"""A real fleet on loopback, whose processes are killed and started again."""

import asyncio
import signal
import sys
from contextlib import AsyncExitStack, ExitStack, contextmanager

import orjson
import redis

from afterlog.api.audit import Verify
from afterlog.services.app.wiring import open_runtime
from afterlog.services.core.settings import load_settings
from deploy.local.server import Server
from deploy.local.stack import write_settings
from tests.fleet.harness import clickhouse_client
from tests.simulation import aftermath
from tests.simulation.model import numbers_in, require

PARTITIONS = 4


class _Program(Server):
    """An `afterlog` command. Each life's log is read before the next overwrites it."""

    def __init__(self, parent, name, settings):
        self.name, self._settings = name, settings
        super().__init__(parent)

    def prepare(self):
        self.check_log()
        config = write_settings(self.folder / "afterlog.toml", self._settings)
        is_server = self.name.startswith("server")
        command = ["serve", "--port"] if is_server else ["worker", "--metrics-port"]
        # A worker that is killed leaves its temporary folder behind.
        program = ["env", f"TMPDIR={self.folder}", sys.executable, "-m", "afterlog"]
        return [*program, *command, str(self.port), "--config", str(config)]

    def check_log(self):
        said = self.log.read_text() if self.log.exists() else ""
        require(not numbers_in(said), f"{self.log} holds a customer's text")
        require("A request failed" not in said, f"{self.log} tells of a request that failed")


class Fleet:
    def __init__(self, stack, **own):
        self.stack, folder = stack, stack.folder
        self.settings = stack.settings() | {"embedder": "none", "log_level": "warning"} | own
        self.settings["kafka"] |= {"partitions": PARTITIONS, "session_seconds": 6}
        self.api_servers = [_Program(folder, f"server-{n}", self.settings) for n in (1, 2)]
        self.workers = [_Program(folder, f"worker-{n}", self.settings) for n in (1, 2)]
        self._programs = [*self.api_servers, *self.workers]
        self.processes = [*stack.servers, *self._programs]

    @contextmanager
    def running(self):
        with ExitStack() as ending:
            for process in self.processes:
                ending.callback(process.kill)
            self.stack.start()
            for program in self._programs:
                program.launch()
            for program in self._programs:
                program.start()
            yield
        for program in self._programs:
            program.check_log()

    async def strike(self, random, note, longest_outage):
        """Kills one process, or pauses a worker for longer than Kafka waits for it."""
        victim = random.choice(self.processes)
        seconds = random.uniform(0, longest_outage)
        if victim in self.workers and random.random() < 0.3:
            note("paused a worker", victim.name)
            victim._child.send_signal(signal.SIGSTOP)
            await asyncio.sleep(longest_outage)
            victim._child.send_signal(signal.SIGCONT)
        else:
            note(f"killed {victim.name.partition('-')[0]}", victim.name)
            await asyncio.to_thread(victim.kill)
            await asyncio.sleep(seconds)
            await asyncio.to_thread(victim.start)
        self.check_alive()

    def check_alive(self):
        for process in self.processes:
            require(process.pid, f"{process.name} ended by itself. See {process.log}")

    async def check_aftermath(self, model, workload, call):
        """Once the faults are over: all is there once, and nothing erased is anywhere."""
        async with AsyncExitStack() as stack:
            runtime = await open_runtime(load_settings(**self.settings), stack)
            await workload.settle()
            model.check_stored(str(self.tables()), "ClickHouse")
            model.check_stored(self.working_memory(), "Redis")
            require(b"ORD-7" not in self.kafka_files(), "Kafka holds text in the clear")
            await aftermath.check_keys_are_destroyed(model, runtime)
            verdict = await workload.insist(lambda: call(Verify(), None))
            require(verdict.ok, f"the store does not verify: {verdict.problems[:3]}")
            await aftermath.check_a_rebuild(model, self.tables, runtime, workload)

    def tables(self):
        stored = """SELECT name FROM system.tables
            WHERE database = currentDatabase() AND engine LIKE '%MergeTree'"""
        given = self.settings["clickhouse"]
        first = {name: given[name] for name in ("username", "password", "database")}
        first["url"] = given["url"].split(",")[0]
        with clickhouse_client({"clickhouse": first}) as sql:
            return {
                name: list(map(orjson.loads, _lines(sql, f"SELECT * FROM {name}")))
                for (name,) in sql.query(stored).result_rows
            }

    def working_memory(self):
        held = []
        for node in self.stack.redis_nodes:
            with redis.from_url(node.address) as client:
                held += [client.hgetall(key) for key in client.scan_iter(_type="hash")]
        return str(held)

    def kafka_files(self):
        files = (path for each in self.stack.brokers for path in each.folder.glob("data/*/*.log"))
        return b"".join(path.read_bytes() for path in files)


def _lines(sql, query):
    settings = {"output_format_json_quote_64bit_integers": 0}
    return sql.raw_query(query, settings=settings, fmt="JSONEachRow").splitlines()
