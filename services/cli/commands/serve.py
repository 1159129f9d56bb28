"""The commands that run until they are stopped: `serve`, `worker` and `mcp`."""

import asyncio
import json
import sys
from asyncio import FIRST_COMPLETED
from collections.abc import Callable
from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from afterlog.api.admin import Whoami
from afterlog.api.base import Backend
from afterlog.errors import InvalidInputError, UnavailableError
from afterlog.services.cli.commands.declaring import command
from afterlog.services.cli.options import (
    Invocation,
    Subject,
    User,
    collect_less_often,
    settings_of,
    until_stopped,
    with_backend,
)
from afterlog.services.cli.output import say, write_json
from afterlog.services.mcp import require_sdk

if TYPE_CHECKING:
    from afterlog.services.core.settings import Settings

_SWITCH_SECONDS = 0.0005
"""While a thread does bulk work, a live call waits this long to run again after each I/O."""


@command("serve")
def serve(
    invocation: Invocation,
    host: Annotated[
        str | None, Option(metavar="ADDRESS", help="By default 127.0.0.1. Others need API keys.")
    ] = None,
    port: Annotated[
        int | None, Option(metavar="N", help="By default 7700. With 0, any free one.")
    ] = None,
    workers: Annotated[
        int, Option(metavar="N", min=1, help="On a fleet, how many processes serve the port.")
    ] = 1,
) -> None:
    """Serve the store over HTTP, until Ctrl-C or SIGTERM."""
    if invocation.url:
        raise InvalidInputError("serve takes --host and --port. --url is for its clients.")
    prepare = partial(_prepare, invocation, host=host, port=port)
    asyncio.run(_serve(prepare, workers, invocation.json))


def _prepare(invocation: Invocation, **overrides: Any) -> "Settings":
    from afterlog.services.app.logs import log_to_stderr

    collect_less_often()  # Those of `--workers` do not start in `main`.
    settings = settings_of(invocation, **overrides)
    log_to_stderr(settings)
    sys.setswitchinterval(_SWITCH_SECONDS)
    return settings


async def _serve(prepare: Callable[[], "Settings"], workers: int, as_json: bool) -> None:
    from afterlog.services.http import processes, server

    def announce() -> None:
        if as_json:
            write_json(json.dumps({"url": url}))
        else:
            say(f"Serving on {url}. The console is there, and the API is described at {url}/docs")

    if workers == 1:
        async with server.serve(prepare()) as url:
            await until_stopped(announce)
        return
    async with processes.serve_in_processes(prepare(), workers, prepare) as (url, ended):
        stopped = asyncio.create_task(until_stopped(announce))
        await asyncio.wait(
            [stopped, asyncio.create_task(ended.wait())], return_when=FIRST_COMPLETED
        )
        if not stopped.done():
            raise UnavailableError("A server process ended, so the others were stopped too.")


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

    asyncio.run(_work(_prepare(invocation, metrics_port=metrics_port), only))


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
