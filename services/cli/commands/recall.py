"""`search`, `context`, `replay`, `history` and `overview`."""

from typing import Annotated, Any, get_args

from typer import Option

from afterlog.api.base import Listing
from afterlog.api.chat_formats import text_of
from afterlog.api.messages import History, Message
from afterlog.api.recall import (
    BuildContext,
    Context,
    GetOverview,
    Hit,
    Kind,
    Overview,
    Replay,
    Replayed,
    Search,
)
from afterlog.files import to_csv
from afterlog.services.cli.commands.declaring import command, prints
from afterlog.services.cli.options import (
    Invocation,
    ask,
    json_option,
)
from afterlog.services.cli.output import (
    Csv,
    counted,
    moment,
    note,
    note_next_page,
    note_served,
    print_pairs,
    print_table,
    recorded,
    show,
    write_exact,
)

_LONGEST_HIT = 500


@command("search", Search)
def search(
    invocation: Invocation,
    kinds: Annotated[
        list[str] | None,
        Option(metavar="KIND,...", help=f"Only these: {', '.join(get_args(Kind))}."),
    ] = None,
    metadata: Annotated[
        str | None, Option(metavar="JSON", help='Conditions, as in {"priority": {"gte": 2}}.')
    ] = None,
    **arguments: Any,
) -> None:
    call = Search.of(
        kinds=[kind.strip() for kind in ",".join(kinds).split(",")] if kinds else None,
        metadata=json_option("--metadata", metadata) if metadata else None,
        **arguments,
    )
    show(invocation, ask(invocation, call), _print_hits)


def _print_hits(hits: Listing[Hit]) -> None:
    rows = [
        (
            f"{hit.score:.2f}",
            moment(hit.at),
            hit.session or "",
            hit.role or hit.kind,
            _start(hit),
            hit.id,
        )
        for hit in hits.items
    ]
    if rows:
        print_table(("Score", "At", "Session", "From", "Text", "Id"), rows, prose="Text")
    else:
        note("Nothing matches.")
    note_served(hits)


def _start(hit: Hit) -> str:
    start = hit.text if len(hit.text) <= _LONGEST_HIT else f"{hit.text[:_LONGEST_HIT]}…"
    return hit.model_copy(update={"text": start}).marked_text


@prints("context", BuildContext)
def _print_context(
    served: Context,
    trace: Annotated[bool, Option("--trace", help="Say what was used and left out.")] = False,
) -> None:
    write_exact(served.text)
    left_out = f", {counted(len(served.omitted), 'item')} left out" if served.omitted else ""
    note(counted(served.tokens, "token") + left_out, "dim")
    note_served(served)
    if trace:
        _note_trace(served)


def _note_trace(served: Context) -> None:
    for item in served.items:
        note(f"used {item.id} in {item.section}: {served.trace.used[item.id]}{_scored(item.score)}")
    for omission in served.omitted:
        note(f"left out {omission.id}: {omission.reason}{_scored(omission.score)}")
    for label, figures in (("tokens", served.trace.tokens), ("ms", served.trace.milliseconds)):
        note(f"{label}: {', '.join(f'{name} {figure}' for name, figure in figures.items())}")


def _scored(score: float | None) -> str:
    return "" if score is None else f" ({score:.2f})"


@prints("replay", Replay)
def _print_replayed(replayed: Replayed) -> None:
    write_exact(replayed.text)
    note(f"Served by {replayed.call} for {replayed.subject} at {moment(replayed.served_at)}", "dim")
    note(f"Receipt: {replayed.receipt}", "dim")
    if not replayed.exact:
        note(f"Warning: this is not exactly what was served. {_what_differs(replayed)}", "yellow")


def _what_differs(replayed: Replayed) -> str:
    withheld = ", ".join(replayed.withheld)
    if not withheld:
        return "A part has been erased."
    if any(item.redacted for item in replayed.items):
        return f"A part has been erased. Withheld: {withheld}."
    return f"Withheld: {withheld}."


@prints("history", History, ids="--id")
def _print_page(page: Listing[Message], csv: Csv = False) -> None:
    (_write_messages if csv else _print_messages)(page)
    note_next_page(page.cursor)
    note_served(page)


def _print_messages(page: Listing[Message]) -> None:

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


def _write_messages(page: Listing[Message]) -> None:
    """In columns that `import` reads."""
    rows = [
        (item.subject, item.session, item.at.isoformat(), item.role, text_of(item.message), item.id)
        for item in page.items
    ]
    write_exact(to_csv(("subject", "session", "at", "role", "content", "id"), rows))


@command("overview", GetOverview)
def overview(
    invocation: Invocation,
    limit: Annotated[int, Option(metavar="N", help="How many facts to show.")] = 10,
    **arguments: Any,
) -> None:
    show(invocation, ask(invocation, GetOverview.of(limit=limit, **arguments)), _print_overview)


def _print_overview(found: Overview) -> None:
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
