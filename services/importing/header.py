"""Finds a table's header, and which column is which."""

from collections.abc import Sequence
from dataclasses import dataclass

from afterlog.services.importing.entries import BadLine, Remarks
from afterlog.services.importing.names import called, candidates
from afterlog.services.importing.options import ImportOptions, NeedsOptionError, quoted
from afterlog.services.importing.turns import one_of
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

    def remark(self, remarks: Remarks) -> None:
        used = {*self.fields.values(), *self.kept}
        pairs = (f"{field}={self.names[column]}" for field, column in self.fields.items())
        remarks.note(f"Columns: {', '.join(pairs)}.")
        if unused := [name for n, name in enumerate(self.names) if name and n not in used]:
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
        return index, _header(rows[index], options)
    except NeedsOptionError as error:
        raise InvalidInputError(f"In {source}, {error}.") from None


def _header(names: list[str], options: ImportOptions) -> Header:
    for wanted in (*options.columns.values(), *options.keep):
        if wanted and not called(wanted, names):
            raise NeedsOptionError(f"no column is called {quoted(wanted)}: see {_listed(names)}")
    fitting = candidates(names, options.columns)
    if "user" in fitting and "subject" not in options.columns:
        fitting.pop("subject", None)
    if "content" in fitting:
        for other in TEXT_FIELDS[1:]:
            fitting.pop(other, None)
    fields = {field: names.index(one_of(field, found)) for field, found in fitting.items()}
    kept = [names.index(called(wanted, names)[0]) for wanted in options.keep]
    return Header(names, fields, kept, max(n for n, name in enumerate(names, 1) if name))


def _listed(names: Sequence[str]) -> str:
    return ", ".join(quoted(name) for name in names[:20] if name)
