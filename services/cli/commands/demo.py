"""`demo`."""

import asyncio
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from afterlog.errors import InvalidInputError
from afterlog.services.cli.commands.declaring import command
from afterlog.services.cli.failures import ExitCode
from afterlog.services.cli.options import (
    Invocation,
    holds_store,
    settings_of,
    until_stopped,
    with_backend,
)
from afterlog.services.cli.output import note, say, show

if TYPE_CHECKING:
    from afterlog.services.cli.demo.shop import Shop


_HOLDERS = {
    "operator": "As the operator, who may do everything",
    "admin": "As an admin",
    "auditor": "As an auditor, who can change nothing",
    "customer": "As Nora, a customer",
}


@command("demo")
def demo(
    invocation: Invocation,
    serve: Annotated[
        bool, Option("--serve", help="Open the console on a made-up shop instead.")
    ] = False,
    port: Annotated[
        int | None, Option(metavar="N", help="With --serve. By default 7700; 0 for any free one.")
    ] = None,
    traffic: Annotated[
        bool, Option(help="With --serve, whether made-up calls go on, to move the charts.")
    ] = True,
) -> None:
    """See an agent remember a customer, and prove what it was told.

    It runs in a temporary folder. To keep its store, name a new folder with --data.
    """
    if serve:
        _serve(invocation, port, traffic)
    elif port is None:
        _tell(invocation)
    else:
        raise InvalidInputError("--port needs --serve.")


def _tell(invocation: Invocation) -> None:
    from afterlog.services.cli.demo import story as printing
    from afterlog.services.cli.demo.story import tell

    on_scene = (lambda scene: None) if invocation.json else printing.print_scene
    with _folder(invocation.data) as folder:
        story = with_backend(
            invocation,
            lambda backend: tell(backend, on_scene),
            create=True,
            data=folder,
            mask_secrets=True,
        )
    show(invocation, story, lambda story: printing.print_ending(story, invocation.data))
    if not story.passed:
        raise Exit(ExitCode.FAILED)


def _serve(invocation: Invocation, port: int | None, traffic: bool) -> None:

    from afterlog.services.cli.demo.shop import open_shop

    async def run(folder: Path) -> None:
        settings = settings_of(invocation, data=folder, port=port)
        note("Playing two months at a made-up shop's support desk…")
        async with open_shop(settings, traffic) as shop:
            await until_stopped(lambda: show(invocation, shop, _invite))

    with _folder(invocation.data) as folder:
        asyncio.run(run(folder))


def _invite(shop: "Shop") -> None:
    import threading
    import webbrowser

    say(f"The console is at {shop.url}, until Ctrl-C. Each of these links signs you in.")
    for holder, title in _HOLDERS.items():
        say(f"\n{title}:\n{shop.link(holder)}")
    # With no desktop, a browser for the terminal would be started.
    has_desktop = sys.platform == "darwin" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    if has_desktop and sys.stdout.isatty():
        threading.Thread(target=webbrowser.open, args=[shop.link("operator")], daemon=True).start()


@contextmanager
def _folder(named: Path | None) -> Iterator[Path]:
    """Never the folder in the settings, which is for real customers."""
    if named is None:
        with TemporaryDirectory(prefix="afterlog-demo-") as temporary:
            yield Path(temporary)
    elif holds_store(named):
        raise InvalidInputError(
            f"{named} already holds a store, and the demo would add made-up customers to it. "
            "Name a new folder, or leave out --data."
        )
    else:
        yield named
