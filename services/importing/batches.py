"""Gathers entries into batches that fit one call."""

import pickle
import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain, groupby, pairwise
from operator import itemgetter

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
        places: dict[str, list[int]] = defaultdict(list)
        for index, entry in enumerate(self.entries):
            places[_conversation(entry)].append(index)
        given = list(self.entries)
        for indexes in places.values():
            turns = [(n, given[n].place, given[n].message.get("at")) for n in indexes]
            for index, n in zip(indexes, _oldest_first(turns), strict=True):
                self.entries[index] = given[n]


def _conversation(entry: Entry) -> str:
    return repr([entry.message.get(name) for name in ("user", "subject", "session")])


def _oldest_first(turns: Sequence[tuple[int, object, str | None]]) -> list[int]:
    """Takes each turn's number, place and time, and gives the numbers.

    In a newest-first file, those of one minute are reversed too, but not one row's two sides.
    """
    if len(turns) < 2 or not all(at for _, _, at in turns):
        return [n for n, _, _ in turns]
    rows = [list(row) for _, row in groupby(turns, itemgetter(1))]
    timed = [(datetime.fromisoformat(str(row[0][2])), row) for row in rows]
    if timed[0][0] > timed[-1][0] and all(a[0] >= b[0] for a, b in pairwise(timed)):
        timed.reverse()
    return [n for _, row in sorted(timed, key=itemgetter(0)) for n, _, _ in row]


def in_order(batches: Iterator[Batch], may_wait: bool) -> Iterator[Batch]:
    """A conversation may run across batches. So once a file shows disorder, the rest is held."""
    for batch in batches:
        ordered = Batch(list(batch.entries), batch.bad_lines, batch.size)
        ordered.put_in_order()
        ends = [entry.message.get("at") for entry in batch.entries[:1] + batch.entries[-1:]]
        runs_back = _oldest_first([(n, n, at) for n, at in enumerate(ends)]) == [1, 0]
        if may_wait and (runs_back or ordered.entries != batch.entries):
            yield from _sorted_on_disk(chain([batch], batches))
            return
        yield ordered


def _sorted_on_disk(batches: Iterator[Batch]) -> Iterator[Batch]:
    # With no name, SQLite keeps to its cache and then spills to a file that it has unlinked.
    with closing(sqlite3.connect("", check_same_thread=False)) as held:
        held.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA cache_size = -32768;"
            "CREATE TABLE turns (conversation TEXT, place TEXT, at TEXT, entry BLOB);"
            "CREATE TABLE slots (slot INTEGER PRIMARY KEY, turn INTEGER)"
        )
        for batch in batches:
            rows = [
                (_conversation(each), repr(each.place), each.message.get("at"), pickle.dumps(each))
                for each in batch.entries
            ]
            held.executemany("INSERT INTO turns VALUES (?, ?, ?, ?)", rows)
            yield Batch(bad_lines=batch.bad_lines)
        listed = held.execute("SELECT conversation, rowid, place, at FROM turns ORDER BY 1, 2")
        for _, group in groupby(listed, itemgetter(0)):
            turns = [turn[1:] for turn in group]
            slots = zip((n for n, _, _ in turns), _oldest_first(turns), strict=True)
            held.executemany("INSERT INTO slots VALUES (?, ?)", slots)
        batch = Batch()
        query = "SELECT entry FROM slots CROSS JOIN turns ON turns.rowid = turn ORDER BY slot"
        for (data,) in held.execute(query):
            if not batch.has_room_for(entry := pickle.loads(data)):
                yield batch
                batch = Batch()
            batch.add(entry)
        yield batch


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
