"""Establishes who is calling, ahead of every route: those that are added later too."""

from functools import partial
from urllib.parse import unquote, urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from afterlog.api.ids import check_id
from afterlog.api.protocol import TENANT_HEADER, is_loopback
from afterlog.errors import (
    ForbiddenError,
    InvalidInputError,
    UnauthorizedError,
)
from afterlog.services.console.routes import FOLDER as CONSOLE_FOLDER
from afterlog.services.governance.access.authentication import Authenticator
from afterlog.services.http.sign_in import FOLDER as SIGN_IN_FOLDER

PUBLIC_PATHS = ("/", "/healthz", "/readyz", "/openapi.json", "/docs")
PUBLIC_FOLDERS = ("/docs/", CONSOLE_FOLDER, SIGN_IN_FOLDER)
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
