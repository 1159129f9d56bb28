"""The `corrections` group."""

from collections.abc import Iterator
from typing import Any

from afterlog.api.corrections import (
    Correction,
    CorrectionList,
    CorrectionReport,
    Counts,
    ListCorrections,
    ReportCorrection,
    RetractInBulk,
    UndoCorrection,
)
from afterlog.services.cli.commands.declaring import command, prints
from afterlog.services.cli.options import Invocation, ask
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

_REPORT_COLUMNS = ("customer", "effect", "about", "attribute", "value", "source", "id", "receipt")
_LIST_COLUMNS = (
    *("id", "state", "started_at", "finished_at", "undone_at"),
    *("selection", "reason", "actor", "counts"),
)


@command("corrections retract", RetractInBulk, version="--agent-version", sources="--source")
def retract(invocation: Invocation, csv: Csv = False, **arguments: Any) -> None:
    found = ask(invocation, RetractInBulk.of(**arguments))
    if found.id is None or invocation.json:
        show(invocation, found, lambda found: _print_report(found, csv))
    else:  # Its cursor is for `report`, and not for this command again.
        _print_report(found.model_copy(update={"cursor": None}), csv)
        note_next_page(found.cursor, f"run: afterlog corrections report {found.id}")
        note_warnings(found.warnings)
        note(f"To undo it: afterlog corrections undo {found.id}")


@prints("corrections undo", UndoCorrection)
def _print_undone(correction: Correction) -> None:
    say(f"Undid {correction.id}.")


def _report_rows(found: CorrectionReport) -> Iterator[dict[str, object]]:
    """A row for each fact, and one for each receipt."""
    for customer in found.customers:
        whose = {"customer": customer.subject}
        for each in customer.facts:
            yield each.fact.model_dump(mode="json") | whose | {"effect": each.effect}
        for receipt in customer.receipts:
            yield whose | {"effect": "served", "receipt": receipt}


@prints("corrections report", ReportCorrection)
def _print_report(found: CorrectionReport, csv: Csv = False) -> None:
    if csv:
        write_rows(_REPORT_COLUMNS, _report_rows(found), found.cursor)
        return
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


@prints("corrections list", ListCorrections)
def _print_list(found: CorrectionList, csv: Csv = False) -> None:
    if csv:
        write_rows(_LIST_COLUMNS, (each.model_dump(mode="json") for each in found.items))
        return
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


def _selected(correction: Correction) -> str:
    given = correction.selection.model_dump(mode="json", exclude_defaults=True)
    return "\n".join(
        f"{name} {', '.join(value) if isinstance(value, list) else value}"
        for name, value in given.items()
    )


def _summary(counts: Counts) -> str:
    effects = counts.model_dump(exclude={"customers", "receipts"}, exclude_defaults=True)
    facts = ", ".join(f"{counted(number, 'fact')} {effect}" for effect, number in effects.items())
    reached = f"{counted(counts.customers, 'customer')} and {counted(counts.receipts, 'receipt')}"
    return f"{reached}: {facts}" if facts else reached
