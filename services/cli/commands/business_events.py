"""`record` and `events`."""

import json
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from afterlog.services.cli.invocation import Invocation
from afterlog.services.cli.options import KnownAt, Record, Since, Subject, Until, User, named_values
from afterlog.services.cli.results import counted, note_served, show
from afterlog.services.cli.store import ask
from afterlog.services.cli.tables import moment, print_table
from afterlog.services.cli.terminal import note, say

if TYPE_CHECKING:
    from afterlog.services.api.business_events import BusinessEvent, Recorded
    from afterlog.services.api.reading import Listing


def record(
    invocation: Invocation,
    type: Annotated[str, Argument(help="Such as refund_approved.")],
    entities: Annotated[
        list[str] | None, Argument(metavar="NAME=VALUE...", help="Such as refund=R17.")
    ] = None,
    user: User = None,
    subject: Subject = None,
    outcome: Annotated[str | None, Option(help="Such as approved.")] = None,
    at: Annotated[str | None, Option(metavar="TIME", help="When it happened.")] = None,
    session: Annotated[str | None, Option(metavar="ID", help="Where it belongs.")] = None,
    id: Annotated[str | None, Option(help="So that a repeat changes nothing.")] = None,
) -> None:
    """Log a business event."""
    from afterlog.services.api import business_events

    call = business_events.Record.of(
        type=type,
        entities=named_values(entities, "Each entity"),
        user=user,
        subject=subject,
        outcome=outcome,
        at=at,
        session=session,
        **({} if id is None else {"id": id}),
    )
    show(invocation, ask(invocation, call, create=True), _print_recorded)


def events(
    invocation: Invocation,
    type: Annotated[str | None, Argument(help="Only those of this type.")] = None,
    user: User = None,
    subject: Subject = None,
    outcome: Annotated[str | None, Option(help="Only those with this outcome.")] = None,
    since: Since = None,
    until: Until = None,
    known_at: KnownAt = None,
    record: Record = True,
) -> None:
    """List and count someone's business events."""
    from afterlog.services.api.business_events import Events

    call = Events.of(
        type=type,
        user=user,
        subject=subject,
        outcome=outcome,
        since=since,
        until=until,
        known_at=known_at,
        record=record,
    )
    show(invocation, ask(invocation, call), _print_events)


def _print_recorded(recorded: "Recorded") -> None:
    say(f"{'Already recorded' if recorded.duplicate else 'Recorded'}: {recorded.id}")


def _print_events(listing: "Listing[BusinessEvent]") -> None:
    rows = [
        (moment(e.at), e.type, e.outcome or "", json.dumps(e.entities, ensure_ascii=False), e.id)
        for e in listing.items
    ]
    if rows:
        print_table(("When", "Type", "Outcome", "Entities", "Id"), rows, prose="Entities")
    note(f"{counted(len(rows), 'event')}.")
    note_served(listing)


COMMANDS = {"record": record, "events": events}
