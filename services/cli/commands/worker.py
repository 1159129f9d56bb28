"""`worker`."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from typer import Option

from afterlog.services.cli.invocation import Invocation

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
) -> None:
    """Keep a fleet's projections up to date. Run any number."""
    import asyncio

    from afterlog.services.settings import load_settings

    asyncio.run(_work(load_settings(invocation.config), only))


async def _work(settings: "Settings", only: Work | None) -> None:
    import asyncio
    import signal

    from afterlog.services.worker.running import running_worker

    stopping = asyncio.Event()
    async with running_worker(settings, fold=only != Work.VECTORS, vectors=only != Work.FOLD):
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stopping.set)
        await stopping.wait()
