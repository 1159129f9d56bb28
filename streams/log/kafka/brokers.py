"""What Afterlog needs of the brokers themselves, and what they know of its workers."""

from collections.abc import Iterator, Mapping

from aiokafka import errors
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from afterlog.streams.log.kafka.connection import Cluster
from afterlog.streams.problems import Problem

_LONGEST_SESSION_MS = 3000
_HIDDEN = Problem(
    "advice",
    "Kafka does not show this user the brokers' settings, so they were not checked.",
    "Make sure that the log cleaner is on, and that group.min.session.timeout.ms allows "
    "kafka.session_seconds.",
)


async def configs_of(
    admin: AIOKafkaAdminClient, kind: ConfigResourceType, name: str
) -> dict[str, str]:
    (response,) = await admin.describe_configs([ConfigResource(kind, name)])
    ((code, *_, entries),) = response.resources
    if code:
        raise errors.for_code(code)
    return {name: value for name, value, *_ in entries if value is not None}


async def broker_problems(
    cluster: Cluster, session_seconds: float, admin: AIOKafkaAdminClient
) -> list[Problem]:
    """One broker stands for all."""
    try:
        found = await configs_of(admin, ConfigResourceType.BROKER, str(min(cluster.brokers)))
    except (errors.BrokerResponseError, ValueError) as error:
        if getattr(error, "retriable", False):
            raise
        return [_HIDDEN]
    return list(_problems(found, session_seconds * 1000, len(cluster.brokers)))


def _problems(found: Mapping[str, str], session_ms: float, brokers: int) -> Iterator[Problem]:
    if found.get("log.cleaner.enable") == "false" or found.get("log.cleaner.threads") == "0":
        yield Problem(
            "error",
            "Kafka's log cleaner is off, so destroyed keys would stay on the brokers' disks.",
            "Set log.cleaner.enable=true and log.cleaner.threads=1 on the brokers.",
        )
    least, most = (
        float(found.get(f"group.{bound}.session.timeout.ms", session_ms))
        for bound in ("min", "max")
    )
    if not least <= session_ms <= most:
        yield Problem(
            "error",
            f"Kafka admits no worker whose kafka.session_seconds is {session_ms / 1000:g}.",
            f"Set it between {least / 1000:g} and {most / 1000:g}, or change "
            "group.min.session.timeout.ms or group.max.session.timeout.ms on the brokers.",
        )
    if brokers == 1:
        return
    if found.get("offsets.topic.replication.factor") == "1":
        yield Problem(
            "advice",
            "Kafka keeps consumer groups on one broker, without which workers cannot rebalance.",
            "Give __consumer_offsets three replicas, and set offsets.topic.replication.factor=3.",
        )
    if (silence := int(found.get("broker.session.timeout.ms", 0))) > _LONGEST_SESSION_MS:
        yield Problem(
            "advice",
            f"When a broker dies, calls stall while Kafka waits {silence / 1000:g} s for it.",
            "Set broker.session.timeout.ms=2000 and broker.heartbeat.interval.ms=250 on the "
            "controllers and the brokers.",
        )


async def members_of(cluster: Cluster, group: str, admin: AIOKafkaAdminClient) -> int:
    """Asks every broker, since looking for its coordinator can make Kafka create a topic."""
    members = 0
    for broker in cluster.brokers:
        (response,) = await admin.describe_consumer_groups([group], broker)
        ((code, _, _, _, _, found, *_),) = response.groups
        if code == errors.GroupAuthorizationFailedError.errno:
            raise errors.GroupAuthorizationFailedError
        members += len(found)
    return members
