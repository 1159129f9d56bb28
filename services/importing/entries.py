"""What the stages of an import hand to each other."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from pydantic import Field

from afterlog.services.api.base import Result

T = TypeVar("T")

_PIECE_ITEMS = 500
_MOST_NOTES = 20


class BadLine(Result):
    line: int
    """Counted from 1, as an editor does."""
    reason: str
    file: str | None = None
    """Where several are imported together."""
    needs_option: bool = Field(default=False, exclude=True)

    def __str__(self) -> str:
        return f"{f'{self.file}, ' if self.file else ''}line {self.line}: {self.reason}"


class Place(NamedTuple):
    line: int
    path: str = ""
    """Within the JSON value that starts on that line, as in `messages[3]`."""
    file: str = ""

    def bad(self, reason: str, needs_option: bool = False) -> BadLine:
        reason = f"{self.path}: {reason}" if self.path else reason
        file = self.file or None
        return BadLine(line=self.line, reason=reason, file=file, needs_option=needs_option)


class Draft(NamedTuple):
    """A message whose fields have our names, and whose values are still as the file has them."""

    place: Place
    message: dict[str, Any]
    foreign: bool = True
    """It was not written in the import format, so its `id` may not mean what ours does."""
    ticket: tuple[str, str] | None = None
    """Its desk and its ticket, if its `user` is only its author. See `turns.Requesters`."""
    private: bool = False
    """It is marked as not shown to the customer."""
    by_another: bool = False
    """Its author is not the customer. Unless that is staff, it is a third party."""


class Entry(NamedTuple):
    place: Place
    message: dict[str, Any]
    """In the import format, with its `user` or `subject`."""
    size: int
    """In serialised bytes."""
    foreign: bool

    @property
    def line(self) -> int:
        return self.place.line


Drafts = list[Draft | BadLine]
Piece = list[Entry | BadLine]
"""What one read of the input gave, in order. It is empty if a pipe had nothing."""


@dataclass
class Remarks:
    """All that was inferred or left out, so that nothing is so in silence."""

    notes: list[str] = field(default_factory=list)
    skipped: int = 0
    """Memories and messages that their source no longer serves."""

    def note(self, text: str) -> None:
        if text not in self.notes and len(self.notes) < _MOST_NOTES:
            self.notes.append(text)


def in_pieces(items: Iterator[T]) -> Iterator[list[T]]:
    while piece := list(islice(items, _PIECE_ITEMS)):
        yield piece
