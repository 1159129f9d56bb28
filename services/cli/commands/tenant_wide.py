"""The `tenant` group."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from afterlog.services.cli.options import (
    Cursor,
    Invocation,
    KnownAt,
    Limit,
    Since,
    Until,
    ask,
    named_values,
)
from afterlog.services.cli.output import (
    Csv,
    moment,
    note_warnings,
    print_page,
    show,
    spelled,
    write_rows,
)

if TYPE_CHECKING:
    from afterlog.api.feedback import Feedback
    from afterlog.api.tenant_wide import Customer, CustomerEvent, CustomerFact, Page, Question

_FACT_COLUMNS = (
    *("customer", "subject", "about", "attribute", "value", "kind", "status", "state", "due"),
    *("details", "source", "valid_from", "valid_to", "recorded_at", "id"),
)
_EVENT_COLUMNS = ("customer", "subject", "session", "at", "type", "outcome", "entities", "id")
_CUSTOMER_COLUMNS = ("subject", "name", "last_active", "messages")
_FEEDBACK_COLUMNS = ("subject", "at", "verdict", "outcome", "comment", "items", "receipt", "id")


def facts(
    invocation: Invocation,
    kind: Annotated[str | None, Option(help="Such as commitment or request.")] = None,
    attribute: Annotated[str | None, Option(metavar="NAME")] = None,
    about: Annotated[str | None, Option(metavar="NAME", help="Such as order:ORD-1.")] = None,
    value: Annotated[str | None, Option(metavar="WORDS", help="Such as refund.")] = None,
    exact: Annotated[bool, Option("--exact", help="--value is the whole value.")] = False,
    status: Annotated[str | None, Option(help="Such as pending. By default active.")] = None,
    history: Annotated[bool, Option("--history", help="Those of any status.")] = False,
    state: Annotated[str | None, Option(help="Such as open or overdue.")] = None,
    due_after: Annotated[str | None, Option(metavar="TIME", help="Due then or later.")] = None,
    due_before: Annotated[str | None, Option(metavar="TIME")] = None,
    now: Annotated[str | None, Option(metavar="TIME", help="Judge what is overdue by it.")] = None,
    known_at: KnownAt = None,
    limit: Limit = 100,
    cursor: Cursor = None,
    csv: Csv = False,
) -> None:
    """List every customer's facts, such as the promises that are overdue."""
    from afterlog.api.tenant_wide import TenantFacts

    call = TenantFacts.of(
        kind=kind,
        attribute=attribute,
        about=about,
        value=value,
        exact=exact,
        status=status,
        history=history,
        state=state,
        due_after=due_after,
        due_before=due_before,
        now=now,
        known_at=known_at,
        limit=limit,
        cursor=cursor,
    )
    _answer(invocation, call, _FACT_COLUMNS if csv else None, _print_facts)


def events(
    invocation: Invocation,
    type: Annotated[str | None, Argument(help="Only those of this type.")] = None,
    outcome: Annotated[str | None, Option(help="Only those with this outcome.")] = None,
    entity: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="Such as order=ORD-1.")
    ] = None,
    since: Since = None,
    until: Until = None,
    known_at: KnownAt = None,
    limit: Limit = 100,
    cursor: Cursor = None,
    csv: Csv = False,
) -> None:
    """List every customer's business events, the latest first."""
    from afterlog.api.tenant_wide import TenantEvents

    call = TenantEvents.of(
        type=type,
        outcome=outcome,
        entities=named_values(entity, "--entity"),
        since=since,
        until=until,
        known_at=known_at,
        limit=limit,
        cursor=cursor,
    )
    _answer(invocation, call, _EVENT_COLUMNS if csv else None, _print_events)


def find(
    invocation: Invocation,
    identifier: Annotated[str, Argument(help="An order number, e-mail address or phone number.")],
    known_at: KnownAt = None,
    limit: Limit = 100,
    cursor: Cursor = None,
    csv: Csv = False,
) -> None:
    """Find the customer behind an order number, an e-mail address or a phone number."""
    from afterlog.api.tenant_wide import FindCustomers

    call = FindCustomers.of(identifier=identifier, known_at=known_at, limit=limit, cursor=cursor)
    _answer(invocation, call, (*_CUSTOMER_COLUMNS, "matches") if csv else None, _print_customers)


def customers(
    invocation: Invocation,
    prefix: Annotated[str | None, Argument(help="How their ids start.")] = None,
    since: Annotated[str | None, Option(metavar="TIME", help="Active since then.")] = None,
    named: Annotated[str | None, Option(metavar="WORDS", help="Of their name.")] = None,
    known_at: KnownAt = None,
    limit: Limit = 100,
    cursor: Cursor = None,
    csv: Csv = False,
) -> None:
    """List the customers, the most recently active first."""
    from afterlog.api.tenant_wide import ListCustomers

    call = ListCustomers.of(
        prefix=prefix, named=named, since=since, known_at=known_at, limit=limit, cursor=cursor
    )
    _answer(invocation, call, _CUSTOMER_COLUMNS if csv else None, _print_customers)


def feedback(
    invocation: Invocation,
    verdict: Annotated[
        list[str] | None, Option(help="helpful, wrong or missed. May be repeated.")
    ] = None,
    outcome: Annotated[str | None, Option(help="success or failure.")] = None,
    since: Since = None,
    until: Until = None,
    known_at: KnownAt = None,
    limit: Limit = 100,
    cursor: Cursor = None,
    csv: Csv = False,
) -> None:
    """List the feedback on recalls, newest first."""
    from afterlog.api.tenant_wide import TenantFeedback

    call = TenantFeedback.of(
        verdicts=verdict or [],
        outcome=outcome,
        since=since,
        until=until,
        known_at=known_at,
        limit=limit,
        cursor=cursor,
    )
    _answer(invocation, call, _FEEDBACK_COLUMNS if csv else None, _print_feedback)


def _answer(
    invocation: Invocation,
    call: "Question[Any]",
    csv_columns: Sequence[str] | None,
    for_people: Callable[[Any], None],
) -> None:
    page = ask(invocation, call)
    if csv_columns and not invocation.json:
        items = (item.model_dump(mode="json") for item in page.items)
        write_rows(csv_columns, items, page.cursor)
    else:
        show(invocation, page, for_people)
    note_warnings(page.warnings)


def _print_facts(page: "Page[CustomerFact]") -> None:
    rows = [
        (
            fact.customer,
            "" if fact.about == "user" else fact.about,
            fact.attribute,
            spelled(fact.value),
            fact.status,
            fact.state or "",
            moment(fact.due),
            fact.id,
        )
        for fact in page.items
    ]
    headings = ("Customer", "About", "Attribute", "Value", "Status", "State", "Due", "Id")
    print_page(headings, rows, "Value", page.cursor)


def _print_events(page: "Page[CustomerEvent]") -> None:
    rows = [
        (moment(e.at), e.customer, e.type, e.outcome or "", spelled(e.entities), e.id)
        for e in page.items
    ]
    headings = ("When", "Customer", "Type", "Outcome", "Entities", "Id")
    print_page(headings, rows, "Entities", page.cursor)


def _print_customers(page: "Page[Customer]") -> None:
    rows = [
        (c.subject, c.name or "", moment(c.last_active), f"{c.messages:,}", _matched(c))
        for c in page.items
    ]
    headings = ("Customer", "Name", "Last active", "Messages", "Matched")
    print_page(headings, rows, "Customer", page.cursor)


def _print_feedback(page: "Page[Feedback]") -> None:
    rows = [
        (moment(f.at), f.subject, f.verdict or "", f.outcome or "", f.comment or "", f.receipt)
        for f in page.items
    ]
    headings = ("When", "Subject", "Verdict", "Outcome", "Comment", "Receipt")
    print_page(headings, rows, "Comment", page.cursor)


def _matched(customer: "Customer") -> str:
    lines = (
        f"{m.attribute or m.kind}: {m.value}" + (f" ({m.status})" if m.status else "")
        for m in customer.matches
    )
    return "\n".join(dict.fromkeys(lines))


GROUPS = {"tenant": "Ask across all of a tenant's customers."}
COMMANDS = {
    "tenant facts": facts,
    "tenant events": events,
    "tenant find": find,
    "tenant customers": customers,
    "tenant feedback": feedback,
}
