"""How to reach a Kafka cluster, and what to say when that fails."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

from aiokafka import errors

from afterlog.errors import ConfigurationError, UnavailableError

_REFUSALS = (
    errors.TopicAuthorizationFailedError,
    errors.GroupAuthorizationFailedError,
    errors.ClusterAuthorizationFailedError,
)


@dataclass(frozen=True, slots=True)
class Access:
    servers: list[str]
    timeout: float
    """Seconds that one operation may take, with its retries."""
    tls: ssl.SSLContext | None = None
    sasl_mechanism: str = "PLAIN"
    username: str | None = None
    password: str | None = field(default=None, repr=False)

    def client_options(self) -> dict[str, Any]:
        """The arguments that all of aiokafka's clients take."""
        transport = "SSL" if self.tls else "PLAINTEXT"
        return {
            "bootstrap_servers": self.servers,
            "client_id": "afterlog",
            "request_timeout_ms": int(self.timeout * 1000),
            "security_protocol": f"SASL_{transport}" if self.username else transport,
            "ssl_context": self.tls,
            "sasl_mechanism": self.sasl_mechanism,
            "sasl_plain_username": self.username,
            "sasl_plain_password": self.password,
        }

    @asynccontextmanager
    async def attempt(self, longer: float = 0) -> AsyncIterator[None]:
        """Bounds an operation in time, and turns its failure into one of Afterlog's errors."""
        try:
            async with asyncio.timeout(self.timeout + longer):
                yield
        except _REFUSALS as error:
            raise ConfigurationError(
                f"Kafka refused the user {self.username} ({type(error).__name__}). Let it "
                "describe, create, read and write the topics and groups under kafka.prefix."
            ) from None
        except (errors.KafkaError, OSError) as error:
            raise UnavailableError(
                f"Kafka at {','.join(self.servers)} is unavailable ({type(error).__name__})."
            ) from None
