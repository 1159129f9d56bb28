"""One generation's tables, and the table of vectors that all generations share.

A row may be there twice, as ClickHouse removes repeats only when it merges, and rows past the
checkpoint may be half written. So every query takes each row once, and stops at an offset.
"""

import asyncio
from collections.abc import Collection, Sequence
from typing import NamedTuple, TypeVar

from afterlog.projections.rows import (
    Entry,
    Episode,
    Head,
    NoteRow,
    Quarantined,
    ReceiptRow,
    RecordRow,
    Rows,
    Statement,
    VectorRow,
)
from afterlog.projections.stores.clickhouse.checkpoints import Checkpoints
from afterlog.projections.stores.clickhouse.client import ClickHouse, chunks
from afterlog.projections.stores.clickhouse.schema import (
    PARTITION,
    VECTOR_TABLES,
    generation_tables,
)

TABLE_OF = {
    RecordRow: "records",
    Episode: "episodes",
    Statement: "facts",
    NoteRow: "notes",
    ReceiptRow: "receipts",
}

_MANY_IDS = 400

Row = TypeVar("Row", RecordRow, Episode, Statement, NoteRow, ReceiptRow)
Held = TypeVar("Held", Episode, Statement, NoteRow)


class Tables:
    def __init__(self, clickhouse: ClickHouse, generation: int) -> None:
        self._clickhouse = clickhouse
        self._g = f"g{generation}"
        self.checkpoints = Checkpoints(clickhouse, self._g, generation_tables(generation))
        self.readings = Checkpoints(
            clickhouse, f"{self._g} readings", generation_tables(generation)
        )
        """How far the learned reader has been through them."""

    async def insert(self, entries: Sequence[Entry], quarantined: Sequence[Quarantined]) -> None:
        insert, g = self._clickhouse.insert, self._g
        rows = Rows.of(entries)
        await insert(f"into_episodes_{g}", rows.episodes)
        await insert(f"into_facts_{g}", rows.statements)
        await insert(f"into_notes_{g}", rows.notes)
        await insert(f"into_receipts_{g}", [row for entry in entries for row in entry.receipts])
        await insert(f"records_{g}", [entry.record for entry in entries])
        await insert(f"quarantine_{g}", quarantined)

    async def head(self, subject_hash: str, before: int) -> Head:
        rows = await self._clickhouse.select(
            f"""SELECT seq, chain, recorded_us FROM records_{self._g}
            PREWHERE subject_hash = {{subject:String}} AND `offset` < {{before:UInt64}}
            ORDER BY seq DESC LIMIT 1""",
            subject=subject_hash,
            before=before,
        )
        return Head(*rows[0]) if rows else Head()

    async def history(self, subject_hash: str, before: int, after_seq: int) -> tuple[Rows, Head]:
        """One subject's rows after a place in its chain, in order, and the head that they reach."""
        episodes, statements, head, notes = await asyncio.gather(  # The slowest starts first.
            self._history_in(Episode, subject_hash, before, after_seq),
            self._history_in(Statement, subject_hash, before, after_seq),
            self.head(subject_hash, before),
            self._history_in(NoteRow, subject_hash, before, after_seq),
        )
        return Rows(episodes, statements, notes), head

    async def _history_in(
        self, row: type[Held], subject_hash: str, before: int, after_seq: int
    ) -> list[Held]:
        """A read waits for this. ClickHouse takes longer to plan a sort than we take to do one."""
        later = "AND seq > {after:UInt64}" if after_seq else ""
        rest = f"FROM {self.table_of(row)} PREWHERE subject_hash = {{subject:String}} {later}"
        rows = await self._clickhouse.select_rows(row, rest, subject=subject_hash, after=after_seq)
        once = {(each.seq, each.n): each for each in rows if each.offset < before}
        return [once[place] for place in sorted(once)]

    async def rows(self, subjects: Collection[str], before: int, *, start: int = 0) -> Rows:
        """What the subjects' records from offset `start` up to `before` gave, in order."""
        episodes, statements, notes = await asyncio.gather(
            self.select(Episode, subjects, before, start=start),
            self.select(Statement, subjects, before, start=start),
            self.select(NoteRow, subjects, before, start=start),
        )
        return Rows(episodes, statements, notes)

    async def select(
        self, row: type[Row], subjects: Collection[str], before: int, *, start: int = 0
    ) -> list[Row]:
        """The same, from one table."""
        key = "subject_hash, seq" if row is RecordRow else "subject_hash, seq, n"
        return await self._clickhouse.select_rows(
            row,
            f"""FROM {self.table_of(row)} WHERE subject_hash IN {{subjects:Array(String)}}
            AND `offset` >= {{start:UInt64}} AND `offset` < {{before:UInt64}}
            ORDER BY {key} LIMIT 1 BY {key}""",
            subjects=list(subjects),
            start=start,
            before=before,
        )

    async def editions(
        self, partition: int, partitions: int, start: int, before: int
    ) -> list[tuple[str, str, str]]:
        """Each subject with messages at these offsets, its tenant, and how their readings start."""
        rows = await self._clickhouse.select(
            f"""SELECT DISTINCT subject_hash, tenant, splitByChar(',', reading)[1]
            FROM episodes_{self._g}
            WHERE `offset` >= {{start:UInt64}} AND `offset` < {{before:UInt64}}
            AND kind = 'message' AND {PARTITION} = {{partition:UInt32}}""",
            partition=partition,
            partitions=partitions,
            start=start,
            before=before,
        )
        return [(row[0], row[1], row[2]) for row in rows]

    def table_of(self, row: type) -> str:
        return f"{TABLE_OF[row]}_{self._g}"

    async def state_records(self, subjects: Collection[str], before: int) -> list[RecordRow]:
        """The records that the fold's state rests on, in order: each last one, and the writes."""
        rest = f"""FROM records_{self._g}
            PREWHERE subject_hash IN {{subjects:Array(String)}} AND `offset` < {{before:UInt64}}
            ORDER BY subject_hash, seq DESC
            LIMIT 1 BY subject_hash, if(empty(id_hashes), 0, seq)"""
        rows: list[RecordRow] = []
        for some in chunks(subjects):
            rows += await self._clickhouse.select_rows(
                RecordRow, rest, subjects=some, before=before
            )
        return rows[::-1]

    async def record(self, subject_hash: str, record_id: str) -> RecordRow | None:
        rows = await self._clickhouse.select_rows(
            RecordRow,
            f"""FROM records_{self._g}
            WHERE subject_hash = {{subject:String}} AND id = {{record:String}}
            ORDER BY seq LIMIT 1""",
            subject=subject_hash,
            record=record_id,
        )
        return rows[0] if rows else None

    async def writes(self, subject_of: dict[str, str]) -> list[RecordRow]:
        """Given id hashes with their subjects, the records that wrote any of them."""
        rest = f"""FROM records_{self._g} WHERE subject_hash IN {{subjects:Array(String)}}
            AND arrayExists(h -> h IN {{ids:Array(String)}}, id_hashes)"""
        rows: list[RecordRow] = []
        if len(subject_of) > _MANY_IDS:  # An import's subjects are mostly new, and few beside ids.
            known = await self._known(set(subject_of.values()))
            subject_of = {id_hash: s for id_hash, s in subject_of.items() if s in known}
        for ids in chunks(subject_of):
            subjects = list({subject_of[id_hash] for id_hash in ids})
            rows += await self._clickhouse.select_rows(RecordRow, rest, subjects=subjects, ids=ids)
        return rows

    async def _known(self, subjects: Collection[str]) -> set[str]:
        sql = f"""SELECT DISTINCT subject_hash FROM records_{self._g}
            PREWHERE subject_hash IN {{subjects:Array(String)}}"""
        known: set[str] = set()
        for some in chunks(subjects):
            known.update(row[0] for row in await self._clickhouse.select(sql, subjects=some))
        return known

    async def counts(self, tenant: str) -> dict[str, int]:
        """A tenant's subjects, messages and statements."""
        mine = "FINAL WHERE tenant = {tenant:String}"
        ((subjects, messages, statements),) = await self._clickhouse.select(
            f"""SELECT
                (SELECT uniqExact(subject_hash) FROM (
                    SELECT subject_hash FROM episodes_{self._g} {mine}
                    UNION ALL SELECT subject_hash FROM facts_{self._g} {mine})),
                (SELECT count() FROM episodes_{self._g} {mine} AND kind = 'message'),
                (SELECT count() FROM facts_{self._g} {mine})""",
            tenant=tenant,
        )
        return {
            "subjects": subjects,
            "messages": messages,
            "statements": statements,
        }


# What is still in one generation's quarantine.
# Rows are never removed. A record has left once the log holds a later copy of it, and if that copy
# failed too, it has a row of its own.


class QuarantineCounts(NamedTuple):
    own: int
    foreign: int


class QuarantineTable:
    def __init__(self, clickhouse: ClickHouse, generation: int) -> None:
        self._clickhouse = clickhouse
        self._remaining = f"""FROM quarantine_g{generation} FINAL
            WHERE (subject_hash, `offset`) NOT IN (
                SELECT subject_hash, arrayJoin(arrayPopBack(arraySort(groupUniqArray(`offset`))))
                FROM records_g{generation}
                WHERE subject_hash IN (SELECT subject_hash FROM quarantine_g{generation})
                GROUP BY subject_hash, id)"""

    async def first(self, limit: int) -> list[Quarantined]:
        return await self._select("1", limit)

    async def at(self, partition: int, offset: int) -> list[Quarantined]:
        return await self._select(f"`partition` = {partition:d} AND `offset` = {offset:d}", 1)

    async def own(self, before: Sequence[int], limit: int) -> list[Quarantined]:
        """Those that this store wrote, below an offset in each partition."""
        ends = ", ".join(f"{end:d}" for end in before)
        return await self._select(
            f"subject_hash != '' AND `offset` < [{ends}][`partition` + 1]", limit
        )

    async def counts(self) -> QuarantineCounts:
        (row,) = await self._clickhouse.select(
            f"SELECT countIf(subject_hash != ''), countIf(subject_hash = '') {self._remaining}"
        )
        return QuarantineCounts(*row)

    async def _select(self, condition: str, limit: int) -> list[Quarantined]:
        rest = f"{self._remaining} AND {condition} ORDER BY `partition`, `offset` LIMIT {limit:d}"
        return await self._clickhouse.select_rows(Quarantined, rest)


# The table of vectors. All generations share it, so a rebuild embeds nothing twice.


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
