"""Holds a request's body to the limits, and turns it into a call."""

import json
import re
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json
from starlette.requests import Request

from afterlog.services.api.base import Call
from afterlog.services.http.protocol import DEFAULT_PAGE, LARGEST_PAGE, is_paged
from afterlog.services.limits import MAX_DEPTH, MAX_REQUEST_BYTES, check_json
from afterlog.services.problems import invalid_input
from afterlog.streams.errors import InvalidInputError, LimitExceededError
from afterlog.streams.surrogates import well_formed

BODY_SECONDS = 30

_CHECKED_ONE_BY_ONE = ("messages", "lines")
_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")


def declared_size(request: Request) -> int | None:
    """Refuses a body that is too large before any of it is read. None if it comes in chunks."""
    if request.headers.get("content-encoding", "identity") != "identity":
        raise InvalidInputError("The body must not be compressed.")
    if "transfer-encoding" in request.headers:
        return None
    return within_limit(int(request.headers.get("content-length", 0)))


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


def within_limit(size: int) -> int:
    if size > MAX_REQUEST_BYTES:
        raise LimitExceededError(
            f"The request is over the limit of {MAX_REQUEST_BYTES // 2**20} MiB. Send its "
            "messages in several."
        )
    return size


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
