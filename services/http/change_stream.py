"""The feed of changes as server-sent events."""

import asyncio
from collections.abc import AsyncIterator

import orjson
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from afterlog.api.facts import LONGEST_WAIT, Changes, ReadChanges
from afterlog.errors import AfterlogError, InvalidInputError
from afterlog.services.app.service import Service
from afterlog.services.core.dispatch import Caller

_PARAMETERS = {"cursor", "user", "subject"}


def changes_route(service: Service, closing: asyncio.Event) -> Route:
    """Streams end once `closing` is set, so that they do not hold up a server that is stopping."""

    async def stream(request: Request) -> Response:
        caller, given = request.state.caller, dict(request.query_params)
        if given.keys() - _PARAMETERS:
            raise InvalidInputError(f"The stream takes only {', '.join(sorted(_PARAMETERS))}.")
        if resumed := request.headers.get("last-event-id"):
            given["cursor"] = resumed
        call = ReadChanges.of(**given)
        first = await service.call(call, caller)  # So that a refusal has its own status.
        return StreamingResponse(
            events(first, call, request),
            media_type="text/event-stream",
            headers={"X-Accel-Buffering": "no"},
        )

    async def events(
        page: Changes | None, call: ReadChanges, request: Request
    ) -> AsyncIterator[str]:
        try:
            while page:
                yield _as_events(page)
                call = call.model_copy(update={"cursor": page.cursor, "wait": LONGEST_WAIT})
                page = await next_page(call, request.state.caller)
                await request.state.identify()  # A stream outlasts the check at its beginning.
        except AfterlogError as error:
            problem = orjson.dumps({"code": error.code, "detail": str(error)}).decode()
            yield f"event: problem\ndata: {problem}\n\n"

    async def next_page(call: ReadChanges, caller: Caller) -> Changes | None:
        reading = asyncio.ensure_future(service.call(call, caller))
        closed = asyncio.ensure_future(closing.wait())
        try:
            await asyncio.wait([reading, closed], return_when=asyncio.FIRST_COMPLETED)
            return reading.result() if reading.done() else None
        finally:
            reading.cancel()
            closed.cancel()

    return Route("/v1/changes/stream", stream, methods=["GET"], name="changes.stream")


def _as_events(page: Changes) -> str:
    """The id comes last, so that a client that is cut off within a page gets all of it again."""
    events = [f"event: {c.type}\ndata: {c.model_dump_json()}\n\n" for c in page.changes]
    return "".join([*events, f"event: cursor\nid: {page.cursor}\ndata: {page.cursor}\n\n"])
