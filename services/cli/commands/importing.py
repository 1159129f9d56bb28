"""`import` and `consume`."""

import asyncio
import signal
from collections.abc import Iterator
from contextlib import aclosing, closing, suppress
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option

from afterlog.api.base import Backend
from afterlog.api.chat_formats import text_of
from afterlog.api.operations import Status, Sync
from afterlog.errors import ConfigurationError, ForbiddenError
from afterlog.services.cli.commands.declaring import command
from afterlog.services.cli.failures import ExitCode
from afterlog.services.cli.options import (
    Invocation,
    settings_of,
    with_backend,
)
from afterlog.services.cli.output import counted, note, print_table, say, show
from afterlog.services.cli.progress import progress, sync_with_progress

if TYPE_CHECKING:
    from afterlog.services.ingest.importing.entries import Piece
    from afterlog.services.ingest.importing.importer import ImportReport, Send
    from afterlog.services.ingest.importing.reading import Files


Columns = Annotated[
    list[str] | None,
    Option(metavar="FIELD=NAME", help="Where a field is, as in user=Email or role=author.type."),
]
Roles = Annotated[
    list[str] | None,
    Option(metavar="[WORD=]ROLE", help="What a word means, as in Ann=assistant; or all others."),
]
Timezone = Annotated[
    str | None, Option(metavar="ZONE", help="Of times that name none, as in Asia/Shanghai.")
]
DateOrder = Annotated[Literal["dmy", "mdy", "ymd"] | None, Option(help="How to read 03/04/2026.")]


@command("import")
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
        str | None,
        Option(metavar="NAME", help="By default it is detected. Such as cp1252 or big5."),
    ] = None,
    format: Annotated[
        Literal["jsonl", "json", "csv"] | None, Option(help="By default it is detected.")
    ] = None,
    include_erased: Annotated[
        bool, Option("--include-erased", help="Also add what is from before a customer's erasure.")
    ] = False,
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

    from afterlog.services.ingest.importing.entries import (
        ImportOptions,
        Remarks,
        parse_columns,
        parse_roles,
        parse_zone,
    )
    from afterlog.services.ingest.importing.importer import ImportReport, rehearse
    from afterlog.services.ingest.importing.reading import Files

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
                invocation,
                lambda b: _import(b, source, pieces, report, sync, include_erased),
                create=True,
            )
    report.notes, report.skipped = remarks.notes, remarks.skipped
    show(invocation, report, _print_report)
    if report.rejected:
        raise Exit(ExitCode.FAILED)


async def _import(
    backend: Backend,
    source: "Files",
    pieces: "Iterator[Piece]",
    report: "ImportReport",
    sync: bool,
    include_erased: bool,
) -> None:

    try:
        asked = {"include_erased": include_erased}
        await _send(
            lambda call: backend.call(call.model_copy(update=asked)), source, pieces, report
        )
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
    from afterlog.services.ingest.importing.importer import import_pieces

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
    if report.erased:
        note("If those erased customers want their history back, give --include-erased.")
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

    fields = ("user", "subject", "session", "at", "role")
    rows = [
        (*(message.get(field) or "" for field in fields), text_of(message)[:200])
        for message in report.sample
    ]
    print_table((*map(str.capitalize, fields), "Text"), rows, prose="Text")


@command("consume")
def consume(
    invocation: Invocation,
    topic: Annotated[str, Argument(help="Of JSON messages, or CloudEvents that hold them.")],
    servers: Annotated[
        str | None, Option(metavar="HOST:PORT", help="By default the source_kafka setting.")
    ] = None,
    group: Annotated[
        str | None, Option(metavar="NAME", help="By default afterlog-consume-TOPIC.")
    ] = None,
    rejected: Annotated[
        str | None, Option(metavar="TOPIC", help="For bad records. By default TOPIC.rejected.")
    ] = None,
    user_from: Annotated[
        Literal["key", "subject"] | None,
        Option(help="The user is the record's key, or the CloudEvent's subject."),
    ] = None,
    column: Columns = None,
    role: Roles = None,
    timezone: Timezone = None,
    date_order: DateOrder = None,
    once: Annotated[bool, Option("--once", help="Stop at the end of the topic.")] = False,
) -> None:
    """Add the messages of your own Kafka topic, until Ctrl-C or SIGTERM. Run any number."""

    from afterlog.services.core.fleet_stores import kafka_access
    from afterlog.services.ingest.importing.entries import (
        ImportOptions,
        parse_columns,
        parse_roles,
        parse_zone,
    )
    from afterlog.services.ingest.importing.importer import Counts
    from afterlog.services.ingest.kafka_consumer import Consumer, RecordReader, open_topic

    settings = settings_of(invocation, source_kafka=servers and {"servers": servers})
    if not (kafka := settings.source_kafka or settings.kafka):
        raise ConfigurationError("Say where Kafka is, with --servers or the source_kafka setting.")
    options = ImportOptions(
        columns=parse_columns(column or ()),
        roles=parse_roles(role or ()),
        timezone=parse_zone(timezone) if timezone else None,
        date_order=date_order,
    )
    names = topic, group or f"afterlog-consume-{topic}", rejected or f"{topic}.rejected"
    counts = Counts()

    async def work(backend: Backend) -> None:
        async with open_topic(kafka_access(kafka), *names) as opened:
            consumer = Consumer(
                opened, RecordReader(options, user_from), backend.call, counts.count
            )
            running = asyncio.create_task(consumer.run(until_caught_up=once))
            for number in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, running.cancel)
            await asyncio.wait([running])
            if not running.cancelled():
                running.result()

    with_backend(invocation, work, create=True)
    show(invocation, counts, lambda _: say(str(counts)))
