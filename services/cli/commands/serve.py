"""`serve`."""

import json
from typing import TYPE_CHECKING, Annotated

from typer import Option

from afterlog.services.cli.invocation import Invocation
from afterlog.services.cli.store import settings_of
from afterlog.services.cli.terminal import say, write_json
from afterlog.streams.errors import InvalidInputError

if TYPE_CHECKING:
    from afterlog.services.settings import Settings


def serve(
    invocation: Invocation,
    host: Annotated[
        str | None, Option(metavar="ADDRESS", help="By default 127.0.0.1. Others need API keys.")
    ] = None,
    port: Annotated[
        int | None, Option(metavar="N", help="By default 7700. With 0, any free one.")
    ] = None,
) -> None:
    """Serve the store over HTTP, until Ctrl-C or SIGTERM."""
    import asyncio

    from afterlog.services.http.logs import log_to_stderr

    if invocation.url:
        raise InvalidInputError("serve takes --host and --port. --url is for its clients.")
    settings = settings_of(invocation, host=host, port=port)
    log_to_stderr(settings)
    asyncio.run(_serve(settings, invocation.json))


async def _serve(settings: "Settings", as_json: bool) -> None:
    from afterlog.services.cli.stopping import until_stopped
    from afterlog.services.http import server

    def announce() -> None:
        if as_json:
            write_json(json.dumps({"url": url}))
        else:
            say(f"Serving on {url}. The console is there, and the API is described at {url}/docs")

    async with server.serve(settings) as url:
        await until_stopped(announce)


COMMANDS = {"serve": serve}
