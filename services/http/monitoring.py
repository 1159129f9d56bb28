"""What an operator sees: health checks and Prometheus metrics."""

import asyncio
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager, suppress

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
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from afterlog.errors import AfterlogError, UnavailableError
from afterlog.services.admin.operations import Operations
from afterlog.services.core.runtime import Runtime
from afterlog.services.http.listening import bind, listening
from afterlog.services.http.problems import problem

_SECONDS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)


class Metrics:
    """No label holds a tenant, a subject or any text."""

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
