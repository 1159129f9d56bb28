"""`/mcp`. The server's guard has established the caller by then, as for any other route."""

import asyncio
from importlib import import_module

from starlette.requests import Request
from starlette.routing import Route
from starlette.types import Message, Receive, Scope, Send

from afterlog.services.app.service import Service
from afterlog.services.http.admission import Admission
from afterlog.services.mcp import require_sdk
from afterlog.services.mcp.tools import scope_of


class _Endpoint:
    def __init__(self, service: Service, admission: Admission) -> None:
        self._service = service
        self._admission = admission

    async def __call__(self, connection: Scope, receive: Receive, send: Send) -> None:
        require_sdk()
        # The SDK is slow to load, so that waits for its first use, and holds up no other call.
        server = await asyncio.to_thread(import_module, "afterlog.services.mcp.server")
        request = Request(connection, receive)
        caller, named = request.state.caller, request.query_params.get
        scope = scope_of(
            lambda call: self._service.call(call, caller),
            caller.subject,
            named("user"),
            named("subject"),
            named("session"),
        )
        async with self._admission.admit(caller.tenant, request) as body:
            await server.answer_http(scope, connection, _replaying(body, receive), send)


def _replaying(body: bytes, receive: Receive) -> Receive:
    """The SDK reads the body for itself."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


def mcp_route(service: Service, admission: Admission) -> Route:
    return Route("/mcp", _Endpoint(service, admission), methods=["POST"], name="mcp")
