"""Sends a source's entries in batches that fit one call, and reports what the import came to."""

import hashlib
import json
import pickle
import time
from collections import defaultdict
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain, groupby, pairwise
from operator import itemgetter
from typing import Any, NamedTuple

from pydantic import BaseModel

from afterlog.api.ids import MESSAGE_PREFIX, derived_id
from afterlog.api.messages import Import, Imported, Rejected
from afterlog.api.validation import MAX_REQUEST_BYTES
from afterlog.errors import InvalidInputError
from afterlog.projections.stores.import_scratch import HeldTurns, SeenMessages
from afterlog.services.ingest.importing.entries import BadLine, Entry, Piece, quoted
from afterlog.services.ingest.importing.reading import Files
from afterlog.services.ingest.importing.unpacking import Source
from afterlog.services.masking import mask_messages
from afterlog.streams.concurrency import Threads

BATCH_LINES = 1000
MOST_LISTED = 1000

_BATCH_BYTES = MAX_REQUEST_BYTES // 2  # Leaves room for the ids that are added.
_LINGER_SECONDS = 0.5
_SLOW_BATCHES = 20
_SAMPLE_SIZE = 5

Send = Callable[[Import], Awaitable[Imported]]

# Ids must never change, and the standard library's spelling of JSON is the steadiest.
_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


class DerivedIds:
    """Counts each content's occurrences, so that two identical lines are two messages."""

    def __init__(self) -> None:
        self._seen = SeenMessages()

    def identify(self, entry: Entry) -> Entry | BadLine:
        message = entry.message
        # Each file gives the ids that it would give alone.
        file = entry.place.file.encode(errors="surrogateescape")
        if message.get("id") is None:
            message.pop("id", None)
            digest = _digest(message)
            message["id"] = derived_id(
                MESSAGE_PREFIX, digest.hex(), str(self._seen.count(digest + file))
            )
        elif entry.foreign and self._is_taken(message, file):
            return entry.place.bad(
                f"the id {quoted(message['id'])} is also that of an earlier, different message; "
                "if these are not ids of messages, leave them out with --column id="
            )
        return entry

    def close(self) -> None:
        self._seen.close()

    def _is_taken(self, message: dict[str, Any], file: bytes) -> bool:
        """A ticket's number, or a turn's, would make all messages but the first into repeats."""
        key = _digest([message.get(name) for name in ("user", "subject", "id")]) + file
        return not self._seen.claim(key, _digest(message))


def _digest(value: object) -> bytes:
    return hashlib.blake2b(_canonical(value).encode(), digest_size=16).digest()


@dataclass
class Batch:
    entries: list[Entry] = field(default_factory=list)
    bad_lines: list[BadLine] = field(default_factory=list)
    size: int = 0
    is_full: bool = False
    """More of the input was there to be read."""

    def has_room_for(self, item: Entry | BadLine) -> bool:
        if len(self.entries) + len(self.bad_lines) >= BATCH_LINES:
            return False
        if isinstance(item, BadLine) or not self.entries:
            return True
        # The store tells an undated repeat by the lines around it, which must be of its own file.
        if item.place.file != self.entries[-1].place.file and "at" not in item.message:
            return False
        return self.size + item.size < _BATCH_BYTES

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
    """A conversation may run across batches. So once the input shows disorder, the rest is held.

    A pipe may never end, so it is held only while it pours, as an export does.
    """
    for batch in batches:
        ordered = Batch(list(batch.entries), batch.bad_lines, batch.size)
        ordered.put_in_order()
        ends = [entry.message.get("at") for entry in batch.entries[:1] + batch.entries[-1:]]
        runs_back = _oldest_first([(n, n, at) for n, at in enumerate(ends)]) == [1, 0]
        if (may_wait or batch.is_full) and (runs_back or ordered.entries != batch.entries):
            yield from _sorted_on_disk(chain([batch], batches if may_wait else _pouring(batches)))
        else:
            yield ordered


def _pouring(batches: Iterator[Batch]) -> Iterator[Batch]:
    short = 0
    for batch in batches:
        yield batch
        if (short := 0 if batch.is_full else short + 1) >= _SLOW_BATCHES:
            return


def _sorted_on_disk(batches: Iterator[Batch]) -> Iterator[Batch]:
    with closing(HeldTurns()) as held:
        for batch in batches:
            rows = [
                (_conversation(each), repr(each.place), each.message.get("at"), pickle.dumps(each))
                for each in batch.entries
            ]
            held.add(rows)
            yield Batch(bad_lines=batch.bad_lines)
        batch = Batch()
        for data in held.entries(_oldest_first):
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
                batch.is_full = True
                yield batch
                batch, began = Batch(), time.monotonic()
            batch.add(ids.identify(item) if isinstance(item, Entry) else item)
        if time.monotonic() - began >= _LINGER_SECONDS:
            yield batch
            batch, began = Batch(), time.monotonic()
    yield batch


class Outcome(NamedTuple):
    """Of one batch. What it counts as added is durable."""

    imported: Imported
    accepted: list[Entry]
    bad_lines: list[BadLine]


async def import_pieces(
    send: Send, source: Source | Files, pieces: Iterator[Piece]
) -> AsyncGenerator[Outcome, None]:
    with closing(DerivedIds()) as ids, closing(Threads("import")) as reader:
        batches = in_order(batched(pieces, ids), may_wait=not source.is_pipe)
        coming = reader.run(lambda: next(batches, None))
        try:
            while batch := await coming:
                coming = reader.run(lambda: next(batches, None))
                yield await send_batch(send, batch)
        finally:
            coming.cancel()
            source.stop()


async def send_batch(send: Send, batch: Batch) -> Outcome:
    if not batch.entries:
        return Outcome(Imported(added=0, duplicates=0, rejected=[]), [], batch.bad_lines)
    imported = await send(Import.of(lines=[entry.message for entry in batch.entries]))
    reasons = {rejected.index: rejected.reason for rejected in imported.rejected}
    refused = [batch.entries[index].place.bad(reason) for index, reason in reasons.items()]
    accepted = [entry for index, entry in enumerate(batch.entries) if index not in reasons]
    bad_lines = sorted(batch.bad_lines + refused, key=lambda bad: (bad.file or "", bad.line))
    return Outcome(imported, accepted, bad_lines)


async def rehearse(call: Import) -> Imported:
    """Checks the lines as a store would. Without one, every good line counts as new."""
    # A client otherwise loads none of the server.
    from afterlog.services.ingest.add import read_line

    rejected = []
    for index, line in enumerate(call.lines):
        try:
            read_line(line)
        except InvalidInputError as error:
            rejected.append(Rejected(index=index, reason=str(error)))
    return Imported(added=len(call.lines) - len(rejected), duplicates=0, rejected=rejected)


class Counts(BaseModel):
    added: int = 0
    duplicates: int = 0
    rejected: int = 0
    opted_out: int = 0
    """Messages of people who have asked not to be remembered."""
    erased: int = 0
    """Messages from before their customers were erased."""

    def count(self, outcome: Outcome) -> None:
        self.added += outcome.imported.added
        self.duplicates += outcome.imported.duplicates
        self.opted_out += outcome.imported.opted_out
        self.erased += outcome.imported.erased
        self.rejected += len(outcome.bad_lines)

    def __str__(self) -> str:
        text = (
            f"{self.added:,} added, {self.duplicates:,} already there, {self.rejected:,} rejected"
        )
        if self.opted_out:
            text += f", {self.opted_out:,} left out for people who have opted out"
        if self.erased:
            text += f", {self.erased:,} left out as from before an erasure"
        return text


class ImportReport(Counts):
    dry_run: bool = False
    """If so, `added` counts the messages that are fit to add."""
    skipped: int = 0
    """Memories and messages that their source had deleted, put aside or let expire."""
    staff_notes: int = 0
    """Those of the good messages that are kept for staff only."""
    bad_lines: list[BadLine] = []
    """The first `MOST_LISTED` of the rejected, so that memory stays bounded."""
    notes: list[str] = []
    """What was inferred about the input, and what of it was left out."""
    sample: list[dict[str, Any]] = []
    """In a dry run, the first messages as they were read."""
    lag: dict[str, int] = {}
    """For each projection, the records that it had yet to take in at the end."""

    def count(self, outcome: Outcome) -> None:
        super().count(outcome)
        self.bad_lines += outcome.bad_lines[: MOST_LISTED - len(self.bad_lines)]
        self.staff_notes += sum(entry.message.get("role") == "note" for entry in outcome.accepted)
        if self.dry_run:
            first = outcome.accepted[: _SAMPLE_SIZE - len(self.sample)]
            self.sample += mask_messages([entry.message for entry in first])

    @property
    def is_empty(self) -> bool:
        left_out = self.opted_out + self.erased + self.skipped
        return not (self.added + self.duplicates + self.rejected + left_out)

    def __str__(self) -> str:
        rehearsed = f"{self.added:,} to import, {self.rejected:,} rejected"
        text = rehearsed if self.dry_run else super().__str__()
        if self.skipped:
            text += f", {self.skipped:,} skipped as deleted, spam, unsent, paused or expired"
        return text
