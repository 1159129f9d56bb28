"""Gathers entries into batches that fit one call."""

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby, pairwise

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

    def put_in_order(self) -> None:
        """Each conversation by its times, since an answer is read in the light of its question."""
        places: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for index, entry in enumerate(self.entries):
            key = tuple(str(entry.message.get(name)) for name in ("user", "subject", "session"))
            places[key].append(index)
        for indexes in places.values():
            turns = [self.entries[index] for index in indexes]
            if len(turns) > 1 and all(turn.message.get("at") for turn in turns):
                for index, turn in zip(indexes, _oldest_first(turns), strict=True):
                    self.entries[index] = turn


def _oldest_first(turns: list[Entry]) -> list[Entry]:
    """In a newest-first file, those of one minute are reversed too, but not one row's two sides."""
    rows = [list(row) for _, row in groupby(turns, lambda turn: turn.place)]
    timed = [(datetime.fromisoformat(row[0].message["at"]), row) for row in rows]
    if timed[0][0] > timed[-1][0] and all(a[0] >= b[0] for a, b in pairwise(timed)):
        timed.reverse()
    return [turn for _, row in sorted(timed, key=lambda each: each[0]) for turn in row]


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
