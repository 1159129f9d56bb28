"""Makes the checks of start-up without changing anything, and goes on after one has failed."""

import asyncio
from collections.abc import Awaitable, Iterator
from contextlib import AsyncExitStack, contextmanager
from functools import partial
from typing import Literal

from pydantic import BaseModel

from afterlog.api.ids import new_id
from afterlog.api.times import Clock
from afterlog.errors import AfterlogError, ConfigurationError, UnavailableError
from afterlog.projections.stores.clickhouse.schema import Schema
from afterlog.projections.stores.clickhouse.servers import Servers, Shard
from afterlog.services.admin.backup.export import require_whole
from afterlog.services.app.wiring import check_partitions
from afterlog.services.core import fleet_stores
from afterlog.services.core.fleet_settings import KafkaSettings
from afterlog.services.core.settings import Settings
from afterlog.services.core.stores import master_key_of
from afterlog.streams.control.log import ControlLog
from afterlog.streams.crypto.master_key import MasterKey
from afterlog.streams.log.kafka.brokers import members_of
from afterlog.streams.log.kafka.connection import Cluster
from afterlog.streams.log.kafka.log import KafkaLog
from afterlog.streams.log.kafka.topics import inspect_kafka, logs_of
from afterlog.streams.problems import Problem, Severity

Part = Literal["kafka", "redis", "clickhouse", "store"]
PARTS: tuple[Part, ...] = ("kafka", "redis", "clickhouse", "store")

_SEVERITIES = ("error", "warning", "advice")
_IF_UNAVAILABLE = "Check that it runs, and its address and certificates in the settings."


class Finding(BaseModel):
    part: Part
    severity: Severity
    what: str
    cure: str
    unavailable: bool = False
    """A server did not answer, so it may have more problems, or none."""


class Diagnosis(BaseModel):
    ok: bool
    """No finding is an error, so processes will start."""
    store_exists: bool | None
    """None if Kafka did not tell."""
    findings: list[Finding]


async def diagnose(settings: Settings) -> Diagnosis:
    if settings.kafka is None:
        raise ConfigurationError(
            "The doctor checks a fleet's servers: set kafka, redis and clickhouse in the settings "
            "file or in AFTERLOG_* variables. For any other store, see afterlog status and verify."
        )
    async with AsyncExitStack() as stack:
        doctor = _Doctor(settings, settings.kafka, stack)
        await doctor.examine()
    findings = sorted(
        doctor.findings, key=lambda each: (PARTS.index(each.part), _SEVERITIES.index(each.severity))
    )
    ok = all(each.severity != "error" for each in findings)
    return Diagnosis(ok=ok, store_exists=doctor.store_exists, findings=findings)


class _Doctor:
    def __init__(self, settings: Settings, kafka: KafkaSettings, stack: AsyncExitStack) -> None:
        self._settings = settings
        self._kafka = kafka
        self._stack = stack
        self._layout = fleet_stores.kafka_layout(kafka)
        self._logs: dict[str, KafkaLog] = {}
        self._clickhouse: Servers | None = None
        self.findings: list[Finding] = []
        self.store_exists: bool | None = None

    async def examine(self) -> None:
        await asyncio.gather(
            self._ask("kafka", self._kafka_problems()),
            self._ask("redis", self._redis_problems()),
            self._ask("clickhouse", self._clickhouse_problems()),
        )
        with self._noting("store"):
            master_key = await master_key_of(self._settings)
            if self.store_exists:  # Opening an empty control log would write to it.
                await self._examine_store(master_key)
        if self.store_exists is False:
            await self._examine_database(new_id())

    async def _examine_store(self, master_key: MasterKey) -> None:
        log = self._logs[self._layout.control.name]
        control = await ControlLog.open(log, master_key, self._layout.partitions, Clock())
        with self._noting("store"):
            require_whole(control)
        if events := self._logs.get(self._layout.events.name):
            with self._noting("store"):
                check_partitions(control, events)
        await self._examine_database(control.created.id)

    async def _examine_database(self, store_id: str) -> None:
        if self._clickhouse:
            schema = Schema(self._clickhouse, store_id)
            for shard in self._clickhouse.shards:
                assert isinstance(shard, Shard)
                with self._noting("clickhouse"):
                    schema.require_own(shard, await shard.owners())

    async def _kafka_problems(self) -> list[Problem]:
        kafka, layout = self._kafka, self._layout
        cluster = await self._stack.enter_async_context(Cluster(fleet_stores.kafka_access(kafka)))
        found, problems = await cluster.administer(partial(inspect_kafka, cluster, layout))
        self._note("kafka", problems)
        self._logs = logs_of(cluster, layout, found, self._stack)
        if control := self._logs.get(layout.control.name):
            self.store_exists = bool(await control.end(0))
        elif all(problem.severity != "error" for problem in problems):
            self.store_exists = False
        for log in self._logs.values():
            with self._noting("kafka"):  # The user may not read it, or its start is deleted.
                for partition in range(log.partitions):
                    await log.read(partition, 0, 1)
        group = f"{kafka.prefix}.fold"
        if not await cluster.administer(partial(members_of, cluster, group)) and self.store_exists:
            return [Problem("warning", "No worker folds the log.", "Start one: afterlog worker")]
        return []

    async def _redis_problems(self) -> list[Problem]:
        assert self._settings.redis
        server = fleet_stores.connect_redis(self._settings.redis, self._settings.patience_seconds)
        self._stack.push_async_callback(server.close)
        return await server.problems()

    async def _clickhouse_problems(self) -> list[Problem]:
        assert self._settings.clickhouse
        servers = await fleet_stores.connect_clickhouse(self._settings.clickhouse)
        self._stack.push_async_callback(servers.close)
        problems = await servers.problems()
        self._clickhouse = servers
        return problems

    async def _ask(self, part: Part, problems: Awaitable[list[Problem]]) -> None:
        with self._noting(part):
            self._note(part, await problems)

    def _note(self, part: Part, problems: list[Problem], unavailable: bool = False) -> None:
        found = (Finding(part=part, unavailable=unavailable, **p._asdict()) for p in problems)
        self.findings += (each for each in found if each not in self.findings)

    @contextmanager
    def _noting(self, part: Part) -> Iterator[None]:
        """An error's first sentence gives the cause, and the rest the cure."""
        try:
            yield
        except AfterlogError as error:
            what, stop, cure = str(error).partition(". ")
            unavailable = isinstance(error, UnavailableError)
            cure = cure or (_IF_UNAVAILABLE if unavailable else "")
            self._note(part, [Problem("error", what + stop.strip(), cure)], unavailable)
