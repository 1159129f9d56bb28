"""Embeds what a generation has flushed. It is the one projection that calls a model.

It has a checkpoint of its own and may lag without holding anything up. The log tells it which
subjects changed; their text comes from ClickHouse, where repeats and erasures are already dealt
with, so it needs no keys.
"""

from afterlog.projections.clickhouse.client import ClickHouse
from afterlog.projections.clickhouse.vectors import VectorTable
from afterlog.projections.embedding.port import Embedder
from afterlog.projections.embedding.vectorizer import Vectorizer, digest_of, encode_vectors
from afterlog.projections.erasing import ids_behind
from afterlog.projections.generation import Generation
from afterlog.projections.policies import wording_of
from afterlog.projections.rows import Episode, NoteRow, Statement, VectorRow
from afterlog.streams.log import Log

Source = Episode | Statement | NoteRow

_RECORDS_PER_STEP = 500
_TEXTS_PER_INSERT = 1000


class VectorProjector:
    def __init__(
        self, log: Log, clickhouse: ClickHouse, vectorizer: Vectorizer, embedder: Embedder
    ) -> None:
        self._log = log
        self._vectorizer = vectorizer
        self._embedder = embedder
        self._table = VectorTable(clickhouse, embedder.name)

    async def step(self, generation: Generation, partition: int) -> bool:
        """Moves on by one batch. False if there was nothing to do."""
        checkpoints = self._table.checkpoints(generation.number)
        done = await checkpoints.read(partition)
        flushed = await generation.tables.checkpoints.read(partition)
        if done.offset >= flushed.offset:
            return False
        limit = min(_RECORDS_PER_STEP, flushed.offset - done.offset)
        records = await self._log.read(partition, done.offset, limit)
        end = min(records[-1].offset + 1, flushed.offset)
        subjects = {record.key.hex() for record in records}
        rows = await generation.tables.rows(subjects, end, start=done.offset)
        (await generation.tables.checkpoints.read(partition)).require(flushed)
        said: list[Episode | Statement] = [*rows.episodes]
        said += (row for row in rows.statements if row.states_a_value)
        policies = [(row, text) for row in rows.notes if (text := wording_of(row))]
        await self._embed([*((row, row.text) for row in said), *policies])
        await checkpoints.advance(partition, done, end)
        return True

    async def _embed(self, rows: list[tuple[Source, str]]) -> None:
        held = await self._table.held({row.subject_hash for row, _ in rows}) if rows else set()
        new = [(r, text) for r, text in rows if (r.subject_hash, r.id, digest_of(text)) not in held]
        for start in range(0, len(new), _TEXTS_PER_INSERT):
            some = new[start : start + _TEXTS_PER_INSERT]
            texts = [text for _, text in some]
            results = await self._vectorizer.embed(self._embedder, texts, urgent=False)
            await self._table.insert(
                [self._row(*each, encode_vectors(v)) for each, v in zip(some, results, strict=True)]
            )

    def _row(self, row: Source, text: str, vectors: str) -> VectorRow:
        model, digest = self._embedder.name, digest_of(text)
        return VectorRow(
            row.subject_hash, model, row.id, digest, row.key_id, ids_behind(row), vectors
        )
