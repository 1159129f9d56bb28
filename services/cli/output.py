"""Shows results, to a program or a person. Stored text is shown, never obeyed."""

import io
import json
import logging
import os
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from shlex import quote
from typing import IO, TYPE_CHECKING, Annotated

from rich import box
from rich.cells import cell_len
from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text
from typer import Option

from afterlog.files import to_csv
from afterlog.services.cli.options import Invocation

if TYPE_CHECKING:
    from afterlog.api.base import R, Served

Csv = Annotated[bool, Option("--csv", help="Print CSV that is safe to open in a spreadsheet.")]

_PIPE_WIDTH = 200
_GAP = 2
_NARROWEST_PROSE = 24
# Control characters, apart from tab and line feed, and those that reorder or break a line.
_UNSAFE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(f"{record.levelname.capitalize()}: {self.format(record)}", "yellow")


def prepare() -> None:
    """Once for a process."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.getLogger("afterlog").addHandler(_Notes(logging.WARNING))


@lru_cache(maxsize=2)
def console(stream: IO[str]) -> Console:
    """One for each stream, so that a note is printed above a progress bar and not into it."""
    # Without this, a pipe's lines would be wrapped to the terminal that stdin or stderr is on.
    width = None if stream.isatty() or "COLUMNS" in os.environ else _PIPE_WIDTH
    return _Console(file=stream, width=width, markup=False, emoji=False, highlight=False)


def visible(text: str) -> str:
    """Spells out the characters that a terminal would act on."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def plain(text: str, style: str = "") -> Text:
    return Text(visible(text), style)


def say(text: str) -> None:
    console(sys.stdout).print(plain(text), soft_wrap=True)


def note(text: str, style: str = "") -> None:
    console(sys.stderr).print(plain(text, style), soft_wrap=True)


def write_exact(text: str) -> None:
    """A file or a pipe gets the text's own bytes and no more. A terminal gets it made safe."""
    if sys.stdout.isatty():
        say(text.removesuffix("\n"))
        return
    _write(text)
    if text and not text.endswith("\n"):
        note("")  # Where both streams end up in one place, the notes start on a line of their own.


def write_json(document: str) -> None:
    """Takes JSON on one line. What is escaped here reads back the same."""
    _write(_UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", document) + "\n")


def _write(text: str) -> None:
    sys.stdout.flush()
    data = memoryview(text.encode())
    while data:  # Under `python -u`, a write may take only a part.
        data = data[sys.stdout.buffer.write(data) :]
    sys.stdout.buffer.flush()


def show(invocation: Invocation, result: "R", for_people: Callable[["R"], None]) -> None:
    if invocation.json:
        write_json(result.model_dump_json())
    else:
        for_people(result)


def note_served(served: "Served") -> None:
    if served.stale:
        note("Warning: the latest writes may be missing. Run afterlog sync.", "yellow")
    note_warnings(served.warnings)
    if served.withheld:
        note(f"Withheld from this key: {', '.join(served.withheld)}.", "yellow")
    if served.receipt:
        note(f"Receipt: {served.receipt}", "dim")


def note_warnings(warnings: Iterable[str]) -> None:
    for warning in warnings:
        note(f"Warning: {warning}", "yellow")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def spelled(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def print_table(headings: Sequence[str], rows: Sequence[Sequence[str]], prose: str) -> None:
    """Only the column named by `prose` is wrapped, so that ids and times can be copied whole.

    Any other column is left out if it is empty. If the table would not fit, each row is a block.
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
    from afterlog.api.times import LIVE_US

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


def write_rows(
    columns: Sequence[str], rows: Iterable[Mapping[str, object]], cursor: str | None = None
) -> None:
    write_exact(to_csv(columns, ([_cell(row.get(name)) for name in columns] for row in rows)))
    note_next_page(cursor)


def _cell(value: object) -> object:
    return value if isinstance(value, str | None) else json.dumps(value, ensure_ascii=False)
