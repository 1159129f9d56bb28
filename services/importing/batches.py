"""Gathers entries into batches that fit one call."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from afterlog.services.importing.entries import BadLine, Entry, Piece
from afterlog.services.importing.identity import DerivedIds
from afterlog.services.limits import MAX_REQUEST_BYTES

BATCH_LINES = 1000

_BATCH_BYTES = MAX_REQUEST_BYTES // 2  # Leaves room for the ids that are added.
_LINGER_SECONDS = 0.5


@dataclass
class Batch:
    entries: list[Entry] = field(default_factory=list)
    bad_lines: list[BadLine] = field(default_factory=list)
    size: int = 0

    def has_room_for(self, item: Entry | BadLine) -> bool:
        if len(self.entries) + len(self.bad_lines) >= BATCH_LINES:
            return False
        return isinstance(item, BadLine) or not self.entries or self.size + item.size < _BATCH_BYTES

    def add(self, item: Entry | BadLine) -> None:
        if isinstance(item, BadLine):
            self.bad_lines.append(item)
        else:
            self.entries.append(item)
            self.size += item.size


def batched(pieces: Iterator[Piece], ids: DerivedIds) -> Iterator[Batch]:
    """A slow input gives short batches, or empty ones, so that none is long in coming."""
    batch, began = Batch(), time.monotonic()
    for piece in pieces:
        for item in piece:
            if not batch.has_room_for(item):
                yield batch
                batch, began = Batch(), time.monotonic()
            batch.add(ids.identify(item) if isinstance(item, Entry) else item)
        if time.monotonic() - began >= _LINGER_SECONDS:
            yield batch
            batch, began = Batch(), time.monotonic()
    yield batch
