"""The `corrections` group."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from afterlog.services.cli.options import Cursor, Invocation, Since, Until, ask
from afterlog.services.cli.output import (
    Csv,
    counted,
    moment,
    note,
    note_next_page,
    note_warnings,
    print_page,
    say,
    show,
    write_rows,
)

if TYPE_CHECKING:
    from afterlog.api.corrections import Correction, CorrectionList, CorrectionReport, Counts

_Id = Annotated[str, Argument(help="The correction's id, as listed.")]
_Customers = Annotated[int, Option(metavar="N", help="How many customers to report.")]

_REPORT_COLUMNS = ("customer", "effect", "about", "attribute", "value", "source", "id", "receipt")
_LIST_COLUMNS = (
    *("id", "state", "started_at", "finished_at", "undone_at"),
    *("selection", "reason", "actor", "counts"),
)


def retract(
    invocation: Invocation,
    agent: Annotated[str | None, Option(metavar="ID", help="All that this agent wrote.")] = None,
    version: Annotated[
        str | None, Option("--agent-version", metavar="ID", help="Only this version of it.")
    ] = None,
    rule: Annotated[str | None, Option(metavar="NAME", help="All that this rule read.")] = None,
    rule_version: Annotated[str | None, Option(metavar="ID", help="Only this version.")] = None,
    source: Annotated[
        list[str] | None, Option(help="Only from this source, such as assistant. May be repeated.")
    ] = None,
    since: Since = None,
    until: Until = None,
    by: Annotated[
        str, Option(help="Which time the range is of: recorded_at or at.")
    ] = "recorded_at",
    reason: Annotated[str | None, Option(metavar="TEXT", help="It is kept for ever.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Report, and change nothing.")] = False,
    limit: _Customers = 100,
    cursor: Cursor = None,
    csv: Csv = False,
) -> None:
    """Retract all that an agent version or a rule wrote within a time range."""
    from afterlog.api.corrections import RetractInBulk

    call = RetractInBulk.of(
        agent=agent,
        version=version,
        rule=rule,
        rule_version=rule_version,
        sources=source or [],
        since=since,
        until=until,
        by=by,
        reason=reason,
        dry_run=dry_run,
        limit=limit,
        cursor=cursor,
    )
    found = ask(invocation, call)
    if found.id is None or invocation.json:
        _show_report(invocation, found, csv)
    else:  # Its cursor is for `report`, and not for this command again.
        _show_report(invocation, found.model_copy(update={"cursor": None}), csv)
        note_next_page(found.cursor, f"run: afterlog corrections report {found.id}")
        note_warnings(found.warnings)
        note(f"To undo it: afterlog corrections undo {found.id}")


def undo(invocation: Invocation, id: _Id) -> None:
    """Put back what a correction retracted."""
    from afterlog.api.corrections import UndoCorrection

    show(invocation, ask(invocation, UndoCorrection.of(id=id)), lambda _: say(f"Undid {id}."))


def report(
    invocation: Invocation,
    id: _Id,
    limit: _Customers = 100,
    cursor: Cursor = None,
    csv: Csv = False,
) -> None:
    """List the customers, facts and receipts that a correction reached."""
    from afterlog.api.corrections import ReportCorrection

    call = ReportCorrection.of(id=id, limit=limit, cursor=cursor)
    _show_report(invocation, ask(invocation, call), csv)


def list_corrections(invocation: Invocation, csv: Csv = False) -> None:
    """List the bulk corrections, newest first."""
    from afterlog.api.corrections import ListCorrections

    found = ask(invocation, ListCorrections.of())
    if csv and not invocation.json:
        write_rows(_LIST_COLUMNS, (each.model_dump(mode="json") for each in found.items))
    else:
        show(invocation, found, _print_list)


def _show_report(invocation: Invocation, found: "CorrectionReport", csv: bool) -> None:
    if csv and not invocation.json:
        write_rows(_REPORT_COLUMNS, _report_rows(found), found.cursor)
    else:
        show(invocation, found, _print_report)


def _report_rows(found: "CorrectionReport") -> Iterator[dict[str, object]]:
    """A row for each fact, and one for each receipt."""
    for customer in found.customers:
        whose = {"customer": customer.subject}
        for each in customer.facts:
            yield each.fact.model_dump(mode="json") | whose | {"effect": each.effect}
        for receipt in customer.receipts:
            yield whose | {"effect": "served", "receipt": receipt}


def _print_report(found: "CorrectionReport") -> None:
    rows = [
        (
            str(row["customer"]),
            str(row["effect"]),
            str(row.get("source", "")),
            str(row.get("receipt") or f"{row['attribute']}: {row['value']}"),
        )
        for row in _report_rows(found)
    ]
    print_page(("Customer", "Effect", "Source", "What"), rows, "What", found.cursor)
    if found.counts:
        say(f"It {'reached' if found.id else 'would reach'} {_summary(found.counts)}.")
    note(f"Correction {found.id} is {found.state}." if found.id else "Nothing was changed.")


def _print_list(found: "CorrectionList") -> None:
    rows = [
        (
            each.id or "",
            each.state,
            moment(each.started_at),
            _selected(each),
            _summary(each.counts) if each.counts else "",
            each.reason or "",
        )
        for each in found.items
    ]
    print_page(("Id", "State", "Started", "Of", "Reached", "Reason"), rows, "Reached", None)


def _selected(correction: "Correction") -> str:
    given = correction.selection.model_dump(mode="json", exclude_defaults=True)
    return "\n".join(
        f"{name} {', '.join(value) if isinstance(value, list) else value}"
        for name, value in given.items()
    )


def _summary(counts: "Counts") -> str:
    effects = counts.model_dump(exclude={"customers", "receipts"}, exclude_defaults=True)
    facts = ", ".join(f"{counted(number, 'fact')} {effect}" for effect, number in effects.items())
    reached = f"{counted(counts.customers, 'customer')} and {counted(counts.receipts, 'receipt')}"
    return f"{reached}: {facts}" if facts else reached


GROUPS = {"corrections": "Retract in bulk what an agent or a rule wrote, and undo that."}
COMMANDS = {
    "corrections retract": retract,
    "corrections undo": undo,
    "corrections report": report,
    "corrections list": list_corrections,
}
