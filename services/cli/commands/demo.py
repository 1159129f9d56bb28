"""`demo`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from typer import Exit

from afterlog.services.cli.failures import ExitCode
from afterlog.services.cli.invocation import Invocation
from afterlog.services.cli.results import show
from afterlog.services.cli.store import holds_store, with_backend
from afterlog.streams.errors import InvalidInputError


def demo(invocation: Invocation) -> None:
    """See an agent remember a customer, and prove what it was told.

    It runs in a temporary folder. To keep its store, name a new folder with --data.
    """
    from afterlog.services.cli.demo import printing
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


COMMANDS = {"demo": demo}
