"""Errors as HTTP responses, in the form of RFC 9457."""

import orjson
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from afterlog.api.protocol import PROBLEM_TYPE, status_of, to_problem
from afterlog.errors import AfterlogError, InvalidInputError, NotFoundError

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
