"""`import`."""

from collections.abc import Iterator
from contextlib import aclosing
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from afterlog.services.cli.commands.operations import sync_with_progress
from afterlog.services.cli.failures import ExitCode
from afterlog.services.cli.invocation import Invocation
from afterlog.services.cli.results import counted, show
from afterlog.services.cli.store import with_backend
from afterlog.services.cli.terminal import note, say

if TYPE_CHECKING:
    from afterlog.services.api.base import Backend
    from afterlog.services.importing.entries import Piece
    from afterlog.services.importing.report import ImportReport
    from afterlog.services.importing.source import Source


def import_(
    invocation: Invocation,
    file: Annotated[str, Argument(help="JSON Lines, plain or gzipped, or - for standard input.")],
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="If it is not Unicode: gb18030, big5, cp1252...")
    ] = None,
    sync: Annotated[bool, Option("--sync", help="Also wait for the vectors.")] = False,
) -> None:
    """Add the messages in a file. Safe to run again.

    \b
    Each line is a message and its user; id, session and at are optional:
    {"user": "mei", "session": "s1", "role": "user", "content": "Hello"}
    """
    from afterlog.services.importing.json_lines import read_json_lines
    from afterlog.services.importing.source import open_source

    with open_source(file) as source:
        pieces = read_json_lines(source, encoding)
        report = with_backend(
            invocation, lambda backend: _import(backend, source, pieces, sync), create=True
        )
    show(invocation, report, _print_report)
    if report.rejected:
        raise Exit(ExitCode.FAILED)


async def _import(
    backend: "Backend", source: "Source", pieces: "Iterator[Piece]", sync: bool
) -> "ImportReport":
    from afterlog.services.api.operations import Status, Sync
    from afterlog.services.importing.report import ImportReport

    report = ImportReport()
    try:
        await _send(backend, source, pieces, report)
        if sync:
            await sync_with_progress(backend, Sync.of())
    except BaseException:
        note(f"Stopped after {report}. To finish, run the same import again.")
        raise
    report.lag = (await backend.call(Status.of())).lag
    return report


async def _send(
    backend: "Backend", source: "Source", pieces: "Iterator[Piece]", report: "ImportReport"
) -> None:
    from afterlog.services.cli.progress import progress
    from afterlog.services.importing.importer import import_pieces

    with progress("Importing") as update:
        async with aclosing(import_pieces(backend, pieces)) as outcomes:
            async for outcome in outcomes:
                report.count(outcome)
                if outcome.bad_lines:
                    note("\n".join(f"line {bad.line}: {bad.reason}" for bad in outcome.bad_lines))
                update(str(report), source.bytes_read / source.size if source.size else None)


def _print_report(report: "ImportReport") -> None:
    say(str(report))
    if not (report.added or report.duplicates or report.rejected):
        note("Warning: the input is empty.", "yellow")
    elif behind := report.lag.get("vectors"):
        note(
            f"Keywords find these messages now. Vectors are {counted(behind, 'record')} behind: "
            "afterlog sync finishes them."
        )


COMMANDS = {"import": import_}
