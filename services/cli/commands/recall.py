"""`search`, `context`, `replay`, `history` and `overview`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from afterlog.services.cli.options import (
    Invocation,
    KnownAt,
    Now,
    Record,
    Subject,
    User,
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
    write_messages,
)

if TYPE_CHECKING:
    from afterlog.api.base import Listing
    from afterlog.api.recall import Context, Hit, Replayed

_LONGEST_HIT = 500

Include = Annotated[
    list[str] | None, Option(metavar="KIND:ID", help="Another subject to read too. Repeatable.")
]
Recency = Annotated[
    str | None, Option(metavar="PRESET", help="How much age counts: ties, decay or steps.")
]


def search(
    invocation: Invocation,
    query: Annotated[str, Argument(help="Words, a question or an identifier.")],
    user: User = None,
    subject: Subject = None,
    limit: Annotated[int, Option(metavar="N", help="The most hits to show.")] = 10,
    kinds: Annotated[
        list[str] | None,
        Option(
            metavar="KIND,...", help="Only these: message, event, fact, summary, lesson, policy."
        ),
    ] = None,
    role: Annotated[list[str] | None, Option(help="Only this role. Repeatable.")] = None,
    session: Annotated[
        list[str] | None, Option(metavar="ID", help="Only this session. Repeatable.")
    ] = None,
    since: Annotated[str | None, Option(metavar="TIME", help="Only from then on.")] = None,
    until: Annotated[str | None, Option(metavar="TIME", help="Only before then.")] = None,
    metadata: Annotated[
        str | None, Option(metavar="JSON", help='Conditions, as in {"priority": {"gte": 2}}.')
    ] = None,
    include: Include = None,
    current_session: Annotated[
        str | None, Option(metavar="ID", help='The session that asks. Anchors "last time".')
    ] = None,
    recency: Recency = None,
    min_relevance: Annotated[float, Option(metavar="0..1", help="Leave out weaker hits.")] = 0,
    now: Now = None,
    known_at: KnownAt = None,
    record: Record = True,
) -> None:
    """Find what best matches a query."""
    from afterlog.api.recall import Search

    call = Search.of(
        query=query,
        user=user,
        subject=subject,
        limit=limit,
        kinds=[kind.strip() for kind in ",".join(kinds).split(",")] if kinds else None,
        role=role or None,
        session=session or None,
        since=since,
        until=until,
        metadata=json_option("--metadata", metadata) if metadata else None,
        include=include or [],
        current_session=current_session,
        recency=recency,
        min_relevance=min_relevance,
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
    budget: Annotated[
        int | None, Option(metavar="TOKENS", help="The most that it may hold. By default 2,000.")
    ] = None,
    window: Annotated[
        int | None, Option(metavar="TOKENS", help="Instead of --budget: the model's window.")
    ] = None,
    share: Annotated[float, Option(metavar="0..1", help="How much of --window to use.")] = 0.5,
    tokenizer: Annotated[
        str | None, Option(metavar="NAME", help="o200k_base, cl100k_base or characters.")
    ] = None,
    required: Annotated[
        list[str] | None,
        Option(metavar="WHAT", help="An id, attribute, kind or value to include. Repeatable."),
    ] = None,
    include: Include = None,
    recency: Recency = None,
    min_confidence: Annotated[
        float | None, Option(metavar="0..1", help="How relevant a match must be.")
    ] = None,
    recent: Annotated[bool, Option(help="Whether it holds the session's own turns.")] = True,
    trace: Annotated[bool, Option("--trace", help="Say what was used and left out.")] = False,
    now: Now = None,
    known_at: KnownAt = None,
    record: Record = True,
) -> None:
    """Print what an agent should be told now."""
    from afterlog.api.recall import BuildContext

    call = BuildContext.of(
        query=query,
        user=user,
        subject=subject,
        session=session,
        budget=budget,
        window=window,
        share=share,
        tokenizer=tokenizer,
        required=required or [],
        recent=recent,
        include=include or [],
        recency=recency,
        min_confidence=min_confidence,
        now=now,
        known_at=known_at,
        record=record,
    )
    show(invocation, ask(invocation, call), _print_traced if trace else _print_context)


def replay(
    invocation: Invocation,
    receipt: Annotated[str | None, Argument(help="As an earlier read gave it.")] = None,
    message: Annotated[
        str | None,
        Option(metavar="ID", help="Instead: a reply's id, with its --user."),
    ] = None,
    user: User = None,
    subject: Subject = None,
) -> None:
    """Print exactly what an earlier read served, or what a reply's author was given."""
    from afterlog.api.recall import Replay

    call = Replay.of(receipt=receipt, message=message, user=user, subject=subject)
    show(invocation, ask(invocation, call), _print_replayed)


def _print_hits(hits: "Listing[Hit]") -> None:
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


def _start(hit: "Hit") -> str:
    start = hit.text if len(hit.text) <= _LONGEST_HIT else f"{hit.text[:_LONGEST_HIT]}…"
    return hit.model_copy(update={"text": start}).marked_text


def _print_context(served: "Context") -> None:
    write_exact(served.text)
    left_out = f", {counted(len(served.omitted), 'item')} left out" if served.omitted else ""
    note(counted(served.tokens, "token") + left_out, "dim")
    note_served(served)


def _print_traced(served: "Context") -> None:
    _print_context(served)
    for item in served.items:
        note(f"used {item.id} in {item.section}: {served.trace.used[item.id]}{_scored(item.score)}")
    for omission in served.omitted:
        note(f"left out {omission.id}: {omission.reason}{_scored(omission.score)}")
    for label, figures in (("tokens", served.trace.tokens), ("ms", served.trace.milliseconds)):
        note(f"{label}: {', '.join(f'{name} {figure}' for name, figure in figures.items())}")


def _scored(score: float | None) -> str:
    return "" if score is None else f" ({score:.2f})"


def _print_replayed(replayed: "Replayed") -> None:
    write_exact(replayed.text)
    note(f"Served by {replayed.call} for {replayed.subject} at {moment(replayed.served_at)}", "dim")
    note(f"Receipt: {replayed.receipt}", "dim")
    if not replayed.exact:
        note(f"Warning: this is not exactly what was served. {_what_differs(replayed)}", "yellow")


def _what_differs(replayed: "Replayed") -> str:
    withheld = ", ".join(replayed.withheld)
    if not withheld:
        return "A part has been erased."
    if any(item.redacted for item in replayed.items):
        return f"A part has been erased. Withheld: {withheld}."
    return f"Withheld: {withheld}."


if TYPE_CHECKING:
    from afterlog.api.base import Listing
    from afterlog.api.messages import Message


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
    from afterlog.api.messages import History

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
    from afterlog.api.chat_formats import text_of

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


if TYPE_CHECKING:
    from afterlog.api.recall import Overview


def overview(
    invocation: Invocation,
    user: User = None,
    subject: Subject = None,
    limit: Annotated[int, Option(metavar="N", help="How many facts to show.")] = 10,
    known_at: KnownAt = None,
    record: Record = True,
) -> None:
    """Show someone's memory at a glance."""
    from afterlog.api.recall import GetOverview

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


COMMANDS = {
    "search": search,
    "context": context,
    "replay": replay,
    "history": history,
    "overview": overview,
}
