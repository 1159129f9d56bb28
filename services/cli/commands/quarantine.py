"""`quarantine`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from afterlog.services.cli.failures import ExitCode
from afterlog.services.cli.invocation import Invocation
from afterlog.services.cli.results import counted, show
from afterlog.services.cli.store import ask
from afterlog.services.cli.tables import print_table
from afterlog.services.cli.terminal import note, say

if TYPE_CHECKING:
    from afterlog.services.api.quarantine import Quarantine, Retried


def list_(
    invocation: Invocation,
    limit: Annotated[int, Option(metavar="N", help="How many to show.")] = 100,
) -> None:
    """List the records that could not be folded."""
    from afterlog.services.api.quarantine import ListQuarantine

    show(invocation, ask(invocation, ListQuarantine.of(limit=limit)), _print_quarantine)


def retry(
    invocation: Invocation,
    position: Annotated[str | None, Argument(help="As listed. By default all.")] = None,
) -> None:
    """Fold them again, once the cause is mended."""
    from afterlog.services.api.quarantine import RetryQuarantined

    retried = ask(invocation, RetryQuarantined.of(position=position))
    show(invocation, retried, _print_retried)
    if retried.failed_again:
        raise Exit(ExitCode.FAILED)


def _print_quarantine(quarantine: "Quarantine") -> None:
    rows = [
        (item.position, "yes" if item.subject_hash else "no", item.reason)
        for item in quarantine.items
    ]
    if rows:
        print_table(("Position", "Can be retried", "Reason"), rows, prose="Reason")
    note(f"{counted(quarantine.total, 'record')} in the quarantine.")


def _print_retried(retried: "Retried") -> None:
    say(f"Retried {counted(retried.retried, 'record')}; {retried.failed_again:,} failed again.")
    if retried.foreign:
        note(f"{counted(retried.foreign, 'record')} cannot be retried, not being this store's.")


GROUPS = {"quarantine": "List and retry records that could not be folded."}
COMMANDS = {"quarantine list": list_, "quarantine retry": retry}
