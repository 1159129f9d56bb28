"""One page of a longer list."""

from collections.abc import Sequence
from shlex import quote

from afterlog.services.cli.tables import print_table
from afterlog.services.cli.terminal import note


def print_page(
    headings: Sequence[str], rows: Sequence[Sequence[str]], prose: str, cursor: str | None
) -> None:
    if rows:
        print_table(headings, rows, prose)
    else:
        note("None.")
    note_next_page(cursor)


def note_next_page(cursor: str | None, how: str = "add:") -> None:
    """`how` comes before the option, as where the next page takes another command."""
    if cursor:
        note(f"For the next page, {how} --cursor {quote(cursor)}")
