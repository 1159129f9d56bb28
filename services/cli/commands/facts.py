"""The commands on facts, business events and feedback."""

import json
from collections.abc import Sequence
from typing import Annotated, Any

from typer import Argument, Exit, Option

from afterlog.api.base import Listing
from afterlog.api.facts import (
    BusinessEvent,
    Confirm,
    Events,
    Fact,
    Facts,
    Record,
    Recorded,
    Related,
    Remember,
    Retract,
)
from afterlog.api.feedback import Enrich, Enrichment, Feedback, GiveFeedback
from afterlog.services.cli.commands.declaring import command, prints
from afterlog.services.cli.failures import ExitCode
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
    note_served,
    print_table,
    recorded,
    say,
    show,
    spelled,
    write_rows,
)

_FACT_COLUMNS = (
    *("subject", "about", "attribute", "value", "kind", "status", "state", "source"),
    *("valid_from", "valid_to", "recorded_at", "id"),
)


@prints("facts", Facts)
def _print_or_write(found: Listing[Fact], csv: Csv = False) -> None:
    if csv:
        write_rows(_FACT_COLUMNS, (fact.model_dump(mode="json") for fact in found.items))
        note_served(found)
    else:
        _print_listing(found)


@prints("related", Related)
def _print_listing(found: Listing[Fact]) -> None:
    if found.items:
        _print_facts(found.items)
    else:
        note("No facts.")
    note_served(found)


@command("remember", Remember, details="--detail")
def remember(
    invocation: Invocation,
    value: Annotated[str, Argument(help="Kept as text, unless --json-value is given.")],
    json_value: Annotated[bool, Option("--json-value", help="Read the value as JSON.")] = False,
    **arguments: Any,
) -> None:
    call = Remember.of(value=json_option("value", value) if json_value else value, **arguments)
    show(invocation, ask(invocation, call, create=True), _print_fact)


@prints("confirm", Confirm)
@prints("retract", Retract)
def _print_fact(fact: Fact) -> None:
    _print_facts([fact])


def _print_facts(items: Sequence[Fact]) -> None:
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


@prints("record", Record, create=True, outcome="--outcome", at="--at")
def _print_recorded(recorded: Recorded) -> None:
    say(f"{'Already recorded' if recorded.duplicate else 'Recorded'}: {recorded.id}")


@prints("events", Events)
def _print_events(listing: Listing[BusinessEvent]) -> None:
    rows = [
        (moment(e.at), e.type, e.outcome or "", json.dumps(e.entities, ensure_ascii=False), e.id)
        for e in listing.items
    ]
    if rows:
        print_table(("When", "Type", "Outcome", "Entities", "Id"), rows, prose="Entities")
    note(f"{counted(len(rows), 'event')}.")
    note_served(listing)


@prints("feedback", GiveFeedback, items="--item")
def _print_feedback(given: Feedback) -> None:
    say(f"Logged: {given.id}")


@command("enrich", Enrich)
def enrich(invocation: Invocation, **arguments: Any) -> None:
    account = ask(invocation, Enrich.of(**arguments))
    show(invocation, account, _print_account)
    if account.failures:
        raise Exit(ExitCode.TRY_LATER)


def _print_account(account: Enrichment) -> None:
    say(
        f"{counted(account.jobs, 'job')} in {counted(account.calls, 'call')} and "
        f"{counted(account.prompt_tokens + account.completion_tokens, 'token')}: "
        f"{counted(account.kept, 'finding')} kept, {account.dropped:,} dropped."
    )
    if account.failures:
        note(f"Error: {counted(account.failures, 'job')} failed: {account.last_problem}.", "red")
