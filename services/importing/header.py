"""Finds a table's header, and which column is which."""

from collections.abc import Sequence
from dataclasses import dataclass

from afterlog.services.importing.entries import BadLine, Remarks
from afterlog.services.importing.names import called, candidates
from afterlog.services.importing.options import ImportOptions, NeedsOptionError, quoted
from afterlog.services.importing.turns import (
    is_question,
    one_of,
    privacy_marks,
    require_both_sides,
    time_was_not_read,
    unread_time,
)
from afterlog.streams.errors import InvalidInputError

HEADER_ROWS = 30
"""How far down a header may be."""
TEXT_FIELDS = ("content", "question", "answer", "memory")


@dataclass(frozen=True)
class Header:
    names: list[str]
    fields: dict[str, int]
    kept: list[int]
    width: int
    """Without the empty columns at its end."""
    marks: list[int]
    """The columns that may say that a row is a staff note."""

    @property
    def unused(self) -> list[int]:
        used = {*self.fields.values(), *self.kept, *self.marks}
        return [column for column, name in enumerate(self.names) if name and column not in used]

    def name_of(self, field: str) -> str:
        return self.names[self.fields[field]] if field in self.fields else ""

    def remark(self, remarks: Remarks) -> None:
        pairs = (f"{field}={self.names[column]}" for field, column in self.fields.items())
        remarks.note(f"Columns: {', '.join(pairs)}.")
        if unused := [self.names[column] for column in self.unused]:
            remarks.note(f"Columns left out: {', '.join(unused)}. See --column and --keep.")
        if not self.fields.keys() & {"at", "date"}:
            remarks.note("No column gives the time, so the messages are dated now.")


def likeness(cells: Sequence[str], options: ImportOptions) -> int:
    """How many fields a row names. Without one for the text, it is no header."""
    fields = candidates(cells, options.columns)
    return len(fields) if fields.keys() & TEXT_FIELDS else 0


def find_header(
    rows: list[list[str]], source: str, options: ImportOptions, unread: BadLine | None
) -> tuple[int, Header]:
    """`unread` is what was wrong with the first row, if it could not be read."""
    index = max(range(len(rows)), key=lambda n: likeness(rows[n], options))
    if not likeness(rows[index], options):
        if unread:
            raise InvalidInputError(f"{source}, line {unread.line}: {unread.reason}.")
        widest = max(rows, key=lambda cells: sum(map(bool, cells)))
        raise InvalidInputError(
            f"{source} is read as a table, and has no header that names a column of text. "
            f"Its columns seem to be {_listed(widest)}. Name one with --column content=NAME, or "
            "add a header such as user,role,content,at."
        )
    try:
        header = _header(rows[index], options)
        _check_what_is_left_out(header, rows[index + 1 :], options)
    except NeedsOptionError as error:
        raise InvalidInputError(f"In {source}, {error}.") from None
    return index, header


def _check_what_is_left_out(header: Header, rows: list[list[str]], options: ImportOptions) -> None:
    longest = {
        header.names[n]: max((row[n] for row in rows if n < len(row)), key=len, default="")
        for n in header.unused
    }
    require_both_sides(header.fields, longest, options.columns)
    is_timed = not {"at", "date"}.isdisjoint([*header.fields, *options.columns])
    if not is_timed and (name := unread_time(longest)):
        raise time_was_not_read(name)


def _header(names: list[str], options: ImportOptions) -> Header:
    for wanted in (*options.columns.values(), *options.keep):
        if wanted and not called(wanted, names):
            raise NeedsOptionError(f"no column is called {quoted(wanted)}: see {_listed(names)}")
    fitting = candidates(names, options.columns)
    if "user" in fitting and "subject" not in options.columns:
        fitting.pop("subject", None)
    fitting.pop("private", None)
    if is_question(fitting, options.columns):
        fitting["question"] = fitting.pop("content")
    if "content" in fitting:
        for other in TEXT_FIELDS[1:]:
            fitting.pop(other, None)
    fields = {field: names.index(one_of(field, found)) for field, found in fitting.items()}
    kept = [names.index(called(wanted, names)[0]) for wanted in options.keep]
    marks = privacy_marks(tuple(names), options.columns.get("private"))
    width = max(n for n, name in enumerate(names, 1) if name)
    return Header(names, fields, kept, width, [names.index(name) for name in marks])


def _listed(names: Sequence[str]) -> str:
    return ", ".join(quoted(name) for name in names[:20] if name)
