"""Apache Kafka as one KRaft node, from the makers' jars."""

import base64
import subprocess
import uuid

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
node.id=1
controller.quorum.voters=1@{host}:{controller_port}
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://{host}:{port},CONTROLLER://{host}:{controller_port}
log.dirs=data
auto.create.topics.enable=false
offsets.topic.replication.factor=1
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


class Kafka(Server):
    name = "kafka"

    @property
    def address(self) -> str:
        return f"{HOST}:{self.port}"

    @property
    def controller_port(self) -> int:
        return self._remembered_port("controller-port")

    def prepare(self) -> list[str]:
        java = [downloads.java(), *_JVM, "-cp", str(downloads.kafka_jars() / "*")]
        text = _PROPERTIES.format(host=HOST, port=self.port, controller_port=self.controller_port)
        properties = self.folder / "server.properties"
        properties.write_text(text + self.extra)
        if not (self.folder / "data" / "meta.properties").exists():
            cluster = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
            tool = ["kafka.tools.StorageTool", "format", f"--cluster-id={cluster}"]
            done = subprocess.run(
                [*java, *tool, "-c", properties], cwd=self.folder, capture_output=True, text=True
            )
            if done.returncode:
                raise ServerError(f"Cannot format Kafka's storage: {done.stdout}{done.stderr}")
        return [*java, "kafka.Kafka", str(properties)]

    def answers(self) -> bool:
        """Its port opens well before it serves."""
        return b"Kafka Server started" in self.log.read_bytes()
