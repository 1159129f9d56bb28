"""The table of vectors. All generations share it, so a rebuild embeds nothing twice."""

from collections.abc import Collection, Sequence

from afterlog.projections.clickhouse.checkpoints import Checkpoints
from afterlog.projections.clickhouse.client import ClickHouse
from afterlog.projections.clickhouse.migrations import VECTOR_TABLES
from afterlog.projections.rows import VectorRow


class VectorTable:
    """Of one model."""

    def __init__(self, clickhouse: ClickHouse, model: str) -> None:
        self._clickhouse = clickhouse
        self._model = model

    def checkpoints(self, generation: int) -> Checkpoints:
        """A generation has its own, since its rules may find facts that others did not."""
        name = f"g{generation} vectors {self._model}"
        return Checkpoints(self._clickhouse, name, VECTOR_TABLES)

    async def insert(self, rows: Sequence[VectorRow]) -> None:
        await self._clickhouse.insert("into_vectors", rows)

    async def by_digest(self, subject_hash: str) -> dict[str, str]:
        sql = """SELECT digest, vectors FROM vectors
            PREWHERE subject_hash = {subject:String} AND model = {model:String}"""
        found = await self._clickhouse.select_columns(sql, subject=subject_hash, model=self._model)
        return dict(zip(*found, strict=True))

    async def held(self, subjects: Collection[str]) -> set[tuple[str, str, str]]:
        """The subject hash, source and digest of each row that these subjects have."""
        sql = """SELECT subject_hash, source, digest FROM vectors
            WHERE subject_hash IN {subjects:Array(String)} AND model = {model:String}"""
        rows = await self._clickhouse.select(sql, subjects=list(subjects), model=self._model)
        return {(row[0], row[1], row[2]) for row in rows}
