"""The `includes` group."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument

from afterlog.services.cli.invocation import Invocation
from afterlog.services.cli.results import show
from afterlog.services.cli.store import ask
from afterlog.services.cli.terminal import note, say

if TYPE_CHECKING:
    from afterlog.services.api.includes import Includes


def default(invocation: Invocation) -> None:
    """List the subjects that every search and context sees."""
    from afterlog.services.api.includes import GetDefaultIncludes

    show(invocation, ask(invocation, GetDefaultIncludes.of()), _print_includes)


def set_default(
    invocation: Invocation,
    subjects: Annotated[list[str] | None, Argument(help="As in shared:policies.")] = None,
) -> None:
    """Replace the subjects that every search and context sees."""
    from afterlog.services.api.includes import SetDefaultIncludes

    call = SetDefaultIncludes.of(subjects=subjects or [])
    show(invocation, ask(invocation, call), _print_includes)


def _print_includes(includes: "Includes") -> None:
    for subject in includes.subjects:
        say(subject)
    if not includes.subjects:
        note("Nothing is included by default.")


GROUPS = {"includes": "The subjects that every read of the tenant sees."}
COMMANDS = {"includes default": default, "includes set-default": set_default}
