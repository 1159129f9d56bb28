"""Serves the console's files. They hold nothing of any tenant's, so they need no key."""

import hashlib
from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from afterlog.errors import NotFoundError

FOLDER = "/console/"

_STATIC = Path(__file__).with_name("static")
# Not the machine's own table of types: with a wrong one, a browser refuses to run a module.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_POLICY = (
    "default-src 'none'",
    *(f"{kind}-src 'self'" for kind in ("script", "style", "img", "connect")),
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # The browser then refuses to parse any string as markup, whatever the code asks for.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


class _File:
    def __init__(self, path: Path) -> None:
        self._body, self._type = path.read_bytes(), _TYPES[path.suffix]
        self._headers = _HEADERS | {"ETag": f'"{hashlib.sha256(self._body).hexdigest()[:16]}"'}

    def answer(self, request: Request) -> Response:
        if self._headers["ETag"] in request.headers.get("if-none-match", ""):
            return Response(status_code=304, headers=self._headers)
        return Response(self._body, headers=self._headers, media_type=self._type)


def console_routes() -> list[Route]:
    """The files are read once, so a request's path never reaches the file system."""
    paths = (path for path in _STATIC.rglob("*") if path.suffix in _TYPES)
    files = {path.relative_to(_STATIC).as_posix(): _File(path) for path in paths}
    page = files.pop("index.html")

    async def index(request: Request) -> Response:
        return page.answer(request)

    async def asset(request: Request) -> Response:
        if found := files.get(request.path_params["name"]):
            return found.answer(request)
        raise NotFoundError("The console has no such file. It opens at /.")

    return [Route("/", index), Route(FOLDER + "{name:path}", asset)]
