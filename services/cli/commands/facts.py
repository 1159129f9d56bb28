"""`facts`, `related`, `remember`, `retract` and `confirm`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from afterlog.services.cli.csv_output import Csv, write_facts
from afterlog.services.cli.invocation import Invocation
from afterlog.services.cli.options import (
    KnownAt,
    Now,
    Record,
    Subject,
    User,
    json_option,
    named_values,
)
from afterlog.services.cli.results import note_served, show, spelled
from afterlog.services.cli.store import ask
from afterlog.services.cli.tables import moment, print_table, recorded
from afterlog.services.cli.terminal import note

if TYPE_CHECKING:
    from afterlog.services.api.facts import Fact
    from afterlog.services.api.reading import Served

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
    from afterlog.services.api.facts import Facts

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
    from afterlog.services.api.facts import Related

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
    from afterlog.services.api.facts import Remember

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
    from afterlog.services.api.facts import Retract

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
    from afterlog.services.api.facts import Confirm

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


COMMANDS = {
    "facts": facts,
    "related": related,
    "remember": remember,
    "retract": retract,
    "confirm": confirm,
}
