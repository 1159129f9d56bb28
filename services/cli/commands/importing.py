"""`import`."""

from collections.abc import Iterator
from contextlib import aclosing, closing, suppress
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option

from afterlog.services.cli.failures import ExitCode
from afterlog.services.cli.invocation import Invocation
from afterlog.services.cli.options import Columns, DateOrder, Roles, Timezone
from afterlog.services.cli.results import counted, show
from afterlog.services.cli.store import with_backend
from afterlog.services.cli.tables import print_table
from afterlog.services.cli.terminal import note, say
from afterlog.streams.errors import ForbiddenError

if TYPE_CHECKING:
    from afterlog.services.api.base import Backend
    from afterlog.services.importing.entries import Piece
    from afterlog.services.importing.importer import Send
    from afterlog.services.importing.reading import Files
    from afterlog.services.importing.report import ImportReport


def import_(
    invocation: Invocation,
    file: Annotated[
        list[str], Argument(help="JSON, JSON Lines, CSV, TSV, xlsx, eml or mbox, or - for stdin.")
    ],
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show how it is read, and store nothing.")
    ] = False,
    column: Columns = None,
    keep: Annotated[
        list[str] | None, Option(metavar="NAME", help="A column to keep as metadata.")
    ] = None,
    role: Roles = None,
    user: Annotated[str | None, Option(metavar="ID", help="For messages that name nobody.")] = None,
    subject: Annotated[str | None, Option(metavar="KIND:ID", help="Instead of --user.")] = None,
    timezone: Timezone = None,
    date_order: DateOrder = None,
    sheet: Annotated[str | None, Option(metavar="NAME", help="Of a workbook.")] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="If it is not Unicode or GBK: big5, cp1252...")
    ] = None,
    format: Annotated[
        Literal["jsonl", "json", "csv"] | None, Option(help="By default it is detected.")
    ] = None,
    sync: Annotated[
        bool, Option("--sync", help="Also wait for the reader and the vectors.")
    ] = False,
) -> None:
    """Add the messages, tickets, mail or mem0 memories in files. Safe to run again.

    Exports of Zendesk, Intercom, Freshdesk, Chatwoot, Amazon Connect and Rasa need no options.

    \b
    The plainest form is a message and its user on each line:
    {"user": "mei", "session": "s1", "role": "user", "content": "Hello"}
    """
    import asyncio

    from afterlog.services.importing.entries import Remarks
    from afterlog.services.importing.importer import rehearse
    from afterlog.services.importing.options import (
        ImportOptions,
        parse_columns,
        parse_roles,
        parse_zone,
    )
    from afterlog.services.importing.reading import Files
    from afterlog.services.importing.report import ImportReport

    options = ImportOptions(
        format=format,
        encoding=encoding,
        sheet=sheet,
        columns=parse_columns(column or ()),
        keep=keep or (),
        roles=parse_roles(role or ()),
        user=user,
        subject=subject,
        timezone=parse_zone(timezone) if timezone else None,
        date_order=date_order,
    )
    report, remarks = ImportReport(dry_run=dry_run), Remarks()
    with closing(Files(file, options, remarks)) as source:
        pieces = source.read()
        if dry_run:
            asyncio.run(_send(rehearse, source, pieces, report))
        else:
            with_backend(
                invocation, lambda b: _import(b, source, pieces, report, sync), create=True
            )
    report.notes, report.skipped = remarks.notes, remarks.skipped
    show(invocation, report, _print_report)
    if report.rejected:
        raise Exit(ExitCode.FAILED)


async def _import(
    backend: "Backend",
    source: "Files",
    pieces: "Iterator[Piece]",
    report: "ImportReport",
    sync: bool,
) -> None:
    from afterlog.services.api.operations import Status, Sync
    from afterlog.services.cli.progress import sync_with_progress

    try:
        await _send(backend.call, source, pieces, report)
        if sync:
            await sync_with_progress(backend, Sync.of())
    except BaseException:
        note(f"Stopped after {report}. To finish, run the same import again.")
        raise
    with suppress(ForbiddenError):  # An agent's key may import, but not see the status.
        report.lag = (await backend.call(Status.of())).lag


async def _send(
    send: "Send", source: "Files", pieces: "Iterator[Piece]", report: "ImportReport"
) -> None:
    from afterlog.services.cli.progress import progress
    from afterlog.services.importing.importer import import_pieces

    with progress("Checking" if report.dry_run else "Importing") as update:
        async with aclosing(import_pieces(send, source, pieces)) as outcomes:
            async for outcome in outcomes:
                report.count(outcome)
                if outcome.bad_lines:
                    note("\n".join(map(str, outcome.bad_lines)))
                update(str(report), source.share_read)


def _print_report(report: "ImportReport") -> None:
    for text in report.notes:
        note(text)
    if report.staff_notes:
        note(
            f"Kept from agents and customers: {counted(report.staff_notes, 'staff note')}. "
            "See afterlog history --staff-notes."
        )
    if report.sample:
        _print_sample(report)
    say(f"Dry run: {report}. Nothing was stored." if report.dry_run else str(report))
    if report.is_empty:
        note("Warning: the input is empty.", "yellow")
        return
    if behind := report.lag.get("vectors"):
        note(
            f"Keywords find these messages now. Vectors are {counted(behind, 'record')} behind: "
            "afterlog sync finishes them."
        )
    if behind := report.lag.get("readings"):
        note(
            f"The reader has {counted(behind, 'record')} to go. A read of a customer has theirs "
            "read first, and afterlog sync finishes them all."
        )


def _print_sample(report: "ImportReport") -> None:
    from afterlog.projections.message_text import text_of

    fields = ("user", "subject", "session", "at", "role")
    rows = [
        (*(message.get(field) or "" for field in fields), text_of(message)[:200])
        for message in report.sample
    ]
    print_table((*map(str.capitalize, fields), "Text"), rows, prose="Text")


COMMANDS = {"import": import_}
