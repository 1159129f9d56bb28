"""A real fleet on loopback, whose processes are killed and started again."""

import asyncio
import signal
import sys
from contextlib import ExitStack, contextmanager

import orjson
import redis

from deploy.local.server import Server
from deploy.local.stack import Stack, write_settings
from tests.fleet.harness import clickhouse_client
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
    def __init__(self, folder, random, note):
        self._random, self._note = random, note
        self._stack = Stack(folder)
        self.settings = self._stack.settings() | {"embedder": "none", "log_level": "warning"}
        self.settings["kafka"] |= {"partitions": PARTITIONS, "session_seconds": 6}
        self.api_servers = [_Program(folder, f"server-{n}", self.settings) for n in (1, 2)]
        self._workers = [_Program(folder, f"worker-{n}", self.settings) for n in (1, 2)]
        self._programs = [*self.api_servers, *self._workers]

    @contextmanager
    def running(self):
        with ExitStack() as ending:
            for process in (*self._stack.servers, *self._programs):
                ending.callback(process.kill)
            self._stack.start()
            for program in self._programs:
                program.start()
            yield
        for program in self._programs:
            program.check_log()

    async def strike(self, longest_outage):
        """Kills one process, or pauses a worker for longer than Kafka waits for it."""
        victim = self._random.choice([*self._stack.servers, *self._programs])
        seconds = self._random.uniform(0, longest_outage)
        if victim in self._workers and self._random.random() < 0.3:
            self._note("paused a worker", victim.name)
            victim._child.send_signal(signal.SIGSTOP)
            await asyncio.sleep(longest_outage)
            victim._child.send_signal(signal.SIGCONT)
        else:
            self._note(f"killed {victim.name.partition('-')[0]}", victim.name)
            await asyncio.to_thread(victim.kill)
            await asyncio.sleep(seconds)
            await asyncio.to_thread(victim.start)
        for process in (*self._stack.servers, *self._programs):
            require(process.pid, f"{process.name} ended by itself. See {process.log}")

    def tables(self):
        stored = """SELECT name FROM system.tables
            WHERE database = currentDatabase() AND engine LIKE '%MergeTree'"""
        with clickhouse_client(self.settings) as sql:
            return {
                name: list(map(orjson.loads, _lines(sql, f"SELECT * FROM {name}")))
                for (name,) in sql.query(stored).result_rows
            }

    def working_memory(self):
        with redis.from_url(self._stack.redis.address) as client:
            return str([client.hgetall(key) for key in client.scan_iter(_type="hash")])

    def kafka_files(self):
        return b"".join(path.read_bytes() for path in self._stack.kafka.folder.glob("data/*/*.log"))


def _lines(sql, query):
    settings = {"output_format_json_quote_64bit_integers": 0}
    return sql.raw_query(query, settings=settings, fmt="JSONEachRow").splitlines()
