"""A store's three topics: how each must be set, and how to mend one that is not."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from afterlog.streams.errors import ConfigurationError

logger = logging.getLogger("afterlog")

_RECORD_BYTES = 1_000_000
"""The largest record, with Kafka's own framing."""
_COMMON = {
    "retention.ms": "-1",
    "retention.bytes": "-1",
    "unclean.leader.election.enable": "false",
    # Ciphertext does not compress, and another program's codec must not stop the readers.
    "compression.type": "uncompressed",
}


class Topic(NamedTuple):
    name: str
    partitions: int
    configs: dict[str, str]

    @property
    def compacted(self) -> bool:
        return self.configs["cleanup.policy"] == "compact"

    def check(self, found: Mapping[str, str], replicas: int) -> None:
        """Refuses settings under which Kafka would lose history, or keep destroyed keys."""
        if faults := list(self._faults(found)):
            reasons = "; ".join(f"{name} is {found[name]}, {harm}" for name, _, harm in faults)
            cure = self._cure(",".join(f"{name}={value}" for name, value, _ in faults))
            raise ConfigurationError(f"The Kafka topic {self.name} is not safe: {reasons}. {cure}")
        if replicas > 1 and int(found["min.insync.replicas"]) < 2:
            logger.warning(
                "The Kafka topic %s may acknowledge a write that only one broker has. %s",
                self.name,
                self._cure("min.insync.replicas=2"),
            )

    def _faults(self, found: Mapping[str, str]) -> Iterator[tuple[str, object, str]]:
        """Each wrong setting, its right value, and the harm."""
        exact = {"unclean.leader.election.enable": "which may drop acknowledged records"}
        if self.compacted:
            exact["cleanup.policy"] = "but only compaction keeps living keys and drops the others"
            for name in ("segment.ms", "max.compaction.lag.ms"):
                if int(found[name]) > int(self.configs[name]):
                    yield name, self.configs[name], "so destroyed keys outlast their settings"
        else:
            exact["cleanup.policy"] = "which keeps only the last record of each key"
            exact["retention.ms"] = exact["retention.bytes"] = "which deletes old records"
        for name, harm in exact.items():
            if found[name] != self.configs[name]:
                yield name, self.configs[name], harm
        if int(found["max.message.bytes"]) < _RECORD_BYTES:
            yield "max.message.bytes", _RECORD_BYTES, "too little for the largest record"

    def _cure(self, changes: str) -> str:
        return (
            "Mend it with: kafka-configs.sh --bootstrap-server HOST:PORT --alter "
            f"--entity-type topics --entity-name {self.name} --add-config {changes}"
        )


@dataclass(frozen=True, slots=True)
class Layout:
    prefix: str
    partitions: int
    replicas: int | None
    """None for three, or as many as there are brokers."""
    key_segment_ms: int
    key_compaction_lag_ms: int

    @property
    def events(self) -> Topic:
        return Topic(
            f"{self.prefix}.events", self.partitions, _COMMON | {"cleanup.policy": "delete"}
        )

    @property
    def control(self) -> Topic:
        return self.events._replace(name=f"{self.prefix}.control", partitions=1)

    @property
    def keys(self) -> Topic:
        compaction = {
            "cleanup.policy": "compact",
            "segment.ms": str(self.key_segment_ms),
            "max.compaction.lag.ms": str(self.key_compaction_lag_ms),
        }
        return Topic(f"{self.prefix}.keys", 1, _COMMON | compaction)

    @property
    def topics(self) -> list[Topic]:
        """In the order of their creation. Once the last exists, the others must too."""
        return [self.events, self.keys, self.control]
