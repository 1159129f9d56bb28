"""The console's single sign-on. These routes need no key, and the server keeps nothing.

The tab holds the state and the verifier while it is away, and the tokens afterwards, so there is no
cookie. The server makes the exchanges, so the client secret stays here and the provider needs no
CORS. The provider checks `redirect_uri` against those that are registered with it.
"""

import asyncio
from typing import Annotated, TypeVar

from pydantic import BaseModel, Field, ValidationError
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from afterlog.api.validation import invalid_input
from afterlog.errors import (
    ConfigurationError,
    InvalidInputError,
    LimitExceededError,
)
from afterlog.services.governance.access.oidc import Provider
from afterlog.services.http.admission import BODY_SECONDS

FOLDER = "/sign-in/"

_MOST_BYTES = 32 * 1024
_Address = Annotated[str, Field(max_length=2000)]

M = TypeVar("M", bound=BaseModel)


class _Begin(BaseModel):
    redirect_uri: _Address
    afresh: bool = False


class _Finish(BaseModel):
    code: str
    verifier: str
    redirect_uri: _Address


class _Renew(BaseModel):
    refresh_token: str


def sign_in_routes(provider: Provider | None) -> list[Route]:
    offered = provider if provider and provider.settings.client_id else None

    def required() -> Provider:
        if not offered:
            raise ConfigurationError("This server has no single sign-on: see oidc.client_id.")
        return offered

    async def options(request: Request) -> Response:
        return JSONResponse({"provider": offered and offered.host})

    async def begin(request: Request) -> Response:
        given = await _read(request, _Begin)
        return JSONResponse(dict(await required().begin(given.redirect_uri, given.afresh)))

    async def finish(request: Request) -> Response:
        given = await _read(request, _Finish)
        tokens = await required().finish(given.code, given.verifier, given.redirect_uri)
        return JSONResponse(dict(tokens))

    async def renew(request: Request) -> Response:
        given = await _read(request, _Renew)
        return JSONResponse(dict(await required().renew(given.refresh_token)))

    steps = (options, begin, finish, renew)
    return [Route(FOLDER + step.__name__, step, methods=["POST"]) for step in steps]


async def _read(request: Request, kind: type[M]) -> M:
    body = b""
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                if len(body := body + chunk) > _MOST_BYTES:
                    raise LimitExceededError("The request is over the limit of 32 KiB.")
        return kind.model_validate_json(body)
    except (TimeoutError, ClientDisconnect):
        raise InvalidInputError("The request's body did not arrive.") from None
    except ValidationError as error:
        raise invalid_input(error) from None
