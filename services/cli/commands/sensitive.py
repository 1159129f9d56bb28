"""The `sensitive` group."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from afterlog.services.cli.invocation import Invocation
from afterlog.services.cli.results import show
from afterlog.services.cli.store import ask
from afterlog.services.cli.tables import print_table
from afterlog.services.cli.terminal import say

if TYPE_CHECKING:
    from afterlog.services.api.sensitive import DataClass, DataClasses

Name = Annotated[
    str, Argument(metavar="CLASS", help="contact, health, national_id, or one of your own.")
]


def classes(invocation: Invocation) -> None:
    """List the classes, and whether each is withheld."""
    from afterlog.services.api.sensitive import ListClasses

    show(invocation, ask(invocation, ListClasses.of()), _print_classes)


def withhold(
    invocation: Invocation,
    name: Name,
    attribute: Annotated[
        list[str] | None, Option(metavar="NAME", help="Of facts and JSON fields. Repeatable.")
    ] = None,
    words: Annotated[
        list[str] | None, Option(metavar="TEXT", help="Its clause is withheld. Repeatable.")
    ] = None,
    pattern: Annotated[
        list[str] | None, Option(metavar="RE2", help="A match is withheld. Repeatable.")
    ] = None,
) -> None:
    """Withhold a class from every key that is not granted it."""
    from afterlog.services.api.sensitive import WithholdClass

    call = WithholdClass.of(
        data_class=name, attributes=attribute or [], words=words or [], patterns=pattern or []
    )
    show(invocation, ask(invocation, call), _print_class)


def release(invocation: Invocation, name: Name) -> None:
    """Let every key see a class again."""
    from afterlog.services.api.sensitive import ReleaseClass

    show(invocation, ask(invocation, ReleaseClass.of(data_class=name)), _print_class)


def _print_classes(found: "DataClasses") -> None:
    rows = [
        [
            each.name,
            "yes" if each.withheld else "no",
            ", ".join(["built-in rules"] * each.built_in + _own_rules(each)),
        ]
        for each in found.items
    ]
    print_table(["Class", "Withheld", "Found by"], rows, "Found by")


def _own_rules(found: "DataClass") -> list[str]:
    return [*found.attributes, *found.words, *found.patterns]


def _print_class(found: "DataClass") -> None:
    if found.withheld:
        say(f"{found.name} is withheld from keys without the grant sensitive:{found.name}.")
    else:
        say(f"Every key sees {found.name}.")


GROUPS = {"sensitive": "Classes of data that are withheld from keys."}
COMMANDS = {
    "sensitive classes": classes,
    "sensitive withhold": withhold,
    "sensitive release": release,
}
