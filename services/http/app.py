"""The FastAPI application. It keeps no state of its own, so any number can serve one fleet."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import cache
from typing import Any

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from afterlog.api.base import Call, Served
from afterlog.api.messages import Added, Import, Imported
from afterlog.api.protocol import BACKUP_ROUTE, route_of
from afterlog.services.admin.backup.export import export_store
from afterlog.services.app.service import Service
from afterlog.services.console.routes import console_routes
from afterlog.services.core.authorization import require_operator
from afterlog.services.core.dispatch import Caller
from afterlog.services.governance.access.authentication import Authenticator
from afterlog.services.http.admission import Admission, can_be_sliced, import_in_slices, read_call
from afterlog.services.http.authentication import Guard, sign_in_routes
from afterlog.services.http.change_stream import changes_route
from afterlog.services.http.mcp_route import mcp_route
from afterlog.services.http.monitoring import Metrics, Monitor, Reporting, no_such_route
from afterlog.services.http.openapi import document
from afterlog.streams.events import Actor

Endpoint = Callable[[Request], Awaitable[Response]]


def call_routes(service: Service, admission: Admission, metrics: Metrics) -> list[Route]:
    async def run(call: Call[Any], caller: Caller) -> BaseModel:
        if isinstance(call, Import) and not admission.is_quiet and can_be_sliced(call):
            return await import_in_slices(service, call, caller)
        result: BaseModel = await service.call(call, caller)
        return result

    def endpoint(kind: type[Call[Any]]) -> Endpoint:
        async def answer(request: Request) -> Response:
            caller = request.state.caller
            async with admission.admit(caller.tenant, request) as body:
                result = await run(read_call(body, kind), caller)
            _count(result, metrics)
            return Response(result.model_dump_json(), media_type="application/json")

        return answer

    return [
        Route(route_of(kind), endpoint(kind), methods=["POST"], name=kind.name)
        for kind in service.handlers
    ]


def _count(result: BaseModel, metrics: Metrics) -> None:
    match result:
        case Added():
            metrics.messages.labels("added").inc(len(result.ids) - len(result.duplicates))
            metrics.messages.labels("duplicate").inc(len(result.duplicates))
        case Imported():
            metrics.messages.labels("added").inc(result.added)
            metrics.messages.labels("duplicate").inc(result.duplicates)
            metrics.messages.labels("rejected").inc(len(result.rejected))
        case Served(stale=True):
            metrics.stale_reads.inc()


def create_app(service: Service, authenticator: Authenticator, monitor: Monitor) -> FastAPI:
    async def backup(request: Request) -> Response:
        chunks = await export_store(service.runtime.stores, request.state.caller.actor(Actor()))
        return StreamingResponse(chunks, media_type="application/octet-stream")

    admission, closing = Admission(service.runtime.settings), asyncio.Event()
    calls = [
        *call_routes(service, admission, monitor.metrics),
        Route(BACKUP_ROUTE, _for_the_operator(backup), methods=["POST"], name="admin.backup"),
        mcp_route(service, admission),
    ]
    app = FastAPIOffline(
        title="Afterlog",
        redoc_url=None,
        static_url="/docs/static",
        # Otherwise the page asks a validator on the internet about this server.
        swagger_ui_parameters={"validatorUrl": None},
        redirect_slashes=False,
        exception_handlers={HTTPException: no_such_route},
    )
    app.router.routes += [
        *calls,
        changes_route(service, closing),
        *monitor.probes(),
        Route("/metrics", _for_the_operator(monitor.scrape)),
        *console_routes(),
        *sign_in_routes(authenticator.provider),
    ]
    app.state.closing = closing
    app.openapi = cache(lambda: document(service.handlers))  # type: ignore[method-assign]
    app.add_middleware(Guard, authenticator)
    app.add_middleware(Reporting, monitor.metrics, {route.path: route.name for route in calls})
    return app


def _for_the_operator(endpoint: Endpoint) -> Endpoint:
    async def checked(request: Request) -> Response:
        require_operator(request.state.caller)
        return await endpoint(request)

    return checked
