"""Tables of stored text. Where one would not fit, each row becomes a block."""

import sys
from collections.abc import Sequence
from datetime import datetime, timedelta

from rich import box
from rich.cells import cell_len
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from afterlog.services.cli.terminal import console, plain

_GAP = 2
_NARROWEST_PROSE = 24


def print_table(headings: Sequence[str], rows: Sequence[Sequence[str]], prose: str) -> None:
    """Only the column named by `prose` is wrapped, so that ids and times can be copied whole.

    Any other column is left out if it is empty.
    """
    out = console(sys.stdout)
    kept = [n for n, name in enumerate(headings) if name == prose or any(row[n] for row in rows)]
    headings = [headings[n] for n in kept]
    cells = [[plain(row[n]) for n in kept] for row in rows]
    widths = [max(map(_width, column)) for column in zip(map(Text, headings), *cells, strict=True)]
    wrapped = headings.index(prose)
    widths[wrapped] = min(widths[wrapped], _NARROWEST_PROSE)
    if sum(widths) + _GAP * (len(widths) - 1) <= out.width:
        out.print(_table(headings, cells, prose))
    else:
        out.print(Group(*(_block(headings, row) for row in cells)))


def print_pairs(pairs: dict[str, str]) -> None:
    console(sys.stdout).print(_pairs(list(pairs), [plain(value) for value in pairs.values()]))


def moment(time: datetime | None) -> str:
    """In its own zone, and never rounded, so that an option given it means that very moment."""
    if time is None:
        return ""
    precision = "auto" if time.second or time.microsecond else "minutes"
    return time.isoformat(timespec=precision).replace("+00:00", "Z")


def recorded(at: datetime, recorded_at: datetime) -> str:
    """The time to give --known-at, where `at` will not do, as for what was imported."""
    from afterlog.streams.times import LIVE_US

    return (
        ""
        if timedelta() <= recorded_at - at <= timedelta(microseconds=LIVE_US)
        else moment(recorded_at)
    )


def _table(headings: Sequence[str], rows: list[list[Text]], prose: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for heading in headings:
        table.add_column(heading, no_wrap=heading != prose, overflow="fold")
    for row in rows:
        table.add_row(*row)
    return table


def _block(headings: Sequence[str], row: list[Text]) -> RenderableType:
    return Group(_pairs(headings, row), "")


def _pairs(names: Sequence[str], values: list[Text]) -> Table:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="bold", no_wrap=True)
    grid.add_column(overflow="fold")
    for name, value in zip(names, values, strict=True):
        if value:
            grid.add_row(name, value)
    return grid


def _width(cell: Text) -> int:
    return max(map(cell_len, cell.plain.expandtabs().split("\n")))
