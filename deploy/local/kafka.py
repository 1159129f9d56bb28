"""Apache Kafka as one KRaft node or three, from the makers' jars."""

import os
import secrets
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from deploy.local import downloads
from deploy.local.server import HOST, Server, ServerError

_JVM = [
    "-Xms128m",
    "-Xmx512m",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-Djava.net.preferIPv4Stack=true",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",
]
_PROPERTIES = """
process.roles=broker,controller
node.id={number}
controller.quorum.voters={voters}
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://{host}:{port},CONTROLLER://{host}:{controller_port}
log.dirs=data
auto.create.topics.enable=false
offsets.topic.replication.factor={nodes}
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
broker.session.timeout.ms=6000
broker.heartbeat.interval.ms=500
log.cleaner.dedupe.buffer.size=16777216
log.cleaner.backoff.ms=1000
"""
# How soon a silent broker loses its partitions, and a silent controller its office. A call waits
# for both in turn if one node was both. Kafka's defaults make that 9 and about 3 seconds.
_QUICK_FAILOVER = """
broker.session.timeout.ms=2000
broker.heartbeat.interval.ms=250
controller.quorum.fetch.timeout.ms=1000
controller.quorum.election.timeout.ms=500
controller.quorum.election.backoff.max.ms=250
"""


class Kafka(Server):
    name = "kafka"

    def __init__(self, parent: Path, port: int | None = None, name: str = "kafka") -> None:
        self.name = name
        super().__init__(parent, port)
        self.nodes = [self]
        """All of its cluster. Each is a broker and a controller."""
        self.plugins: list[Path] = []
        """More for its class path."""
        self.java_options: list[str] = []
        self.format_options: list[str] = []

    @property
    def number(self) -> int:
        return self.nodes.index(self) + 1

    @property
    def address(self) -> str:
        return f"{HOST}:{self.port}"

    @property
    def controller_port(self) -> int:
        return self._remembered_port("controller-port")

    def prepare(self) -> list[str]:
        classes = os.pathsep.join(map(str, [downloads.kafka_jars() / "*", *self.plugins]))
        java = [downloads.java(), *_JVM, *self.java_options, "-cp", classes]
        text = _PROPERTIES.format(
            host=HOST,
            port=self.port,
            controller_port=self.controller_port,
            number=self.number,
            nodes=len(self.nodes),
            voters=",".join(f"{n.number}@{HOST}:{n.controller_port}" for n in self.nodes),
        )
        properties = self.folder / "server.properties"
        properties.write_text(text + _QUICK_FAILOVER * (len(self.nodes) > 1) + self.extra)
        if not (self.folder / "data" / "meta.properties").exists():
            tool = ["kafka.tools.StorageTool", "format", f"--cluster-id={self._cluster_id()}"]
            command = [*java, *tool, *self.format_options, "-c", str(properties)]
            done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
            if done.returncode:
                raise ServerError(f"Cannot format Kafka's storage: {done.stdout}{done.stderr}")
        return [*java, "kafka.Kafka", str(properties)]

    def answers(self) -> bool:
        """Its port opens well before it serves."""
        return b"Kafka Server started" in self.log.read_bytes()

    def _cluster_id(self) -> str:
        file = self.nodes[0].folder / "cluster-id"
        if not file.exists():
            file.write_text(secrets.token_urlsafe(16))
        return file.read_text()


class KafkaCluster:
    def __init__(self, folder: Path) -> None:
        self.servers = [Kafka(folder, name=f"kafka-{number}") for number in (1, 2, 3)]
        for server in self.servers:
            server.nodes = self.servers

    @property
    def address(self) -> str:
        return ",".join(server.address for server in self.servers)

    def start(self) -> None:
        """None answers until most of them run."""
        for server in self.servers:
            server.launch()
        for server in self.servers:
            server.start()

    def stop(self) -> None:
        """All at once. The last of them would wait in vain for a controller to let it go."""
        with ThreadPoolExecutor() as threads:
            list(threads.map(Kafka.stop, self.servers))
