"""Sends batches in order, reading the next while one is in flight."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from contextlib import closing
from typing import NamedTuple

from afterlog.services.api.messages import Import, Imported, Rejected
from afterlog.services.importing.batches import Batch, batched, in_order
from afterlog.services.importing.entries import BadLine, Entry, Piece
from afterlog.services.importing.identity import DerivedIds
from afterlog.services.importing.reading import Files
from afterlog.services.importing.source import Source
from afterlog.streams.errors import InvalidInputError
from afterlog.streams.threads import Threads

Send = Callable[[Import], Awaitable[Imported]]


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
    from afterlog.services.ingest import read_line  # A client otherwise loads none of the server.

    rejected = []
    for index, line in enumerate(call.lines):
        try:
            read_line(line)
        except InvalidInputError as error:
            rejected.append(Rejected(index=index, reason=str(error)))
    return Imported(added=len(call.lines) - len(rejected), duplicates=0, rejected=rejected)
