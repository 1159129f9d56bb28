"""The outermost middleware: each request ends in an answer, a count and one line of log."""

import logging
import time
from dataclasses import dataclass

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from afterlog.errors import AfterlogError
from afterlog.services.http.monitoring import Metrics
from afterlog.services.http.problems import problem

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
