"""`facts`, `remember` and `retract`."""

import json
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from afterlog.services.cli.invocation import Invocation
from afterlog.services.cli.options import KnownAt, Now, Record, Subject, User
from afterlog.services.cli.results import note_served, show
from afterlog.services.cli.store import ask
from afterlog.services.cli.tables import moment, print_table
from afterlog.services.cli.terminal import note
from afterlog.streams.errors import InvalidInputError

if TYPE_CHECKING:
    from afterlog.services.api.facts import Fact
    from afterlog.services.api.reading import Listing


def facts(
    invocation: Invocation,
    user: User = None,
    subject: Subject = None,
    history: Annotated[bool, Option("--history", help="Also those that no longer hold.")] = False,
    valid_at: Annotated[str | None, Option(metavar="TIME", help="What was true then.")] = None,
    known_at: KnownAt = None,
    now: Now = None,
    record: Record = True,
) -> None:
    """List what is known about someone."""
    from afterlog.services.api.facts import Facts

    call = Facts.of(
        user=user,
        subject=subject,
        history=history,
        valid_at=valid_at,
        known_at=known_at,
        now=now,
        record=record,
    )
    show(invocation, ask(invocation, call), _print_listing)


def remember(
    invocation: Invocation,
    attribute: Annotated[str, Argument(help="Such as plan or email.")],
    value: Annotated[str, Argument(help="Kept as text, unless --json-value is given.")],
    user: User = None,
    subject: Subject = None,
    about: Annotated[
        str | None, Option(metavar="WHAT", help="Whom or what it is about, if not the user.")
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
    importance: Annotated[int, Option(metavar="N", help="From 1 to 10.")] = 5,
) -> None:
    """State a fact, or correct one."""
    from afterlog.services.api.facts import Remember

    call = Remember.of(
        attribute=attribute,
        value=_from_json(value) if json_value else value,
        user=user,
        subject=subject,
        about=about,
        kind=kind,
        many=many,
        session=session,
        at=at,
        valid_from=valid_from,
        valid_to=valid_to,
        confidence=confidence,
        importance=importance,
    )
    show(invocation, ask(invocation, call, create=True), lambda fact: _print_facts([fact]))


def retract(
    invocation: Invocation,
    id: Annotated[str, Argument(help="The fact's id, as afterlog facts lists it.")],
    user: User = None,
    subject: Subject = None,
) -> None:
    """Say that a fact was wrong."""
    from afterlog.services.api.facts import Retract

    fact = ask(invocation, Retract.of(id=id, user=user, subject=subject))
    show(invocation, fact, lambda fact: _print_facts([fact]))


def _from_json(value: str) -> object:
    try:
        return json.loads(value)
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"value is not JSON: {error}") from None


def _print_listing(listing: "Listing[Fact]") -> None:
    if listing.items:
        _print_facts(listing.items)
    else:
        note("No facts.")
    note_served(listing)


def _print_facts(items: "list[Fact]") -> None:
    all_active = all(fact.status == "active" for fact in items)
    rows = [
        (
            fact.attribute if fact.about == "user" else f"{fact.about}: {fact.attribute}",
            _spelled(fact.value),
            "" if all_active else fact.status,
            moment(fact.valid_from),
            moment(fact.valid_to),
            fact.id,
        )
        for fact in items
    ]
    print_table(("Attribute", "Value", "Status", "From", "To", "Id"), rows, prose="Value")


def _spelled(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


COMMANDS = {"facts": facts, "remember": remember, "retract": retract}
