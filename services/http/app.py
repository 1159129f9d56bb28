"""The FastAPI application. It keeps no state of its own, so any number can serve one fleet."""

import asyncio
from functools import cache

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from afterlog.api.protocol import BACKUP_ROUTE
from afterlog.services.admin.backup.export import export_store
from afterlog.services.app.service import Service
from afterlog.services.console.routes import console_routes
from afterlog.services.core.authorization import require_operator
from afterlog.services.governance.access.authentication import Authenticator
from afterlog.services.http.admission import Admission
from afterlog.services.http.authentication import Guard
from afterlog.services.http.calls import (
    Endpoint,
    call_routes,
)
from afterlog.services.http.change_stream import changes_route
from afterlog.services.http.mcp_route import mcp_route
from afterlog.services.http.monitoring import Monitor
from afterlog.services.http.openapi import document
from afterlog.services.http.problems import no_such_route
from afterlog.services.http.reporting import Reporting
from afterlog.services.http.sign_in import sign_in_routes
from afterlog.streams.events import Actor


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
