"""`search`, `context` and `replay`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from afterlog.services.cli.invocation import Invocation
from afterlog.services.cli.options import KnownAt, Now, Record, Subject, User
from afterlog.services.cli.results import counted, note_served, show
from afterlog.services.cli.store import ask
from afterlog.services.cli.tables import moment, print_table
from afterlog.services.cli.terminal import note, write_exact

if TYPE_CHECKING:
    from afterlog.services.api.reading import Listing
    from afterlog.services.api.recall import Context, Hit, Replayed

_LONGEST_HIT = 500


def search(
    invocation: Invocation,
    query: Annotated[str, Argument(help="Words, a question or an identifier.")],
    user: User = None,
    subject: Subject = None,
    limit: Annotated[int, Option(metavar="N", help="The most hits to show.")] = 10,
    kinds: Annotated[
        list[str] | None,
        Option(metavar="KIND,...", help="Only these: message, event, fact, summary, lesson."),
    ] = None,
    now: Now = None,
    known_at: KnownAt = None,
    record: Record = True,
) -> None:
    """Find what best matches a query."""
    from afterlog.services.api.recall import Search

    call = Search.of(
        query=query,
        user=user,
        subject=subject,
        limit=limit,
        kinds=[kind.strip() for kind in ",".join(kinds).split(",")] if kinds else None,
        now=now,
        known_at=known_at,
        record=record,
    )
    show(invocation, ask(invocation, call), _print_hits)


def context(
    invocation: Invocation,
    query: Annotated[str | None, Argument(help="What the customer has just said.")] = None,
    user: User = None,
    subject: Subject = None,
    session: Annotated[str | None, Option(metavar="ID", help="The current conversation.")] = None,
    budget: Annotated[int, Option(metavar="TOKENS", help="The most that it may hold.")] = 2000,
    required: Annotated[
        list[str] | None,
        Option(metavar="WHAT", help="An id, attribute, kind or value to include. Repeatable."),
    ] = None,
    now: Now = None,
    known_at: KnownAt = None,
    record: Record = True,
) -> None:
    """Print what an agent should be told now."""
    from afterlog.services.api.recall import BuildContext

    call = BuildContext.of(
        query=query,
        user=user,
        subject=subject,
        session=session,
        budget=budget,
        required=required or [],
        now=now,
        known_at=known_at,
        record=record,
    )
    show(invocation, ask(invocation, call), _print_context)


def replay(
    invocation: Invocation,
    receipt: Annotated[str, Argument(help="As an earlier read gave it.")],
) -> None:
    """Print exactly what an earlier read served."""
    from afterlog.services.api.recall import Replay

    show(invocation, ask(invocation, Replay.of(receipt=receipt)), _print_replayed)


def _print_hits(hits: "Listing[Hit]") -> None:
    rows = [
        (f"{hit.score:.2f}", moment(hit.at), hit.session or "", hit.role or hit.kind, _start(hit))
        for hit in hits.items
    ]
    if rows:
        print_table(("Score", "At", "Session", "From", "Text"), rows, prose="Text")
    else:
        note("Nothing matches.")
    note_served(hits)


def _start(hit: "Hit") -> str:
    return hit.text if len(hit.text) <= _LONGEST_HIT else f"{hit.text[:_LONGEST_HIT]}…"


def _print_context(served: "Context") -> None:
    write_exact(served.text)
    left_out = f", {counted(len(served.omitted), 'item')} left out" if served.omitted else ""
    note(counted(served.tokens, "token") + left_out, "dim")
    note_served(served)


def _print_replayed(replayed: "Replayed") -> None:
    write_exact(replayed.text)
    note(f"Served by {replayed.call} for {replayed.subject} at {moment(replayed.served_at)}", "dim")
    note(f"Receipt: {replayed.receipt}", "dim")
    if not replayed.exact:
        note("Warning: this is not exactly what was served. A part has been erased.", "yellow")


COMMANDS = {"search": search, "context": context, "replay": replay}
