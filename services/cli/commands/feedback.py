"""`feedback` and `enrich`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from afterlog.services.cli.failures import ExitCode
from afterlog.services.cli.invocation import Invocation
from afterlog.services.cli.options import Subject, User
from afterlog.services.cli.results import counted, show
from afterlog.services.cli.store import ask
from afterlog.services.cli.terminal import note, say

if TYPE_CHECKING:
    from afterlog.services.api.feedback import Enrichment


def feedback(
    invocation: Invocation,
    receipt: Annotated[str, Argument(help="Of the read that it is about.")],
    verdict: Annotated[str | None, Argument(help="helpful, wrong or missed.")] = None,
    item: Annotated[
        list[str] | None, Option(metavar="ID", help="What was wrong or missed. Repeatable.")
    ] = None,
    comment: Annotated[str | None, Option(metavar="TEXT", help="In your own words.")] = None,
    outcome: Annotated[str | None, Option(help="How the task ended: success or failure.")] = None,
) -> None:
    """Say how well a recall served."""
    from afterlog.services.api.feedback import GiveFeedback

    call = GiveFeedback.of(
        receipt=receipt, verdict=verdict, items=item or [], comment=comment, outcome=outcome
    )
    show(invocation, ask(invocation, call), lambda given: say(f"Logged: {given.id}"))


def enrich(invocation: Invocation, user: User = None, subject: Subject = None) -> None:
    """Have the LLM read someone's sessions now."""
    from afterlog.services.api.feedback import Enrich

    account = ask(invocation, Enrich.of(user=user, subject=subject))
    show(invocation, account, _print_account)
    if account.failures:
        raise Exit(ExitCode.TRY_LATER)


def _print_account(account: "Enrichment") -> None:
    say(
        f"{counted(account.jobs, 'job')} in {counted(account.calls, 'call')} and "
        f"{counted(account.prompt_tokens + account.completion_tokens, 'token')}: "
        f"{counted(account.kept, 'finding')} kept, {account.dropped:,} dropped."
    )
    if account.failures:
        note(f"Error: {counted(account.failures, 'job')} failed: {account.last_problem}.", "red")


COMMANDS = {"feedback": feedback, "enrich": enrich}
