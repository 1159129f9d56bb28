"""The `tenant` group."""

from collections.abc import Callable, Sequence
from typing import Any

from afterlog.api.feedback import Feedback
from afterlog.api.tenant_wide import (
    Customer,
    CustomerEvent,
    CustomerFact,
    FindCustomers,
    ListCustomers,
    Page,
    Question,
    TenantEvents,
    TenantFacts,
    TenantFeedback,
)
from afterlog.services.cli.commands.declaring import F, command
from afterlog.services.cli.options import (
    Invocation,
    ask,
)
from afterlog.services.cli.output import (
    Csv,
    counted,
    moment,
    note,
    note_warnings,
    print_page,
    show,
    spelled,
    write_rows,
)

_FACT_COLUMNS = (
    *("customer", "subject", "about", "attribute", "value", "kind", "status", "state", "due"),
    *("details", "source", "valid_from", "valid_to", "recorded_at", "id"),
)
_EVENT_COLUMNS = ("customer", "subject", "session", "at", "type", "outcome", "entities", "id")
_CUSTOMER_COLUMNS = ("subject", "name", "last_active", "messages")
_FEEDBACK_COLUMNS = ("subject", "at", "verdict", "outcome", "comment", "items", "receipt", "id")


def _asks(
    name: str, call: type[Question[Any]], columns: Sequence[str], **spellings: str
) -> Callable[[F], F]:
    """As `prints`, with `--csv` in these columns."""

    def declare(for_people: F) -> F:
        @command(f"tenant {name}", call, **spellings)
        def run(invocation: Invocation, csv: Csv = False, **arguments: Any) -> None:
            page = ask(invocation, call.of(**arguments))
            if csv and not invocation.json:
                items = (item.model_dump(mode="json") for item in page.items)
                write_rows(columns, items, page.cursor)
            else:
                show(invocation, page, for_people)
            note_warnings(page.warnings)

        return for_people

    return declare


@_asks("facts", TenantFacts, _FACT_COLUMNS)
def _print_facts(page: Page[CustomerFact]) -> None:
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


@_asks("events", TenantEvents, _EVENT_COLUMNS, entities="--entity")
def _print_events(page: Page[CustomerEvent]) -> None:
    rows = [
        (moment(e.at), e.customer, e.type, e.outcome or "", spelled(e.entities), e.id)
        for e in page.items
    ]
    headings = ("When", "Customer", "Type", "Outcome", "Entities", "Id")
    print_page(headings, rows, "Entities", page.cursor)


@_asks("customers", ListCustomers, _CUSTOMER_COLUMNS, prefix="prefix")
@_asks("find", FindCustomers, (*_CUSTOMER_COLUMNS, "matches"))
def _print_customers(page: Page[Customer]) -> None:
    rows = [
        (c.subject, c.name or "", moment(c.last_active), f"{c.messages:,}", _matched(c))
        for c in page.items
    ]
    headings = ("Customer", "Name", "Last active", "Messages", "Matched")
    print_page(headings, rows, "Customer", page.cursor)
    if page.total is not None:
        note(f"{counted(page.total, 'customer')} in all.")


@_asks("feedback", TenantFeedback, _FEEDBACK_COLUMNS, verdicts="--verdict")
def _print_feedback(page: Page[Feedback]) -> None:
    rows = [
        (moment(f.at), f.subject, f.verdict or "", f.outcome or "", f.comment or "", f.receipt)
        for f in page.items
    ]
    headings = ("When", "Subject", "Verdict", "Outcome", "Comment", "Receipt")
    print_page(headings, rows, "Comment", page.cursor)


def _matched(customer: Customer) -> str:
    lines = (
        f"{m.attribute or m.kind}: {m.value}" + (f" ({m.status})" if m.status else "")
        for m in customer.matches
    )
    return "\n".join(dict.fromkeys(lines))
