"""How to reach a Kafka cluster, how to get past a broker that hangs, and what to say on failure."""

import asyncio
import random
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

from aiokafka import AIOKafkaClient, errors
from aiokafka.abc import AbstractTokenProvider
from aiokafka.admin import AIOKafkaAdminClient

from afterlog.errors import AfterlogError, ConfigurationError, UnavailableError
from afterlog.streams.concurrency import Signal

T = TypeVar("T")

SLOW_SECONDS = 0.5
"""An operation that takes longer may be waiting for a broker that is gone."""
_QUIET_SECONDS = 30
_RETRY_SECONDS = 0.1
_STOP_SECONDS = 1
_WITNESSES = 3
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
    tokens: AbstractTokenProvider | None = None
    """For OAUTHBEARER, in place of the above."""

    def client_options(self) -> dict[str, Any]:
        """The arguments that all of aiokafka's clients take."""
        transport = "SSL" if self.tls else "PLAINTEXT"
        return {
            "bootstrap_servers": self.servers,
            "client_id": "afterlog",
            "request_timeout_ms": int(self.timeout * 1000),
            "security_protocol": f"SASL_{transport}" if self.username or self.tokens else transport,
            "ssl_context": self.tls,
            "sasl_mechanism": "OAUTHBEARER" if self.tokens else self.sasl_mechanism,
            "sasl_plain_username": self.username,
            "sasl_plain_password": self.password,
            "sasl_oauth_token_provider": self.tokens,
        }

    @asynccontextmanager
    async def attempt(self, longer: float = 0) -> AsyncIterator[None]:
        """Bounds an operation in time, and turns its failure into one of Afterlog's errors."""
        try:
            async with asyncio.timeout(self.timeout + longer):
                yield
        except AfterlogError:
            raise
        except _REFUSALS as error:
            raise ConfigurationError(
                f"Kafka refused the user ({type(error).__name__}). Allow it Read, Write and "
                "DescribeConfigs on its topics, and Read on its consumer groups."
            ) from None
        except (errors.KafkaError, OSError) as error:
            raise UnavailableError(
                f"Kafka at {','.join(self.servers)} is unavailable ({type(error).__name__})."
            ) from None


class Cluster:
    """Knows which brokers are alive, so that no operation waits for one that is not.

    A broker that is paused or cut off closes no connection, and aiokafka would wait out its whole
    timeout, again and again. A shorter timeout would cut off a broker that is only busy. So while
    an operation is slow, this asks the other brokers, and acts once they have given that one up.
    """

    def __init__(self, access: Access) -> None:
        self.access = access
        self.brokers: dict[int, str] = {}
        """The addresses of those that were alive when last asked, by id."""
        self.on_loss: list[Callable[[set[int]], None]] = []
        self._slow: set[object] = set()
        self._slowed = Signal()
        self._repeatable: set[asyncio.Timeout] = set()
        self._asking: dict[str, asyncio.Task[dict[int, str]]] = {}
        self._stopping: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        if self.access.tokens:
            await self.access.tokens.token()  # aiokafka would hide why there is none.
        try:
            async with self.access.attempt():
                self.brokers = await self._live_brokers()
        except UnavailableError as error:
            await self._stopped()
            # aiokafka reports a refused password or certificate as a broker that it cannot reach.
            raise UnavailableError(
                f"{error} Check that it runs, and kafka.servers, kafka.tls, its certificates, "
                "kafka.sasl_mechanism, kafka.username and kafka.password."
            ) from None
        self._watcher = asyncio.create_task(self._watch())
        return self

    async def __aexit__(self, *exception: object) -> None:
        self._watcher.cancel()
        await asyncio.wait([self._watcher])
        await self._stopped()

    def client_options(self) -> dict[str, Any]:
        servers = list(self.brokers.values()) or self.access.servers
        return self.access.client_options() | {"bootstrap_servers": servers}

    @contextmanager
    def watching(self, expected: float = 0) -> Iterator[None]:
        """Has the brokers asked after, for as long as the block is overdue."""

        def overdue() -> None:
            self._slow.add(overdue)
            self._slowed.notify()

        timer = asyncio.get_running_loop().call_later(expected + SLOW_SECONDS, overdue)
        try:
            yield
        finally:
            timer.cancel()
            self._slow.discard(overdue)

    async def persist(self, operation: Callable[[], Awaitable[T]], expected: float = 0) -> T:
        """Starts an operation again when a broker is lost, and after an error that may pass."""
        with self.watching(expected):
            while True:
                try:
                    async with asyncio.timeout(None) as interruption:
                        self._repeatable.add(interruption)
                        try:
                            return await operation()
                        finally:
                            self._repeatable.discard(interruption)
                except TimeoutError:
                    if not interruption.expired():
                        raise
                except errors.KafkaError as error:
                    if not error.retriable:
                        raise
                    await asyncio.sleep(_RETRY_SECONDS)

    async def administer(self, work: Callable[[AIOKafkaAdminClient], Awaitable[T]]) -> T:
        """The work must be safe to repeat."""

        async def with_a_client() -> T:
            admin = AIOKafkaAdminClient(**self.client_options())
            try:
                await admin.start()
                return await work(admin)
            finally:
                self.stop(admin.close)

        async with self.access.attempt():
            return await self.persist(with_a_client)

    def stop(self, close: Callable[[], Awaitable[object]]) -> None:
        """Closes a client in the background, since that waits for each broker that it used."""

        async def run() -> None:
            with suppress(errors.KafkaError, OSError):
                async with asyncio.timeout(_STOP_SECONDS):
                    await close()

        task = asyncio.create_task(run())
        self._stopping.add(task)
        task.add_done_callback(self._stopping.discard)

    async def _stopped(self) -> None:
        for task in self._asking.values():
            task.cancel()
        await asyncio.gather(*self._asking.values(), return_exceptions=True)
        while self._stopping:
            await asyncio.wait(self._stopping)

    async def _watch(self) -> None:
        while True:
            await self._slowed.until(lambda: bool(self._slow), _QUIET_SECONDS)
            with suppress(AfterlogError):
                async with self.access.attempt():
                    self._take(await self._live_brokers())
            await asyncio.sleep(SLOW_SECONDS / 2)

    def _take(self, alive: dict[int, str]) -> None:
        lost = {broker for broker, address in self.brokers.items() if alive.get(broker) != address}
        self.brokers = alive
        if lost:
            while self._repeatable:
                self._repeatable.pop().reschedule(0)
            for listener in self.on_loss:
                listener(lost)

    async def _live_brokers(self) -> dict[int, str]:
        """Those that every witness names. One that is cut off from the rest still names itself."""
        known = random.sample(list(self.brokers.values()), min(len(self.brokers), _WITNESSES))
        # A broker that has yet to answer the last question is not asked another.
        self._asking = {server: task for server, task in self._asking.items() if not task.done()}
        for server in {*known, *self.access.servers} - self._asking.keys():
            self._asking[server] = asyncio.create_task(self._ask(server))
        asked = list(self._asking.values())
        for answer in asyncio.as_completed(asked):
            if await answer:
                break
        await asyncio.wait(asked, timeout=SLOW_SECONDS / 5)
        answers = [task.result().items() for task in asked if task.done() and task.result()]
        if not answers:
            raise errors.KafkaConnectionError
        return dict(set(answers[0]).intersection(*answers))

    async def _ask(self, server: str) -> dict[int, str]:
        # The admin client has this too, but asks any broker, which may be the one that hangs.
        client = AIOKafkaClient(**self.access.client_options() | {"bootstrap_servers": server})
        try:
            await client.bootstrap()
        except errors.KafkaError:
            return {}
        finally:
            self.stop(client.close)
        return {each.nodeId: _address(each.host, each.port) for each in client.cluster.brokers()}


def _address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
