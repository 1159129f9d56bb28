"""One generation's tables.

A row may be there twice, as ClickHouse removes repeats only when it merges, and rows past the
checkpoint may be half written. So every query takes each row once, and stops at an offset.
"""

import asyncio
from collections.abc import Collection, Sequence
from itertools import islice
from typing import Any

from afterlog.projections.clickhouse.checkpoints import Checkpoints
from afterlog.projections.clickhouse.client import ClickHouse
from afterlog.projections.clickhouse.schema import generation_tables
from afterlog.projections.rows import (
    Entry,
    Episode,
    Head,
    NoteRow,
    Quarantined,
    RecordRow,
    Rows,
    Statement,
)

_VALUES_PER_QUERY = 1500  # A server takes 128 KiB for one parameter.


class Tables:
    def __init__(self, clickhouse: ClickHouse, generation: int) -> None:
        self._clickhouse = clickhouse
        self._g = f"g{generation}"
        self.names = generation_tables(generation)
        self.checkpoints = Checkpoints(clickhouse, self._g, self.names)

    async def insert(self, entries: Sequence[Entry], quarantined: Sequence[Quarantined]) -> None:
        insert, g = self._clickhouse.insert, self._g
        rows = Rows.of(entries)
        await insert(f"episodes_{g}", rows.episodes)
        await insert(f"facts_{g}", rows.statements)
        await insert(f"notes_{g}", rows.notes)
        await insert(f"records_{g}", [entry.record for entry in entries])
        await insert(f"quarantine_{g}", quarantined)

    async def head(self, subject_hash: str, before: int) -> Head:
        rows = await self._clickhouse.select(
            f"""SELECT seq, chain, recorded_us FROM records_{self._g}
            WHERE subject_hash = {{subject:String}} AND `offset` < {{before:UInt64}}
            ORDER BY seq DESC LIMIT 1""",
            subject=subject_hash,
            before=before,
        )
        return Head(*rows[0]) if rows else Head()

    async def rows(
        self, subjects: Collection[str], before: int, *, after_seq: int = 0, start: int = 0
    ) -> Rows:
        """What the subjects' records from offset `start` up to `before` gave, in order."""
        rest = """WHERE subject_hash IN {subjects:Array(String)} AND seq > {after:UInt64}
            AND `offset` >= {start:UInt64} AND `offset` < {before:UInt64}
            ORDER BY subject_hash, seq, n LIMIT 1 BY subject_hash, seq, n"""
        values = {"subjects": list(subjects), "after": after_seq, "start": start, "before": before}
        episodes, statements, notes = await asyncio.gather(
            self._clickhouse.select_rows(Episode, f"FROM episodes_{self._g} {rest}", **values),
            self._clickhouse.select_rows(Statement, f"FROM facts_{self._g} {rest}", **values),
            self._clickhouse.select_rows(NoteRow, f"FROM notes_{self._g} {rest}", **values),
        )
        return Rows(episodes, statements, notes)

    async def state_records(self, subjects: Collection[str], before: int) -> list[RecordRow]:
        """The records that the fold's state rests on, in order: each last one, and the writes."""
        rest = f"""FROM records_{self._g}
            WHERE subject_hash IN {{subjects:Array(String)}} AND `offset` < {{before:UInt64}}
            ORDER BY subject_hash, seq DESC
            LIMIT 1 BY subject_hash, if(empty(id_hashes), 0, seq)"""
        rows: list[RecordRow] = []
        for some in _chunks(subjects):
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

    async def writers(self, subject_of: dict[str, str]) -> dict[str, str]:
        """Given id hashes with their subjects, the record that wrote each, if any has."""
        sql = f"""SELECT id_hash, id FROM records_{self._g} ARRAY JOIN id_hashes AS id_hash
            WHERE subject_hash IN {{subjects:Array(String)}} AND id_hash IN {{ids:Array(String)}}"""
        rows: list[Any] = []
        for ids in _chunks(subject_of):
            subjects = list({subject_of[id_hash] for id_hash in ids})
            rows += await self._clickhouse.select(sql, subjects=subjects, ids=ids)
        return dict(rows)

    async def quarantined(self, limit: int) -> list[Quarantined]:
        rest = f"FROM quarantine_{self._g} FINAL ORDER BY `partition`, `offset` LIMIT {limit:d}"
        return await self._clickhouse.select_rows(Quarantined, rest)

    async def counts(self, tenant: str) -> dict[str, int]:
        """A tenant's subjects, messages and statements, and the whole store's quarantine."""
        mine = "FINAL WHERE tenant = {tenant:String}"
        ((subjects, messages, statements, quarantined),) = await self._clickhouse.select(
            f"""SELECT
                (SELECT uniqExact(subject_hash) FROM (
                    SELECT subject_hash FROM episodes_{self._g} {mine}
                    UNION ALL SELECT subject_hash FROM facts_{self._g} {mine})),
                (SELECT count() FROM episodes_{self._g} {mine}),
                (SELECT count() FROM facts_{self._g} {mine}),
                (SELECT count() FROM quarantine_{self._g} FINAL)""",
            tenant=tenant,
        )
        return {
            "subjects": subjects,
            "messages": messages,
            "statements": statements,
            "quarantined": quarantined,
        }


def _chunks(values: Collection[str]) -> list[list[str]]:
    rest = iter(values)
    return list(iter(lambda: list(islice(rest, _VALUES_PER_QUERY)), []))
