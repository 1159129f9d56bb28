"""One page of a longer list."""

from collections.abc import Sequence

from afterlog.services.cli.tables import print_table
from afterlog.services.cli.terminal import note


def print_page(
    headings: Sequence[str], rows: Sequence[Sequence[str]], prose: str, cursor: str | None
) -> None:
    if rows:
        print_table(headings, rows, prose)
    else:
        note("None.")
    if cursor:
        note(f"There are more: --cursor {cursor}", "dim")
