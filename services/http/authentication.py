"""Establishes who is calling, ahead of every route: those that are added later too."""

import asyncio
from functools import partial
from typing import Annotated, TypeVar
from urllib.parse import unquote, urlsplit

from pydantic import BaseModel, Field, ValidationError
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from afterlog.api.ids import check_id
from afterlog.api.protocol import TENANT_HEADER, is_loopback
from afterlog.api.validation import invalid_input
from afterlog.errors import (
    ConfigurationError,
    ForbiddenError,
    InvalidInputError,
    LimitExceededError,
    UnauthorizedError,
)
from afterlog.services.console.routes import FOLDER as CONSOLE_FOLDER
from afterlog.services.governance.access.authentication import Authenticator
from afterlog.services.governance.access.oidc import Provider
from afterlog.services.http.admission import BODY_SECONDS

# The console's way through the provider. These routes need no key, and the server keeps nothing.
# The tab holds the state and the verifier while it is away, and the tokens afterwards, so there is
# no cookie. The server makes the exchanges, so the client secret stays here and the provider needs
# no CORS. The provider checks `redirect_uri` against those that are registered with it.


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


PUBLIC_PATHS = ("/", "/healthz", "/readyz", "/openapi.json", "/docs")
PUBLIC_FOLDERS = ("/docs/", CONSOLE_FOLDER, FOLDER)
"""These hold nothing of any tenant's, and need no key."""


class Guard:
    """Leaves the `Caller` in `request.state.caller`, and a way to check again in `identify`."""

    def __init__(self, app: ASGIApp, authenticator: Authenticator) -> None:
        self._app = app
        self._authenticator = authenticator

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers, path = Headers(scope=scope), scope["path"]
        if self._authenticator.keyless:
            _require_local(headers)
        if path not in PUBLIC_PATHS and not path.startswith(PUBLIC_FOLDERS):
            identify = partial(self._authenticator.caller, _token(headers), _tenant(headers))
            scope["state"].update(caller=await identify(), identify=identify)
        await self._app(scope, receive, send)


def _require_local(headers: Headers) -> None:
    """Any web page can make a browser call this machine, also under a name of the page's own."""
    host, origin = headers.get("host", ""), headers.get("origin")
    try:
        is_local = is_loopback(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        is_local = False
    is_proxied = "forwarded" in headers or "x-forwarded-for" in headers
    if not is_local or is_proxied or origin not in (None, f"http://{host}"):
        raise ForbiddenError(
            "This server has no API keys, so it answers only to localhost, and not through a "
            "proxy or to another site's pages. Make a key with: afterlog keys create"
        )


def _token(headers: Headers) -> str | None:
    if "authorization" not in headers:
        return None
    scheme, _, token = headers["authorization"].partition(" ")
    if scheme.lower() != "bearer":
        raise UnauthorizedError("The Authorization header must be: Bearer KEY")
    return token.strip()


def _tenant(headers: Headers) -> str | None:
    if TENANT_HEADER not in headers:
        return None
    try:
        # Starlette reads a header as Latin-1, but a shell sends UTF-8.
        text = headers[TENANT_HEADER].encode("latin-1").decode()
        return check_id(unquote(text, errors="strict"))
    except ValueError:
        raise InvalidInputError(
            f"The {TENANT_HEADER} header must be a tenant's id, in percent-encoded UTF-8."
        ) from None
