"""A route for each call: from a request's body to the call, and from its result to the answer."""

import asyncio
import json
import re
import time
from collections.abc import Awaitable, Callable
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from afterlog.api.base import Call, Served
from afterlog.api.ids import well_formed
from afterlog.api.messages import Added, Import, Imported
from afterlog.api.protocol import DEFAULT_PAGE, LARGEST_PAGE, is_paged, route_of
from afterlog.api.validation import (
    MAX_DEPTH,
    MAX_REQUEST_BYTES,
    MAX_REQUEST_MESSAGES,
    check_json,
    invalid_input,
)
from afterlog.errors import InvalidInputError, LimitExceededError
from afterlog.services.app.service import Service
from afterlog.services.core.authorization import authorize
from afterlog.services.core.dispatch import Caller
from afterlog.services.http.admission import Admission
from afterlog.services.http.monitoring import Metrics

SLICE_LINES = 200

_LONGEST_PAUSE = 0.05
_CHECKED_ONE_BY_ONE = ("messages", "lines")
_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")


def read_call(body: bytes, kind: type[Call[Any]]) -> Call[Any]:
    arguments = _parse(body)
    for name, value in arguments.items():
        if name in kind.model_fields and name not in _CHECKED_ONE_BY_ONE:
            check_json(well_formed(value), name, MAX_REQUEST_BYTES)
    try:
        call = kind.model_validate(arguments)
    except ValidationError as error:
        raise invalid_input(error, kind) from None
    return _one_page(call) if is_paged(kind) else call


def _parse(body: bytes) -> dict[str, Any]:
    # Not orjson, which silently rounds a whole number that is too large.
    try:
        if _SURROGATE.search(body):  # Only this parser takes a lone one, which the call mends.
            arguments = json.loads(body.decode("utf-8-sig"))
        else:
            arguments = from_json(body.removeprefix(b"\xef\xbb\xbf") or b"{}", cache_strings="keys")
    except (ValueError, RecursionError) as error:
        if "recursion" in str(error):
            raise LimitExceededError(
                f"The body is nested deeper than {MAX_DEPTH} levels."
            ) from None
        raise InvalidInputError(f"The body is not JSON in UTF-8: {error}.") from None
    if not isinstance(arguments, dict):
        raise InvalidInputError("The body must be a JSON object that holds the call's arguments.")
    return arguments


def _one_page(call: Any) -> Any:
    return call.model_copy(update={"limit": min(call.limit or DEFAULT_PAGE, LARGEST_PAGE)})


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


def can_be_sliced(call: Import) -> bool:
    """A line that repeats one of an earlier slice would be taken for a retry, and miscounted."""
    if not SLICE_LINES < len(call.lines) <= MAX_REQUEST_MESSAGES:
        return False
    named = [line for line in call.lines if isinstance(line, dict) and line.get("id")]
    return len({(_owner(line), str(line["id"])) for line in named}) == len(named)


async def import_in_slices(service: Service, call: Import, caller: Caller) -> Imported:
    """A thousand lines hold the event loop for far longer than a read takes, and then stand before
    every reader in the log. On a quiet server they go in at once, which is faster.
    """
    authorize(call, caller, service.runtime.journal.secret)  # A refusal must leave nothing behind.
    added, duplicates, opted_out, erased, rejected = 0, 0, 0, 0, []
    for start in range(0, len(call.lines), SLICE_LINES):
        began, lines = time.monotonic(), call.lines[start : start + SLICE_LINES]
        part = await service.call(call.model_copy(update={"lines": lines}), caller)
        added, duplicates = added + part.added, duplicates + part.duplicates
        opted_out, erased = opted_out + part.opted_out, erased + part.erased
        rejected += [bad.model_copy(update={"index": start + bad.index}) for bad in part.rejected]
        await asyncio.sleep(min(time.monotonic() - began, _LONGEST_PAUSE))
    return Imported(
        added=added, duplicates=duplicates, rejected=rejected, opted_out=opted_out, erased=erased
    )


def _owner(line: dict[str, object]) -> str:
    return str(line.get("subject") or f"user:{line.get('user')}")
