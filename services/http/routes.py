"""One route for each call that the service answers."""

from collections.abc import Awaitable, Callable
from typing import Any

from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from afterlog.services.api.base import Call
from afterlog.services.api.messages import Added, Import, Imported
from afterlog.services.api.reading import Served
from afterlog.services.caller import Caller
from afterlog.services.http.admission import Admission
from afterlog.services.http.bodies import read_call
from afterlog.services.http.metrics import Metrics
from afterlog.services.http.protocol import route_of
from afterlog.services.http.slicing import can_be_sliced, import_in_slices
from afterlog.services.service import Service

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
