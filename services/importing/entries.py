"""What a reader of any format gives the importer."""

from typing import Any, NamedTuple

from afterlog.services.api.base import Result


class Entry(NamedTuple):
    line: int
    message: dict[str, Any]
    """With its `user` or `subject`."""
    size: int
    """In serialised bytes."""


class BadLine(Result):
    line: int
    """Counted from 1, as an editor does."""
    reason: str


Piece = list[Entry | BadLine]
"""What one read of the input gave, in order. It is empty if a pipe had nothing."""
