"""A visitor signs in, and a session is handed over: `link`, `unlink`, `links` and `handover`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from afterlog.services.cli.options import Invocation, KnownAt, Now, Record, Subject, User, ask
from afterlog.services.cli.output import moment, note_served, print_table, say, show

if TYPE_CHECKING:
    from afterlog.api.base import Listing
    from afterlog.api.links import HandoverBrief, Link, Unlinked

Visitor = Annotated[str, Argument(help="The user id of the anonymous conversation.")]
Customer = Annotated[str, Option(metavar="ID", help="The customer.")]
Session = Annotated[str | None, Option(metavar="ID", help="By default the latest.")]
Budget = Annotated[int | None, Option(metavar="TOKENS", help="By default 1,000.")]
Include = Annotated[list[str] | None, Option(metavar="KIND:ID", help="Further policies.")]
Tokenizer = Annotated[str | None, Option(metavar="NAME", help="What the budget counts.")]


def link(
    invocation: Invocation,
    visitor: Visitor,
    user: Customer,
    session: Annotated[str | None, Option(metavar="ID", help="Join only this one.")] = None,
) -> None:
    """Join an anonymous user's memory to a customer's."""
    from afterlog.api.links import LinkVisitor

    call = LinkVisitor.of(visitor=visitor, user=user, session=session)
    show(invocation, ask(invocation, call), lambda made: _print_links([made]))


def unlink(invocation: Invocation, visitor: Visitor, user: Customer) -> None:
    """Undo a link."""
    from afterlog.api.links import UnlinkVisitor

    show(invocation, ask(invocation, UnlinkVisitor.of(visitor=visitor, user=user)), _print_unlinked)


def links(
    invocation: Invocation, user: Customer, known_at: KnownAt = None, record: Record = True
) -> None:
    """List the visitors that are linked to a customer."""
    from afterlog.api.links import ListLinks

    call = ListLinks.of(user=user, known_at=known_at, record=record)
    show(invocation, ask(invocation, call), _print_listing)


def handover(
    invocation: Invocation,
    to: Annotated[str, Argument(help="Who takes over: an agent, a person or a queue.")],
    reason: Annotated[str, Argument(help="Why.")],
    user: User = None,
    subject: Subject = None,
    session: Session = None,
    budget: Budget = None,
    tokenizer: Tokenizer = None,
    include: Include = None,
    now: Now = None,
) -> None:
    """Log the transfer of a session, and print the brief for whoever takes it."""
    from afterlog.api.links import DEFAULT_BRIEF_BUDGET, Handover

    call = Handover.of(
        to=to,
        reason=reason,
        user=user,
        subject=subject,
        session=session,
        budget=DEFAULT_BRIEF_BUDGET if budget is None else budget,
        tokenizer=tokenizer,
        include=include or [],
        now=now,
    )
    show(invocation, ask(invocation, call), _print_brief)


def brief(
    invocation: Invocation,
    user: User = None,
    subject: Subject = None,
    session: Session = None,
    budget: Budget = None,
    tokenizer: Tokenizer = None,
    include: Include = None,
    now: Now = None,
    known_at: KnownAt = None,
    record: Record = True,
) -> None:
    """Print a session's brief, with no transfer."""
    from afterlog.api.links import DEFAULT_BRIEF_BUDGET, ReadBrief

    call = ReadBrief.of(
        user=user,
        subject=subject,
        session=session,
        budget=DEFAULT_BRIEF_BUDGET if budget is None else budget,
        tokenizer=tokenizer,
        include=include or [],
        now=now,
        known_at=known_at,
        record=record,
    )
    show(invocation, ask(invocation, call), _print_brief)


def _print_links(found: "list[Link]") -> None:
    rows = [(k.visitor, k.user, moment(k.linked_at), ", ".join(k.sessions)) for k in found]
    print_table(("Visitor", "Linked to", "Since", "Sessions"), rows, prose="Sessions")


def _print_listing(found: "Listing[Link]") -> None:
    _print_links(found.items)
    note_served(found)


def _print_unlinked(result: "Unlinked") -> None:
    say("Unlinked." if result.was_linked else "They were not linked, so nothing has changed.")


def _print_brief(found: "HandoverBrief") -> None:
    say(found.text)
    note_served(found)


COMMANDS = {"link": link, "unlink": unlink, "links": links, "handover": handover, "brief": brief}
