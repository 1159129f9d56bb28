"""The commands that run until they are stopped: `serve`, `worker` and `mcp`."""

import asyncio
import json
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from typer import Option

from afterlog.api.admin import Whoami
from afterlog.api.base import Backend
from afterlog.errors import InvalidInputError
from afterlog.services.cli.commands.declaring import command
from afterlog.services.cli.options import (
    Invocation,
    Subject,
    User,
    settings_of,
    until_stopped,
    with_backend,
)
from afterlog.services.cli.output import say, write_json
from afterlog.services.mcp import require_sdk

if TYPE_CHECKING:
    from afterlog.services.core.settings import Settings


@command("serve")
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

    from afterlog.services.http.monitoring import log_to_stderr

    if invocation.url:
        raise InvalidInputError("serve takes --host and --port. --url is for its clients.")
    settings = settings_of(invocation, host=host, port=port)
    log_to_stderr(settings)
    asyncio.run(_serve(settings, invocation.json))


async def _serve(settings: "Settings", as_json: bool) -> None:
    from afterlog.services.http import server

    def announce() -> None:
        if as_json:
            write_json(json.dumps({"url": url}))
        else:
            say(f"Serving on {url}. The console is there, and the API is described at {url}/docs")

    async with server.serve(settings) as url:
        await until_stopped(announce)


class Work(StrEnum):
    FOLD = "fold"
    VECTORS = "vectors"


@command("worker")
def worker(
    invocation: Invocation,
    only: Annotated[
        Work | None, Option(help="Only fold the log, or only embed. By default both.")
    ] = None,
    metrics_port: Annotated[
        int | None, Option(metavar="N", help="Offer metrics and health on this port.")
    ] = None,
) -> None:
    """Keep a fleet's projections up to date, until Ctrl-C or SIGTERM. Run any number."""

    from afterlog.services.http.monitoring import log_to_stderr

    settings = settings_of(invocation, metrics_port=metrics_port)
    log_to_stderr(settings)
    asyncio.run(_work(settings, only))


async def _work(settings: "Settings", only: Work | None) -> None:
    from afterlog.services.app.worker import running_worker
    from afterlog.services.http.monitoring import monitor

    working = running_worker(settings, fold=only != Work.VECTORS, vectors=only != Work.FOLD)
    async with working as runtime, monitor(runtime):
        await until_stopped()


@command("mcp")
def mcp(
    invocation: Invocation,
    user: User = None,
    subject: Subject = None,
    session: Annotated[str | None, Option(metavar="ID", help="The conversation.")] = None,
) -> None:
    """Offer one person's memory to an MCP client, over stdin and stdout."""
    require_sdk()
    from afterlog.services.mcp.server import serve_stdio
    from afterlog.services.mcp.tools import scope_of

    async def serve(backend: Backend) -> None:
        bound = (await backend.call(Whoami.of())).subject
        await serve_stdio(scope_of(backend.call, bound, user, subject, session))

    with_backend(invocation, serve, create=True)
