"""What an operator sees: health checks, Prometheus metrics, and a log line for each request."""

import asyncio
import json
import logging
import time
import traceback
from collections.abc import AsyncIterator, Awaitable, MutableMapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import orjson
from cachetools import TTLCache
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from afterlog.api.protocol import PROBLEM_TYPE, status_of, to_problem
from afterlog.errors import AfterlogError, InvalidInputError, NotFoundError, UnavailableError
from afterlog.services.admin.operations import Operations
from afterlog.services.core.runtime import Runtime
from afterlog.services.core.settings import Settings
from afterlog.services.http.listening import bind, listening

# Every Prometheus metric. No label holds a tenant, a subject or any text.


_SECONDS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def gauge(name: str, meaning: str, *labels: str) -> Gauge:
            return Gauge(name, meaning, labels, registry=registry)

        self.calls = Counter(
            "afterlog_calls_total", "Calls answered.", ["call", "status"], registry=registry
        )
        self.call_seconds = Histogram(
            "afterlog_call_seconds",
            "Time to answer a call, waiting included.",
            ["call"],
            buckets=_SECONDS,
            registry=registry,
        )
        self.messages = Counter(
            "afterlog_messages_total", "Messages written.", ["outcome"], registry=registry
        )
        self.stale_reads = Counter(
            "afterlog_stale_reads_total", "Reads that said they were stale.", registry=registry
        )
        self.requests_in_progress = gauge("afterlog_requests_in_progress", "Running or waiting.")
        self.job_held_up = gauge("afterlog_job_held_up", "A background job keeps failing.", "name")

        # These describe the whole store, so every process reports the same.
        self.store_up = gauge("afterlog_store_up", "Whether a store answers.", "store")
        self.log_records = gauge("afterlog_log_records", "Records in the log.", "log")
        self.lag = gauge(
            "afterlog_projection_lag_records", "Records yet to be taken in.", "projection"
        )
        self.quarantined = gauge(
            "afterlog_quarantined_records", "Records that could not be folded.", "origin"
        )


_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "1"},
    503: {"Retry-After": "1"},
}


def problem(error: AfterlogError, status: int | None = None) -> Response:
    status = status or status_of(error)
    return Response(
        orjson.dumps(to_problem(error, status)), status, _HEADERS.get(status), PROBLEM_TYPE
    )


async def no_such_route(request: Request, error: Exception) -> Response:
    """For the refusals of the router itself."""
    assert isinstance(error, HTTPException)
    kind = NotFoundError if error.status_code == 404 else InvalidInputError
    advice = "Calls are POST /v1/NAME with a JSON body, and /docs lists those of this server."
    response = problem(kind(f"{error.detail}. {advice}"), error.status_code)
    response.headers.update(error.headers or {})
    return response


_PROBE_SECONDS = 2


class Monitor:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.metrics = Metrics()

    def probes(self) -> list[Route]:
        return [Route("/healthz", self._health), Route("/readyz", self._readiness)]

    async def scrape(self, request: Request) -> Response:
        metrics = self.metrics
        # What cannot be measured is left out, rather than shown as it once was.
        for gauge in (metrics.log_records, metrics.lag, metrics.quarantined, metrics.job_held_up):
            gauge.clear()
        for job in self._runtime.faults:
            metrics.job_held_up.labels(job).set(1)
        stores, *_ = await asyncio.gather(
            self._stores(), _succeeds(self._measure_lag()), _succeeds(self._measure_quarantine())
        )
        for store, is_up in stores.items():
            metrics.store_up.labels(store).set(is_up)
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @asynccontextmanager
    async def on_metrics_port(self) -> AsyncIterator[None]:
        settings = self._runtime.settings
        if settings.metrics_port is None:
            yield
            return
        app = Starlette(routes=[*self.probes(), Route("/metrics", self.scrape)])
        with bind(settings.host, settings.metrics_port) as listener:
            async with listening(app, listener):
                yield

    async def _health(self, request: Request) -> Response:
        return JSONResponse({"status": "alive"})

    async def _readiness(self, request: Request) -> Response:
        """Only the log is required: writes go on while a projection is down, and reads say so."""
        stores = await self._stores()
        if not stores["log"]:
            return problem(UnavailableError("The log cannot be reached."))
        is_whole = all(stores.values()) and not self._runtime.faults
        return JSONResponse({"status": "ready" if is_whole else "degraded", "stores": stores})

    async def _stores(self) -> dict[str, bool]:
        runtime = self._runtime
        probes: dict[str, Awaitable[object]] = {
            "log": runtime.stores.events.end(0),
            "working": runtime.live.working.read(0, {}),
            "tables": runtime.stores.clickhouse.ping(),
        }
        answers = await asyncio.gather(*map(_succeeds, probes.values()))
        return dict(zip(probes, answers, strict=True))

    async def _measure_lag(self) -> None:
        runtime, metrics = self._runtime, self.metrics
        ends = await runtime.ends()
        metrics.log_records.labels("events").set(sum(ends))
        metrics.log_records.labels("control").set(await runtime.stores.control.end(0))
        for projection, records in (await Operations(runtime).lag(ends)).items():
            metrics.lag.labels(projection).set(records)

    async def _measure_quarantine(self) -> None:
        counts = await self._runtime.live.tables.quarantine.counts()
        for origin, records in counts._asdict().items():
            self.metrics.quarantined.labels(origin).set(records)


@asynccontextmanager
async def monitor(runtime: Runtime) -> AsyncIterator[None]:
    """For a process that serves nothing else."""
    async with Monitor(runtime).on_metrics_port():
        yield


async def _succeeds(work: Awaitable[object]) -> bool:
    with suppress(AfterlogError, TimeoutError):
        await asyncio.wait_for(work, _PROBE_SECONDS)
        return True
    return False


# The outermost layer: each request ends in an answer, a count and one line of log.


logger = logging.getLogger("afterlog.http")

_DEFAULT_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


@dataclass(slots=True)
class _Reply:
    forward: Send
    status: int | None = None

    async def send(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status = message["status"]
            headers = MutableHeaders(scope=message)
            for name, value in _DEFAULT_HEADERS.items():
                headers.setdefault(name, value)
        await self.forward(message)


class Reporting:
    def __init__(self, app: ASGIApp, metrics: Metrics, calls: dict[str, str]) -> None:
        """`calls` gives the name for a path. No other path is logged, as it could hold anything."""
        self._app = app
        self._metrics = metrics
        self._calls = calls

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        reply, started = _Reply(send), time.perf_counter()
        scope.setdefault("state", {})
        with self._metrics.requests_in_progress.track_inprogress():
            failure = await self._failure_of(scope, receive, reply.send)
            if failure and reply.status is None:
                await problem(failure)(scope, receive, reply.send)
        if call := self._calls.get(scope["path"]):
            self._report(call, scope, reply.status, failure, time.perf_counter() - started)

    async def _failure_of(self, scope: Scope, receive: Receive, send: Send) -> AfterlogError | None:
        try:
            await self._app(scope, receive, send)
        except AfterlogError as error:
            return error
        except Exception as error:
            logger.exception("A request failed")
            return AfterlogError(f"The server failed with {type(error).__name__}. See its log.")
        return None

    def _report(
        self,
        call: str,
        scope: Scope,
        status: int | None,
        failure: AfterlogError | None,
        seconds: float,
    ) -> None:
        self._metrics.calls.labels(call, status).inc()
        self._metrics.call_seconds.labels(call).observe(seconds)
        caller = scope["state"].get("caller")
        fields = {
            "call": call,
            "status": status,
            "error": failure and failure.code,  # Its message may name what the caller sent.
            "ms": round(seconds * 1000, 1),
            "tenant": caller and caller.tenant,
            "key": caller and caller.key,
        }
        level = logging.WARNING if (status or 500) >= 500 else logging.INFO
        logger.log(level, "Answered", extra={"fields": fields})


_REPEAT_SECONDS = 10


class JsonFormatter(logging.Formatter):
    """An exception is given by its type and its frames, since its message may quote a customer."""

    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            frames = traceback.extract_tb(error.__traceback__)
            line["exception"] = type(error).__name__
            line["frames"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
        return json.dumps({name: value for name, value in line.items() if value is not None})


class Repeats(logging.Filter):
    """In an outage, aiokafka says the same thing hundreds of times a second."""

    def __init__(self) -> None:
        super().__init__()
        self._recent: MutableMapping[tuple[str, int], bool] = TTLCache(256, _REPEAT_SECONDS)

    def filter(self, record: logging.LogRecord) -> bool:
        if record.name.partition(".")[0] == "afterlog":
            return True
        place = record.pathname, record.lineno
        if place in self._recent:
            return False
        self._recent[place] = True
        return True


def log_to_stderr(settings: Settings) -> None:
    """Libraries are heard only when they warn: below that, some of them quote what they send."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    handler.addFilter(Repeats())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("urllib3").setLevel(logging.ERROR)  # It warns with a query's parameters.
    own = logging.getLogger("afterlog")
    own.handlers.clear()
    own.setLevel(settings.log_level.upper())
