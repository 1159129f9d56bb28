"""Every Prometheus metric. No label holds a tenant, a subject or any text."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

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
