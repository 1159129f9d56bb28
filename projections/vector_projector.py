"""Embeds what a generation has flushed. It is the one projection that calls a model.

It has a checkpoint of its own and may lag without holding anything up. The log tells it which
subjects changed; their text comes from ClickHouse, where repeats and erasures are already dealt
with, so it needs no keys.
"""

import asyncio

from afterlog.errors import CorruptDataError, NewerFormatError
from afterlog.projections.embedding.embedder import Embedder, Vectors
from afterlog.projections.embedding.vectorizer import Vectorizer, digest_of, encode_vectors
from afterlog.projections.policies import wording_of
from afterlog.projections.projector import Generation
from afterlog.projections.rows import Episode, Rows, Source, Statement, VectorRow, ids_behind
from afterlog.projections.stores.clickhouse.client import ClickHouse
from afterlog.projections.stores.clickhouse.tables import VectorTable
from afterlog.projections.stores.shared_encodings import SharedEncodings
from afterlog.streams.crypto.sealing import parse_envelope
from afterlog.streams.events.receipts import ReadServed
from afterlog.streams.log.port import Log, Stored

_RECORDS_PER_STEP = 500
_TEXTS_PER_INSERT = 1000


class VectorProjector:
    def __init__(
        self,
        log: Log,
        clickhouse: ClickHouse,
        vectorizer: Vectorizer,
        embedder: Embedder,
        shared: SharedEncodings | None = None,
    ) -> None:
        self._shared = shared
        self._log = log
        self._vectorizer = vectorizer
        self._embedder = embedder
        self._table = VectorTable(clickhouse, embedder.name)

    async def step(self, generation: Generation, *partitions: int) -> bool:
        """Moves on by one batch of each, with one insert. False if there is no more to do."""
        checkpoints, tables = self._table.checkpoints(generation.number), generation.tables
        done = await checkpoints.read_all(partitions)
        flushed = await tables.checkpoints.read_all(partitions)
        spans, subjects = {}, set[str]()
        for partition in partitions:
            start, end = done[partition].offset, flushed[partition].offset
            if start < end:
                limit = min(_RECORDS_PER_STEP, end - start)
                records = await self._log.read(partition, start, limit)
                spans[partition] = range(start, min(records[-1].offset + 1, end))
                subjects.update(record.key.hex() for record in records if not _is_receipt(record))
        if subjects:
            rows = await tables.rows_within(subjects, spans, self._log.partitions)
            for partition, checkpoint in (await tables.checkpoints.read_all(partitions)).items():
                checkpoint.require(flushed[partition])
            await self._embed(_texts_in(rows))
        await asyncio.gather(*(checkpoints.advance(p, done[p], s.stop) for p, s in spans.items()))
        return any(span.stop < flushed[partition].offset for partition, span in spans.items())

    async def _embed(self, rows: list[tuple[Source, str]]) -> None:
        held = await self._table.held({row.subject_hash for row, _ in rows}) if rows else set()
        new = [(r, text) for r, text in rows if (r.subject_hash, r.id, digest_of(text)) not in held]
        embedded: list[tuple[tuple[Source, str], Vectors]] = []
        for start in range(0, len(new), _TEXTS_PER_INSERT):
            some = new[start : start + _TEXTS_PER_INSERT]
            texts = [text for _, text in some]
            if self._shared:
                await self._shared.fetch({row.subject_hash for row, _ in some})
            # The model's threads work on this batch while the last one is stored.
            embedding = asyncio.create_task(self._vectorizer.embed(self._embedder, texts, False))
            try:
                await self._store(embedded)
                embedded = list(zip(some, await embedding, strict=True))
            finally:
                embedding.cancel()
        await self._store(embedded)

    async def _store(self, embedded: list[tuple[tuple[Source, str], Vectors]]) -> None:
        await self._table.insert([self._row(*each, encode_vectors(v)) for each, v in embedded])

    def _row(self, row: Source, text: str, vectors: str) -> VectorRow:
        model, digest = self._embedder.name, digest_of(text)
        return VectorRow(
            row.subject_hash, model, row.id, digest, row.key_id, ids_behind(row), vectors
        )


def _is_receipt(record: Stored) -> bool:
    """Reads are most of some logs, and have no text to embed. A damaged record counts as other."""
    try:
        return parse_envelope(record, record.value).header.type == ReadServed.type
    except (IndexError, TypeError, ValueError, CorruptDataError, NewerFormatError):
        return False


def _texts_in(rows: Rows) -> list[tuple[Source, str]]:
    said: list[Episode | Statement] = [*rows.episodes]
    said += (row for row in rows.statements if row.states_a_value)
    policies = [(row, text) for row in rows.notes if (text := wording_of(row))]
    return [*((row, row.text) for row in said), *policies]
