"""`overview`."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from afterlog.services.cli.invocation import Invocation
from afterlog.services.cli.options import KnownAt, Record, Subject, User
from afterlog.services.cli.results import counted, note_served, show
from afterlog.services.cli.store import ask
from afterlog.services.cli.tables import moment, print_pairs

if TYPE_CHECKING:
    from afterlog.services.api.overview import Overview


def overview(
    invocation: Invocation,
    user: User = None,
    subject: Subject = None,
    limit: Annotated[int, Option(metavar="N", help="How many facts to show.")] = 10,
    known_at: KnownAt = None,
    record: Record = True,
) -> None:
    """Show someone's memory at a glance."""
    from afterlog.services.api.overview import GetOverview

    call = GetOverview.of(user=user, subject=subject, limit=limit, known_at=known_at, record=record)
    show(invocation, ask(invocation, call), _print_overview)


def _print_overview(found: "Overview") -> None:
    facts = [f"{fact.attribute}: {fact.value} ({fact.status})" for fact in found.facts]
    if rest := found.fact_count - len(facts):
        facts.append(f"and {rest:,} more")
    print_pairs(
        {
            "Messages": f"{found.messages:,}, in {counted(found.sessions, 'session')}",
            "First": moment(found.first_at) if found.first_at else "",
            "Last": moment(found.last_at) if found.last_at else "",
            "Facts": "\n".join(facts),
            "Opted out": "yes" if found.opted_out else "",
        }
    )
    note_served(found)


COMMANDS = {"overview": overview}
