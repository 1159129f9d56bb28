"""Sends batches in order, reading the next while one is in flight."""

from collections.abc import AsyncGenerator, Iterator
from contextlib import closing
from typing import NamedTuple

from afterlog.services.api.base import Backend
from afterlog.services.api.messages import Import
from afterlog.services.importing.batches import Batch, batched
from afterlog.services.importing.entries import BadLine, Piece
from afterlog.services.importing.identity import DerivedIds
from afterlog.streams.threads import Threads


class Outcome(NamedTuple):
    """Of one batch. What it counts as added is durable."""

    added: int
    duplicates: int
    bad_lines: list[BadLine]


async def import_pieces(backend: Backend, pieces: Iterator[Piece]) -> AsyncGenerator[Outcome, None]:
    with closing(DerivedIds()) as ids, closing(Threads("import")) as reader:
        batches = batched(pieces, ids)
        coming = reader.run(lambda: next(batches, None))
        try:
            while batch := await coming:
                coming = reader.run(lambda: next(batches, None))
                yield await _send(backend, batch)
        finally:
            coming.cancel()


async def _send(backend: Backend, batch: Batch) -> Outcome:
    if not batch.entries:
        return Outcome(0, 0, batch.bad_lines)
    imported = await backend.call(Import.of(lines=[entry.message for entry in batch.entries]))
    refused = [
        BadLine(line=batch.entries[rejected.index].line, reason=rejected.reason)
        for rejected in imported.rejected
    ]
    bad_lines = sorted(batch.bad_lines + refused, key=lambda bad: bad.line)
    return Outcome(imported.added, imported.duplicates, bad_lines)
