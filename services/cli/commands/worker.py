"""`worker`."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from typer import Option

from afterlog.services.cli.invocation import Invocation
from afterlog.services.cli.store import settings_of

if TYPE_CHECKING:
    from afterlog.services.settings import Settings


class Work(StrEnum):
    FOLD = "fold"
    VECTORS = "vectors"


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
    import asyncio

    from afterlog.services.http.logs import log_to_stderr

    settings = settings_of(invocation, metrics_port=metrics_port)
    log_to_stderr(settings)
    asyncio.run(_work(settings, only))


async def _work(settings: "Settings", only: Work | None) -> None:
    from afterlog.services.cli.stopping import until_stopped
    from afterlog.services.http.monitor import monitor
    from afterlog.services.worker.running import running_worker

    working = running_worker(settings, fold=only != Work.VECTORS, vectors=only != Work.FOLD)
    async with working as runtime, monitor(runtime):
        await until_stopped()


COMMANDS = {"worker": worker}
