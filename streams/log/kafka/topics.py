"""A store's topics: how each must be set, and how they are created, checked and opened."""

import asyncio
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import AsyncExitStack, closing, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from aiokafka import TopicPartition, errors
from aiokafka.admin import AIOKafkaAdminClient, NewPartitions, NewTopic
from aiokafka.admin.config_resource import ConfigResourceType

from afterlog.errors import AfterlogError
from afterlog.streams.log.kafka.brokers import broker_problems, configs_of
from afterlog.streams.log.kafka.connection import Access, Cluster
from afterlog.streams.log.kafka.log import KafkaLog, Reader, Writer
from afterlog.streams.problems import Problem, enforce

_RECORD_BYTES = 1_000_000
"""The largest record, with Kafka's own framing."""
_USUAL_REPLICAS = 3
_RETRY_SECONDS = 0.05
_COMMON = {
    "retention.ms": "-1",
    "retention.bytes": "-1",
    "unclean.leader.election.enable": "false",
    "max.message.bytes": "1048588",  # Kafka's own default, which a cluster may have lowered.
}
_USUALLY_RIGHT = {*_COMMON, "min.insync.replicas", "segment.ms"} - {"retention.ms"}
"""Hosted clusters often do not let these be set, or do not report them."""
_REFUSED_SETTING = (
    errors.PolicyViolationError.errno,
    errors.InvalidConfigurationError.errno,
    errors.InvalidRequestError.errno,
)
_OWN_SETTINGS = {
    "segment.ms": "kafka.key_segment_ms",
    "max.compaction.lag.ms": "kafka.key_compaction_lag_ms",
}


class Found(NamedTuple):
    """A topic as the brokers describe it."""

    partitions: list[dict[str, Any]]
    configs: dict[str, str]
    in_use: int | None = None
    """How many of the partitions, if not all."""

    @property
    def replicas(self) -> int:
        return min(len(partition["replicas"]) for partition in self.partitions)


class Topic(NamedTuple):
    name: str
    partitions: int
    configs: dict[str, str]
    is_ordered: bool = False
    """Its records have one order. If it was given more partitions, only the first is used."""

    @property
    def compacted(self) -> bool:
        return self.configs["cleanup.policy"] == "compact"

    def new(self, replicas: int) -> NewTopic:
        configs = self.configs | {"min.insync.replicas": str(min(replicas, 2))}
        return NewTopic(self.name, self.partitions, replicas, topic_configs=configs)

    def problems(self, found: Found) -> Iterator[Problem]:
        """Errors are settings under which Kafka would lose history, or keep destroyed keys."""
        if faults := list(self._faults(found.configs)):
            reasons = "; ".join(f"{name} is {found.configs[name]}, {harm}" for name, harm in faults)
            changes = {name: self._least(name) for name, _ in faults}
            what = f"The Kafka topic {self.name} is not safe: {reasons}."
            yield Problem("error", what, _own_settings(changes) + self._cure(changes))
        if unknown := {name: self._least(name) for name in self._harms() - found.configs.keys()}:
            yield Problem(
                "advice" if unknown.keys() <= _USUALLY_RIGHT else "warning",
                f"Kafka does not report {' or '.join(sorted(unknown))} of the topic {self.name}.",
                f"Make sure with its provider that it has {_listed(unknown)}.",
            )
        tiered = "remote.storage.enable"
        if tiered in self.configs and found.configs.get(tiered) == "false":
            yield Problem(
                "warning",
                f"The Kafka topic {self.name} does not use tiered storage, though "
                "kafka.local_retention_ms asks for it.",
                self._cure({name: self.configs[name] for name in (tiered, "local.retention.ms")}),
            )
        yield from self._replication_problems(found)

    def _harms(self) -> dict[str, str]:
        harms = {
            "unclean.leader.election.enable": "which may drop acknowledged records",
            "max.message.bytes": "too little for the largest record",
        }
        if self.compacted:
            harms["cleanup.policy"] = "but only compaction keeps living keys and drops the others"
            return harms | dict.fromkeys(_OWN_SETTINGS, "so destroyed keys outlast their settings")
        harms["cleanup.policy"] = "which keeps only the last record of each key"
        return harms | dict.fromkeys(
            ("retention.ms", "retention.bytes"), "which deletes old records"
        )

    def _faults(self, found: Mapping[str, str]) -> Iterator[tuple[str, str]]:
        for name, harm in self._harms().items():
            if name not in found:
                continue
            if name == "max.message.bytes":
                is_right = int(found[name]) >= _RECORD_BYTES
            elif name in _OWN_SETTINGS:
                is_right = int(found[name]) <= int(self.configs[name])
            else:
                is_right = found[name] == self.configs[name]
            if not is_right:
                yield name, harm

    def _least(self, name: str) -> str:
        return str(_RECORD_BYTES) if name == "max.message.bytes" else self.configs[name]

    def _replication_problems(self, found: Found) -> Iterator[Problem]:
        topic, replicas = f"The Kafka topic {self.name}", found.replicas
        needed = int(found.configs.get("min.insync.replicas", 2))
        more = "Give it three replicas with kafka-reassign-partitions.sh."
        if replicas == 1:
            yield Problem("advice", f"{topic} has one replica, and is lost with its disk.", more)
        elif needed < 2:
            what = f"{topic} may acknowledge a write that only one broker has."
            yield Problem("warning", what, self._cure({"min.insync.replicas": "2"}))
        elif needed >= replicas:
            cure = more if replicas < 3 else self._cure({"min.insync.replicas": "2"})
            yield Problem("advice", f"{topic} takes no writes while any one broker is down.", cure)
        cure = "Start the brokers that are down, or wait until they have caught up."
        if stuck := [
            each["partition"]
            for each in found.partitions
            if each["leader"] < 0 or len(each["isr"]) < min(needed, replicas)
        ]:
            what = f"{topic} takes no writes in the partitions {sorted(stuck)}."
            yield Problem("warning", what, cure)
        elif any(len(each["isr"]) < len(each["replicas"]) for each in found.partitions):
            yield Problem("advice", f"{topic} has replicas that are not in sync.", cure)

    def _cure(self, changes: Mapping[str, str]) -> str:
        return (
            "Mend it with: kafka-configs.sh --bootstrap-server HOST:PORT --alter "
            f"--entity-type topics --entity-name {self.name} --add-config {_listed(changes)}"
        )


def _listed(configs: Mapping[str, str]) -> str:
    return ",".join(f"{name}={value}" for name, value in sorted(configs.items()))


def _own_settings(names: Collection[str]) -> str:
    own = " and ".join(setting for name, setting in _OWN_SETTINGS.items() if name in names)
    return own and f"If the cluster allows nothing so short, raise {own}. "


@dataclass(frozen=True, slots=True)
class Layout:
    prefix: str
    partitions: int
    replicas: int | None
    """None for three, or as many as there are brokers."""
    key_segment_ms: int
    key_compaction_lag_ms: int
    local_retention_ms: int | None = None
    """With it, older events are kept only in the brokers' tiered storage."""
    session_seconds: float = 10
    """What the workers' groups ask the brokers for."""

    @property
    def events(self) -> Topic:
        configs = _COMMON | {"cleanup.policy": "delete"}
        if self.local_retention_ms is not None:
            configs["remote.storage.enable"] = "true"
            configs["local.retention.ms"] = str(self.local_retention_ms)
        return Topic(f"{self.prefix}.events", self.partitions, configs)

    @property
    def control(self) -> Topic:
        configs = _COMMON | {"cleanup.policy": "delete"}
        return Topic(f"{self.prefix}.control", 1, configs, is_ordered=True)

    @property
    def keys(self) -> Topic:
        compaction = {
            "cleanup.policy": "compact",
            "segment.ms": str(self.key_segment_ms),
            "max.compaction.lag.ms": str(self.key_compaction_lag_ms),
        }
        return Topic(f"{self.prefix}.keys", self.partitions, _COMMON | compaction)

    @property
    def erasures(self) -> Topic:
        return Topic(f"{self.prefix}.erasures", self.partitions, self.control.configs)

    @property
    def topics(self) -> list[Topic]:
        """In the order of `Logs`. Once the control topic has a record, all must exist."""
        return [self.events, self.keys, self.erasures, self.control]


class Logs(NamedTuple):
    events: KafkaLog
    keys: KafkaLog
    erasures: KafkaLog
    control: KafkaLog


async def open_logs(access: Access, layout: Layout, stack: AsyncExitStack) -> Logs:
    """Creates the topics of a new store, unless an operator has."""
    cluster = await stack.enter_async_context(Cluster(access))
    found = await cluster.administer(partial(_prepare, cluster, layout))
    enforce([each for topic in layout.topics for each in topic.problems(found[topic.name])])
    return Logs(*logs_of(cluster, layout, found, stack).values())


def logs_of(
    cluster: Cluster, layout: Layout, found: Mapping[str, Found], stack: AsyncExitStack
) -> dict[str, KafkaLog]:
    writer, reader = Writer(cluster), Reader(cluster, list(found))
    stack.push_async_callback(writer.close)
    stack.callback(reader.close)
    counts = {
        t.name: 1 if t.is_ordered else found[t.name].in_use or len(found[t.name].partitions)
        for t in layout.topics
        if t.name in found
    }
    return {name: KafkaLog(name, count, writer, reader) for name, count in counts.items()}


async def _prepare(
    cluster: Cluster, layout: Layout, admin: AIOKafkaAdminClient
) -> dict[str, Found]:
    missing, problems = await _missing(cluster, layout, admin)
    enforce(problems + await broker_problems(cluster, layout.session_seconds, admin))
    enforce([p for topic in missing for p in await _create(admin, _new(cluster, layout, topic))])
    found = {topic.name: await _describe(admin, topic.name) for topic in layout.topics}
    enforce(await _settle_keys(cluster, layout, found, admin))
    return found


async def _settle_keys(
    cluster: Cluster,
    layout: Layout,
    found: dict[str, Found],
    admin: AIOKafkaAdminClient,
    validate_only: bool = False,
) -> list[Problem]:
    """Keys take as many partitions as the store was created with, though 0.1 gave them one.

    Those that are added by mistake change nothing, since a marker must go where its key did.
    """
    with closing(Reader(cluster, [layout.control.name])) as reader:
        first = await reader.read(TopicPartition(layout.control.name, 0), 0, 1)
    created = re.search(rb'"partitions":(\d+)', first[0].value) if first else None
    name, events = layout.keys.name, len(found[layout.events.name].partitions)
    wanted = int(created[1]) if created else events
    try:
        if len(found[name].partitions) < wanted:
            # Another process may just have added them.
            with suppress(errors.InvalidPartitionsError):
                await admin.create_partitions({name: NewPartitions(wanted)}, None, validate_only)
    except errors.BrokerResponseError as error:
        if error.retriable:
            raise
        what = f"The Kafka topic {name} has fewer partitions than {layout.events.name}."
        cure = f"--bootstrap-server HOST:PORT --alter --topic {name} --partitions {wanted}"
        return [Problem("error", what, f"Mend it with: kafka-topics.sh {cure}")]
    while not validate_only and len(found[name].partitions) < wanted:
        await asyncio.sleep(_RETRY_SECONDS)
        found[name] = await _describe(admin, name)
    found[name] = found[name]._replace(in_use=min(wanted, len(found[name].partitions)))
    return []


async def inspect_kafka(
    cluster: Cluster, layout: Layout, admin: AIOKafkaAdminClient
) -> tuple[dict[str, Found], list[Problem]]:
    """The topics that exist, and all that `open_logs` would object to. It changes nothing."""
    missing, problems = await _missing(cluster, layout, admin)
    for topic in [] if problems else missing:
        problems += await _create(admin, _new(cluster, layout, topic), validate_only=True)
    problems += await broker_problems(cluster, layout.session_seconds, admin)
    found = {}
    for topic in layout.topics:
        try:
            if topic not in missing:
                found[topic.name] = await _describe(admin, topic.name)
                problems += topic.problems(found[topic.name])
        except errors.TopicAuthorizationFailedError:
            what = f"Kafka does not let this user see the settings of the topic {topic.name}."
            problems.append(Problem("error", what, "Allow it DescribeConfigs on that topic."))
    if found.keys() >= {layout.events.name, layout.keys.name, layout.control.name}:
        with suppress(AfterlogError):  # Whoever goes on to read the control topic is told why.
            problems += await _settle_keys(cluster, layout, found, admin, validate_only=True)
    return found, problems


async def _missing(
    cluster: Cluster, layout: Layout, admin: AIOKafkaAdminClient
) -> tuple[list[Topic], list[Problem]]:
    # Asking for a topic by name would make some clusters create it, with their own defaults.
    present, control = await admin.list_topics(), layout.control.name
    missing = [topic for topic in layout.topics if topic.name not in present]
    if missing and control in present:
        with closing(Reader(cluster, [control])) as reader:
            if await reader.end(TopicPartition(control, 0)):
                is_new = layout.erasures in missing and not await _had_erasures(reader, control)
                lost = (topic for topic in missing if not (is_new and topic == layout.erasures))
                return missing, [_lost(topic, control) for topic in lost]
    return missing, []


async def _had_erasures(reader: Reader, control: str) -> bool:
    """Whether the store ever had their topic. One of release 0.1 gets it at its first start."""
    start = 0
    while records := await reader.read(TopicPartition(control, 0), start, 1000):
        if any(record.key.startswith(b"erasure-log-started/") for record in records):
            return True
        start = records[-1].offset + 1
    return False


def _lost(topic: Topic, control: str) -> Problem:
    return Problem(
        "error",
        f"The Kafka topic {topic.name} is missing, though {control} holds a store.",
        "If it exists, allow this user to read and write it. Otherwise restore the store from a "
        "backup, or start a new one under another kafka.prefix.",
    )


def _new(cluster: Cluster, layout: Layout, topic: Topic) -> NewTopic:
    return topic.new(layout.replicas or min(len(cluster.brokers), _USUAL_REPLICAS))


async def _create(
    admin: AIOKafkaAdminClient, new: NewTopic, validate_only: bool = False
) -> list[Problem]:
    reason = await create_topic(admin, new, _USUALLY_RIGHT, validate_only)
    if reason is None:
        return []
    configs = "".join(f" --config {name}={value}" for name, value in new.topic_configs.items())
    cure = (
        f"{_own_settings([name for name in _OWN_SETTINGS if name in reason])}An operator can "
        f"create it with: kafka-topics.sh --bootstrap-server HOST:PORT --create --topic {new.name} "
        f"--partitions {new.num_partitions} --replication-factor {new.replication_factor}{configs}"
    )
    what = f"Kafka would not create the topic {new.name}: {reason.rstrip('.')}."
    return [Problem("error", what, cure)]


async def create_topic(
    admin: AIOKafkaAdminClient,
    new: NewTopic,
    optional: Collection[str],
    validate_only: bool = False,
) -> str | None:
    """Leaves out those of the optional settings that the cluster refuses. Gives why it failed."""

    async def ask(configs: dict[str, str], validate_only: bool) -> tuple[int, str]:
        one = NewTopic(new.name, new.num_partitions, new.replication_factor, topic_configs=configs)
        ((_, code, why),) = (await admin.create_topics([one], None, validate_only)).topic_errors
        if (error := errors.for_code(code)).retriable:
            raise error
        return (0 if error is errors.TopicAlreadyExistsError else code), why or error.__name__

    code, reason = await ask(new.topic_configs, validate_only)
    if code in _REFUSED_SETTING:
        # Refusals are worded in no standard way, so each setting is tried.
        configs = {name: value for name, value in new.topic_configs.items() if name not in optional}
        for name, value in new.topic_configs.items():
            if name in optional and not (await ask(configs | {name: value}, True))[0]:
                configs[name] = value
        code, reason = await ask(configs, validate_only)
    while not (code or validate_only or new.name in await admin.list_topics()):  # noqa: ASYNC110
        await asyncio.sleep(_RETRY_SECONDS)
    return reason if code else None


async def _describe(admin: AIOKafkaAdminClient, name: str) -> Found:
    (described,) = await admin.describe_topics([name])
    if code := described["error_code"]:
        raise errors.for_code(code)  # Such as from a broker that has yet to hear of a new topic.
    return Found(described["partitions"], await configs_of(admin, ConfigResourceType.TOPIC, name))
