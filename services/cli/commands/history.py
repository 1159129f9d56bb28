"""`history`."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from afterlog.services.cli.csv_output import Csv, write_messages
from afterlog.services.cli.invocation import Invocation
from afterlog.services.cli.options import KnownAt, Record, Subject, User
from afterlog.services.cli.pages import note_next_page
from afterlog.services.cli.results import note_served, show
from afterlog.services.cli.store import ask
from afterlog.services.cli.tables import moment, print_table, recorded
from afterlog.services.cli.terminal import note

if TYPE_CHECKING:
    from afterlog.services.api.messages import Message
    from afterlog.services.api.reading import Listing


def history(
    invocation: Invocation,
    user: User = None,
    subject: Subject = None,
    session: Annotated[str | None, Option(metavar="ID", help="Only this conversation.")] = None,
    limit: Annotated[int | None, Option(metavar="N", help="The size of a page.")] = None,
    cursor: Annotated[str | None, Option(metavar="TEXT", help="Where the page starts.")] = None,
    newest_first: Annotated[
        bool, Option("--newest-first", help="Page from the latest message back.")
    ] = False,
    known_at: KnownAt = None,
    record: Record = True,
    csv: Csv = False,
    staff_notes: Annotated[
        bool, Option("--staff-notes", help="Also what staff wrote to each other.")
    ] = False,
) -> None:
    """List someone's messages, oldest first."""
    from afterlog.services.api.messages import History

    call = History.of(
        user=user,
        subject=subject,
        session=session,
        limit=limit,
        cursor=cursor,
        newest_first=newest_first,
        staff_notes=staff_notes,
        known_at=known_at,
        record=record,
    )
    show(invocation, ask(invocation, call), write_messages if csv else _print_messages)


def _print_messages(page: "Listing[Message]") -> None:
    from afterlog.projections.message_text import text_of

    rows = [
        (
            moment(item.at),
            item.session,
            item.role,
            text_of(item.message),
            item.id,
            recorded(item.at, item.recorded_at),
        )
        for item in page.items
    ]
    if rows:
        print_table(("At", "Session", "From", "Text", "Id", "Recorded"), rows, prose="Text")
    else:
        note("No messages.")
    note_next_page(page.cursor)
    note_served(page)


COMMANDS = {"history": history}
