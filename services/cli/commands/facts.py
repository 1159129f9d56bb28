"""The commands on facts, business events and feedback."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from afterlog.services.cli.failures import ExitCode
from afterlog.services.cli.options import (
    Invocation,
    KnownAt,
    Now,
    Record,
    Since,
    Subject,
    Until,
    User,
    ask,
    json_option,
    named_values,
)
from afterlog.services.cli.output import (
    Csv,
    counted,
    moment,
    note,
    note_served,
    print_table,
    recorded,
    say,
    show,
    spelled,
    write_facts,
)

if TYPE_CHECKING:
    from afterlog.api.base import Served
    from afterlog.api.facts import Fact

FactId = Annotated[str, Argument(help="The fact's id, as afterlog facts lists it.")]
ExpectedVersion = Annotated[
    int | None, Option(metavar="N", help="Write only if the attribute is still at this version.")
]


def facts(
    invocation: Invocation,
    user: User = None,
    subject: Subject = None,
    history: Annotated[bool, Option("--history", help="Also those that no longer hold.")] = False,
    valid_at: Annotated[str | None, Option(metavar="TIME", help="What was true then.")] = None,
    status: Annotated[str | None, Option(help="Such as pending, instead of active.")] = None,
    about: Annotated[str | None, Option(metavar="WHAT", help="Only those about this.")] = None,
    attribute: Annotated[str | None, Option(help="Only those of this attribute.")] = None,
    kind: Annotated[str | None, Option(help="Only those of this kind.")] = None,
    known_at: KnownAt = None,
    now: Now = None,
    record: Record = True,
    csv: Csv = False,
) -> None:
    """List what is known about someone."""
    from afterlog.api.facts import Facts

    call = Facts.of(
        user=user,
        subject=subject,
        history=history,
        status=status,
        about=about,
        attribute=attribute,
        kind=kind,
        valid_at=valid_at,
        known_at=known_at,
        now=now,
        record=record,
    )
    listing = ask(invocation, call)
    show(
        invocation,
        listing,
        write_facts if csv else lambda _: _print_listing(listing.items, listing),
    )


def related(
    invocation: Invocation,
    about: Annotated[str, Argument(help="A person or thing, by name or role.")] = "user",
    user: User = None,
    subject: Subject = None,
    path: Annotated[
        list[str] | None, Option(metavar="ATTRIBUTE", help="Follow it. Repeat for each hop.")
    ] = None,
    hops: Annotated[int, Option(metavar="N", help="How far to look, from 1 to 3.")] = 3,
    known_at: KnownAt = None,
    now: Now = None,
    record: Record = True,
) -> None:
    """List the facts around a person or thing."""
    from afterlog.api.facts import Related

    call = Related.of(
        about=about,
        user=user,
        subject=subject,
        path=path or [],
        hops=hops,
        known_at=known_at,
        now=now,
        record=record,
    )
    show(invocation, ask(invocation, call), lambda found: _print_listing(found.items, found))


def remember(
    invocation: Invocation,
    attribute: Annotated[str, Argument(help="Such as plan or email.")],
    value: Annotated[str, Argument(help="Kept as text, unless --json-value is given.")],
    user: User = None,
    subject: Subject = None,
    about: Annotated[
        str | None, Option(metavar="WHAT", help="Whom or what it is about, if not the user.")
    ] = None,
    source: Annotated[
        str | None, Option(metavar="WHO", help="On whose word: application, user or assistant.")
    ] = None,
    kind: Annotated[str | None, Option(help="Such as profile, preference or constraint.")] = None,
    many: Annotated[
        bool | None, Option(help="Whether it joins the attribute's other values, or replaces them.")
    ] = None,
    json_value: Annotated[bool, Option("--json-value", help="Read the value as JSON.")] = False,
    session: Annotated[str | None, Option(metavar="ID", help="Where it was said.")] = None,
    at: Annotated[str | None, Option(metavar="TIME", help="When it was said.")] = None,
    valid_from: Annotated[str | None, Option(metavar="TIME", help="When it starts.")] = None,
    valid_to: Annotated[str | None, Option(metavar="TIME", help="When it ends.")] = None,
    confidence: Annotated[float, Option(metavar="N", help="From 0 to 1.")] = 1.0,
    importance: Annotated[int | None, Option(metavar="N", help="From 1 to 10.")] = None,
    ttl: Annotated[str | None, Option(help="How long it holds, as in 30d or never.")] = None,
    state: Annotated[str | None, Option(help="Of a request or commitment, such as open.")] = None,
    due: Annotated[str | None, Option(metavar="TIME", help="When a task is due.")] = None,
    detail: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="Such as amount=40. Repeatable.")
    ] = None,
    reference: Annotated[str | None, Option(help="Where its system of record keeps it.")] = None,
    expected_version: ExpectedVersion = None,
) -> None:
    """State a fact, or correct one."""
    from afterlog.api.facts import Remember

    call = Remember.of(
        attribute=attribute,
        value=json_option("value", value) if json_value else value,
        user=user,
        subject=subject,
        about=about,
        source=source,
        kind=kind,
        many=many,
        session=session,
        at=at,
        valid_from=valid_from,
        valid_to=valid_to,
        confidence=confidence,
        importance=importance,
        ttl=ttl,
        state=state,
        due=due,
        details=named_values(detail, "--detail"),
        reference=reference,
        expected_version=expected_version,
    )
    show(invocation, ask(invocation, call, create=True), lambda fact: _print_facts([fact]))


def retract(
    invocation: Invocation,
    id: FactId,
    user: User = None,
    subject: Subject = None,
    expected_version: ExpectedVersion = None,
    undo: Annotated[
        bool, Option("--undo", help="Take back only its latest confirm, retract or remember.")
    ] = False,
) -> None:
    """Say that a fact was wrong."""
    from afterlog.api.facts import Retract

    call = Retract.of(
        id=id, user=user, subject=subject, expected_version=expected_version, undo=undo
    )
    show(invocation, ask(invocation, call), lambda fact: _print_facts([fact]))


def confirm(
    invocation: Invocation,
    id: FactId,
    user: User = None,
    subject: Subject = None,
    expected_version: ExpectedVersion = None,
) -> None:
    """Say that a fact is right."""
    from afterlog.api.facts import Confirm

    call = Confirm.of(id=id, user=user, subject=subject, expected_version=expected_version)
    show(invocation, ask(invocation, call), lambda fact: _print_facts([fact]))


def _print_listing(items: "Sequence[Fact]", served: "Served") -> None:
    if items:
        _print_facts(items)
    else:
        note("No facts.")
    note_served(served)


def _print_facts(items: "Sequence[Fact]") -> None:
    all_active = all(fact.status == "active" for fact in items)
    rows = [
        (
            fact.attribute if fact.about == "user" else f"{fact.about}: {fact.attribute}",
            spelled(fact.value) + (f" ({fact.state})" if fact.state else ""),
            "" if all_active else fact.status,
            moment(fact.valid_from),
            moment(fact.valid_to),
            fact.id,
            recorded(fact.valid_from, fact.recorded_at),
        )
        for fact in items
    ]
    headings = ("Attribute", "Value", "Status", "From", "To", "Id", "Recorded")
    print_table(headings, rows, prose="Value")


if TYPE_CHECKING:
    from afterlog.api.base import Listing
    from afterlog.api.facts import BusinessEvent, Recorded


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
    from afterlog.api import facts

    call = facts.Record.of(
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
    from afterlog.api.facts import Events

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


if TYPE_CHECKING:
    from afterlog.api.feedback import Enrichment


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
    from afterlog.api.feedback import GiveFeedback

    call = GiveFeedback.of(
        receipt=receipt, verdict=verdict, items=item or [], comment=comment, outcome=outcome
    )
    show(invocation, ask(invocation, call), lambda given: say(f"Logged: {given.id}"))


def enrich(invocation: Invocation, user: User = None, subject: Subject = None) -> None:
    """Have the LLM read someone's sessions now."""
    from afterlog.api.feedback import Enrich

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


COMMANDS = {
    "facts": facts,
    "related": related,
    "remember": remember,
    "retract": retract,
    "confirm": confirm,
    "record": record,
    "events": events,
    "feedback": feedback,
    "enrich": enrich,
}
