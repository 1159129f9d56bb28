"""The `teaching` group."""

from afterlog.api.teaching import (
    AddExample,
    ApplyTeaching,
    Example,
    PreviewTeaching,
    Quotation,
    RemoveExample,
    RollBackTeaching,
    ShowTeaching,
    Teaching,
    TeachingPreview,
)
from afterlog.services.cli.commands.declaring import prints
from afterlog.services.cli.output import counted, note, note_warnings, print_table, say


@prints("teaching add", AddExample)
def _print_example(example: Example) -> None:
    _print_examples([example])
    say("To see what it would change: afterlog teaching preview")


@prints("teaching roll-back", RollBackTeaching)
@prints("teaching apply", ApplyTeaching)
@prints("teaching remove", RemoveExample)
@prints("teaching show", ShowTeaching)
def _print_teaching(found: Teaching) -> None:
    if found.examples:
        _print_examples(found.examples)
    say(f"Version {found.version} is in force." if found.version else "No examples are in force.")
    if found.progress < 1:
        say(f"{found.progress:.0%} of the customers have been read again. To wait: afterlog sync")
    if found.draft:
        say("There are changes to apply. To see them: afterlog teaching preview")
    _note_withheld(found.withheld, "example")


@prints("teaching preview", PreviewTeaching)
def _print_preview(found: TeachingPreview) -> None:
    rows = [
        (
            each.change,
            each.subject,
            each.attribute,
            " -> ".join(filter(None, dict.fromkeys((each.before, each.after)))),
            each.status_after or "",
            _quoted(each.quotation) if each.quotation else "",
        )
        for each in found.changes
    ]
    if rows:
        print_table(("Change", "Subject", "Attribute", "Value", "Status", "Words"), rows, "Words")
    else:
        say("No fact would change." if found.draft else "There is nothing to apply.")
    _note_withheld(found.withheld, "change")
    note_warnings(found.warnings)
    if found.cursor:
        note(f"That is {found.progress:.0%} of the customers. For more: --cursor {found.cursor}")
    if found.draft:
        note(f"To apply it: afterlog teaching apply --draft {found.draft}")


def _print_examples(examples: list[Example]) -> None:
    rows = [
        (e.id, e.status, e.subject, "not " * e.wrong + e.attribute, _quoted(e.quotation))
        for e in examples
    ]
    print_table(("Example", "Status", "Subject", "Attribute", "Words"), rows, "Words")


def _quoted(quotation: Quotation) -> str:
    return f"{quotation.before}[{quotation.words}]{quotation.after}"


def _note_withheld(count: int, what: str) -> None:
    if count:
        note(f"Withheld from this key: {counted(count, what)}.")
